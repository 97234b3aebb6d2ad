"""The service inside the caller's own process, reached with the ordinary client."""

import asyncio
import atexit
import tempfile
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path

from harkback import AsyncClient, Client
from harkback_server.rpc.server import serving
from harkback_server.service import Service
from harkback_server.settings import Settings, load_settings


class RunningService:
    """Serves on a thread of its own, on a socket that only this account can open and that needs no key."""

    def __init__(self, settings: Settings, abandon_old_model: bool = False) -> None:
        with ExitStack() as opened:
            self.service = Service(settings, abandon_old_model)
            opened.callback(self.service.close)
            folder = opened.enter_context(tempfile.TemporaryDirectory(prefix="harkback-"))
            started: Future[str] = Future()
            stopping: Future[None] = Future()
            serve = self._serve(f"unix:{folder}/socket", started, stopping)
            thread = threading.Thread(target=asyncio.run, args=(serve,), name="harkback-server", daemon=True)
            thread.start()
            opened.callback(thread.join)
            opened.callback(stopping.set_result, None)
            self.address = started.result()
            self._opened = opened.pop_all()
        atexit.register(self.close)

    def close(self) -> None:
        atexit.unregister(self.close)
        self._opened.close()

    async def _serve(self, address: str, started: Future[str], stopping: Future[None]) -> None:
        try:
            async with serving(self.service, address, is_owner=True):
                started.set_result(address)
                await asyncio.wrap_future(stopping)
        except BaseException as error:
            if started.done():
                raise
            started.set_exception(error)


class EmbeddedClient(Client):
    """Closing it stops the service."""

    def __init__(self, running: RunningService, key: str | None = None) -> None:
        super().__init__(running.address, key=key or "")
        self.running = running

    def close(self) -> None:
        super().close()
        self.running.close()


class AsyncEmbeddedClient(AsyncClient):
    """Closing it stops the service."""

    def __init__(self, running: RunningService) -> None:
        super().__init__(running.address, key="")
        self.running = running

    async def close(self) -> None:
        await super().close()
        await asyncio.to_thread(self.running.close)


def embedded(data: str | Path, **settings: object) -> EmbeddedClient:
    """Runs the service on a data folder. Settings are nested as in the file: `indexing={"workers": 1}`."""
    return EmbeddedClient(RunningService(load_settings(flags={"data": data, **settings})))


def embedded_async(data: str | Path, **settings: object) -> AsyncEmbeddedClient:
    """As `embedded`. It blocks while the service starts, so call it before a call is live."""
    return AsyncEmbeddedClient(RunningService(load_settings(flags={"data": data, **settings})))
