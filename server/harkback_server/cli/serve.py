"""`harkback serve`."""

import asyncio
import gc
import logging
import os
import signal
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from harkback_server.cli.options import ConfigOption, DataOption, SetOption, read_settings
from harkback_server.concurrency.allocator import share_heaps

if TYPE_CHECKING:
    from harkback_server.service import Service

log = logging.getLogger(__name__)


def serve(
    data: DataOption = None,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="By default 127.0.0.1:7411.")
    ] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Run the service until it gets SIGTERM or Ctrl-C."""
    settings = read_settings(config, assignments, data=data, listen=listen)

    share_heaps()
    gc.disable()  # until `short_pauses`: loading makes many objects and little garbage

    from harkback_server.access.keyring import Keyring
    from harkback_server.data_folder import open_journal
    from harkback_server.logs import log_to_standard_error
    from harkback_server.rpc.listening import check_address
    from harkback_server.service import Service

    log_to_standard_error(settings.log_level)
    os.umask(0o077)
    with open_journal(settings) as journal:
        check_address(settings.listen, Keyring(journal).has_keys)
    with closing(Service(settings)) as service:
        asyncio.run(_serve_until_stopped(service))
    log.info("stopped")
    logging.shutdown()
    os._exit(0)  # all is closed, and freeing a million turns one by one would take seconds


async def _serve_until_stopped(service: "Service") -> None:
    from harkback_server.concurrency.pauses import short_pauses
    from harkback_server.monitoring import serving_metrics
    from harkback_server.rpc.server import serving

    stopping = asyncio.Event()
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, stopping.set)
    with short_pauses(), serving_metrics(service):
        async with serving(service, service.settings.listen) as address:
            log.info("serving", extra={"address": address, "data": service.settings.data})
            for problem in service.problems():
                log.warning(problem)
            await stopping.wait()
            log.info("draining")
