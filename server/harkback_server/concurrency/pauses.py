"""Keeps the interpreter's own pauses out of live calls. For a process that runs nothing but the service."""

import gc
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from harkback_server.concurrency.allocator import give_back_free_memory
from harkback_server.concurrency.right_of_way import give_way, quiet_seconds

# A Recall lets go of the interpreter lock dozens of times, and each time a busy thread may keep it this long.
_SWITCH_SECONDS = 0.0002
_THRESHOLDS = (700, 1, 1)  # so that even a full collection sees only some thousands of objects
_LOOK_SECONDS = 20.0
_LEAST_BETWEEN_SWEEPS = 600.0
_QUIET_SECONDS = 30.0
_LONGEST_BETWEEN_SWEEPS = 86_400.0


@contextmanager
def short_pauses() -> Iterator[None]:
    """A full collection would walk every loaded turn and fact, so what survives one is set aside for good.

    Reference counts still free those objects. Cycles among them wait for a sweep, at a quiet moment.
    """
    interval, thresholds, stopping = sys.getswitchinterval(), gc.get_threshold(), threading.Event()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(*_THRESHOLDS)
    gc.freeze()
    gc.collect()  # the collector paces full collections by how much survived the last
    gc.enable()
    gc.callbacks.append(_set_survivors_aside)
    threading.Thread(target=_tidy, args=(stopping,), name="harkback-sweeper", daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
        gc.callbacks.remove(_set_survivors_aside)
        gc.set_threshold(*thresholds)
        sys.setswitchinterval(interval)


def sweep() -> None:
    gc.unfreeze()
    gc.collect()
    gc.collect()  # this one finds nothing, which resets the pace


def _set_survivors_aside(phase: str, details: dict[str, int]) -> None:
    if phase == "stop" and details["generation"] == 2:
        gc.freeze()


def _tidy(stopping: threading.Event) -> None:
    swept_at = time.monotonic()
    while not stopping.wait(_LOOK_SECONDS):
        wait = _LEAST_BETWEEN_SWEEPS if quiet_seconds() > _QUIET_SECONDS else _LONGEST_BETWEEN_SWEEPS
        if time.monotonic() - swept_at > wait:
            sweep()
            swept_at = time.monotonic()
        give_way()
        give_back_free_memory()
