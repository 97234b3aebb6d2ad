"""CallService."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from harkback.v1 import call_pb2 as pb
from harkback_server.access.grant import Scope
from harkback_server.errors import BusyError, InvalidInputError, UnavailableError
from harkback_server.journal.users import DEFAULT_TIME_ZONE, find_user
from harkback_server.rpc.call_memory import CallMemory
from harkback_server.rpc.call_stream import CallStream
from harkback_server.rpc.caller import Caller
from harkback_server.rpc.handlers import rpc
from harkback_server.rpc.lanes import Lane
from harkback_server.service import Service
from harkback_server.streaming.lookahead import Lookahead

_LONGEST_REST_SECONDS = 0.05


class CallServicer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._settings = service.settings.streaming
        self._open_calls: Counter[str] = Counter()
        self._streams: set[CallStream] = set()
        self._early_recalls = asyncio.Semaphore(self._settings.early_recalls)

    @rpc(Scope.READ)
    async def stream_call(
        self, messages: AsyncIterator[pb.StreamCallRequest], caller: Caller
    ) -> AsyncIterator[pb.StreamCallResponse]:
        with self._counted(caller.tenant):
            requests = self._until_idle(messages)
            first = await anext(requests, None)
            if first is None or not first.HasField("start"):
                raise InvalidInputError("must be the stream's first message", "start")
            memory = CallMemory(self._service, caller, first.start)
            await memory.load()
            lookahead = Lookahead(memory.recall, memory.still_holds, self._spare_time)
            async with CallStream(memory, lookahead, requests) as stream:
                self._streams.add(stream)
                try:
                    while response := await stream.next_response():
                        yield response
                finally:
                    self._streams.discard(stream)

    @rpc(Scope.READ, Lane.LIVE)
    def get_time_zone(self, request: pb.GetTimeZoneRequest, caller: Caller) -> pb.GetTimeZoneResponse:
        with self._service.journal.read() as connection:
            user = find_user(connection, caller.user(request.user_id))
        return pb.GetTimeZoneResponse(time_zone=user.time_zone if user else DEFAULT_TIME_ZONE)

    def send_calls_away(self) -> None:
        """At shutdown. A call outlasts any grace period, and its client opens another stream."""
        for stream in self._streams:
            stream.abort(UnavailableError("the service is stopping"))

    @contextmanager
    def _counted(self, tenant: str) -> Iterator[None]:
        if self._open_calls[tenant] >= self._settings.open_calls:
            message = f"{self._settings.open_calls:,} calls are open already (streaming.open_calls)"
            raise BusyError(message, retry_after=1)
        self._open_calls[tenant] += 1
        try:
            yield
        finally:
            self._open_calls[tenant] -= 1

    async def _until_idle(
        self, messages: AsyncIterator[pb.StreamCallRequest]
    ) -> AsyncIterator[pb.StreamCallRequest]:
        messages, seconds = aiter(messages), self._settings.idle_seconds
        while True:
            try:
                async with asyncio.timeout(seconds):
                    message = await anext(messages, None)
            except TimeoutError:
                raise UnavailableError(f"nothing came for {seconds:g} s (streaming.idle_seconds)") from None
            if message is None:
                return
            yield message

    @asynccontextmanager
    async def _spare_time(self) -> AsyncIterator[None]:
        """However many calls are open, their interim transcripts stand behind any caller who is waiting."""
        loop = asyncio.get_running_loop()
        await self._early_recalls.acquire()
        started = loop.time()
        try:
            yield
        finally:
            # A rest as long as the work, so that they leave half of the interpreter to finals and indexing.
            loop.call_later(min(loop.time() - started, _LONGEST_REST_SECONDS), self._early_recalls.release)
