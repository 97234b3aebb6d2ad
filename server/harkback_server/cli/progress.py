"""Progress bars, on standard error and only for a terminal."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING

from harkback import Client

if TYPE_CHECKING:
    from rich.progress import Progress


def progress_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    return Progress(*columns, console=console, disable=not console.is_terminal, redirect_stdout=False)


def wait_until_indexed(client: Client, user_id: str = "", work: Callable[[], object] | None = None) -> None:
    """Runs `Flush`, or other `work`, and shows the indexing lag shrink meanwhile."""
    done: Future[object] = Future()

    def run() -> None:
        try:
            done.set_result(work() if work else client.flush(user_id))
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()  # so that Ctrl-C need not wait for it
    with progress_bars() as bars:
        bar, total = bars.add_task("Indexing", total=None), 0
        while not bars.disable and not done.done():
            lag = client.status(user_id).indexing_lag
            total = max(total, lag)
            bars.update(bar, total=total, completed=total - lag)
            wait([done], 0.25)
        done.result()
        bars.update(bar, completed=total, visible=total > 0)
