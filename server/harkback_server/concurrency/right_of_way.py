"""Lets live requests run ahead of all other work, which shares their interpreter lock."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

# Once requests have followed one another for this long with no gap, the other threads share slices.
# With a slice each, they would together slow the requests so much that no gap came again.
_BURST_SECONDS = 0.25
_BETWEEN_SLICES_SECONDS = 0.025
_SLICE_SECONDS = 0.002  # of its own processor time, however often it offers to give way


class _Thread(threading.local):
    is_live = can_start_again = False
    slice_ends = 0.0


_changed = threading.Condition()
_live = 0
_blocked = 0  # live requests that wait for a lock, whose holder must then not wait for them
_this_thread = _Thread()
_began_at = _ended_at = _last_slice_at = time.monotonic()


def claim_right_of_way() -> None:
    global _live, _began_at, _last_slice_at
    with _changed:
        if not _live:
            _began_at = _last_slice_at = time.monotonic()
        _live += 1


def release_right_of_way() -> None:
    global _live, _ended_at
    with _changed:
        _live -= 1
        _ended_at = time.monotonic()
        if _live <= _blocked:
            _changed.notify_all()


def never_give_way(only_reads: bool = False) -> None:
    """For a thread that serves live requests."""
    _this_thread.is_live, _this_thread.can_start_again = True, only_reads


class LongWorkError(Exception):
    """The request only reads, and is to be run again where it holds up no live call."""


def expect_long_work() -> None:
    if _this_thread.can_start_again:
        raise LongWorkError


def quiet_seconds() -> float:
    """How long there has been no live request."""
    return 0.0 if _live else time.monotonic() - _ended_at


def give_way() -> None:
    """Call it between slices of about a millisecond. Any lock that is held must be a `SharedLock`."""
    if _live > _blocked and not _this_thread.is_live and time.thread_time() >= _this_thread.slice_ends:
        with _changed:
            _wait_for_a_gap_or_a_slice()


def _wait_for_a_gap_or_a_slice() -> None:
    global _last_slice_at
    now = time.monotonic()
    # Each books the next free slice, so they take turns.
    mine = _last_slice_at = max(
        _began_at + _BURST_SECONDS, max(_last_slice_at, now) + _BETWEEN_SLICES_SECONDS
    )
    if _changed.wait_for(lambda: _live <= _blocked, mine - now):
        _last_slice_at = time.monotonic()  # the gap ends every booking
    else:
        _this_thread.slice_ends = time.thread_time() + _SLICE_SECONDS


class SharedLock:
    """A lock that live requests share with other work. Nothing gives way to one that waits for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.release = self._lock.release

    def acquire(self, timeout: float = -1) -> bool:
        if self._lock.acquire(blocking=False):
            return True
        with _blocked_on_other_work() if _this_thread.is_live else nullcontext():
            return self._lock.acquire(timeout=timeout)

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_error: object) -> None:
        self.release()


@contextmanager
def _blocked_on_other_work() -> Iterator[None]:
    global _blocked
    with _changed:
        _blocked += 1
        _changed.notify_all()
    try:
        yield
    finally:
        with _changed:
            _blocked -= 1
