"""Lets live requests run ahead of background work, which shares their interpreter lock."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Under a steady stream of requests, each background thread still gets a slice this often.
_LONGEST_WAIT_SECONDS = 0.05
_SLICE_SECONDS = 0.002  # of its own processor time, however often it offers to give way

_changed = threading.Condition()
_live = 0
_this_thread = threading.local()
_ended_at = time.monotonic()


@contextmanager
def right_of_way() -> Iterator[None]:
    global _live, _ended_at
    with _changed:
        _live += 1
    try:
        yield
    finally:
        with _changed:
            _live -= 1
            _ended_at = time.monotonic()
            if not _live:
                _changed.notify_all()


def quiet_seconds() -> float:
    """How long there has been no live request."""
    return 0.0 if _live else time.monotonic() - _ended_at


def give_way() -> None:
    """Background code calls this between slices of about a millisecond, holding no lock."""
    if _live and time.thread_time() >= getattr(_this_thread, "slice_ends", 0):
        with _changed:
            if not _changed.wait_for(lambda: not _live, _LONGEST_WAIT_SECONDS):
                _this_thread.slice_ends = time.thread_time() + _SLICE_SECONDS
