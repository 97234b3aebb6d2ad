"""Lets live requests run ahead of background work, which shares their interpreter lock."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Under a steady stream of requests, background work still gets a slice this often.
_LONGEST_WAIT_SECONDS = 0.05

_changed = threading.Condition()
_live = 0


@contextmanager
def right_of_way() -> Iterator[None]:
    global _live
    with _changed:
        _live += 1
    try:
        yield
    finally:
        with _changed:
            _live -= 1
            if not _live:
                _changed.notify_all()


def give_way() -> None:
    """Background code calls this between slices of about a millisecond, holding no lock."""
    if _live:
        with _changed:
            _changed.wait_for(lambda: not _live, _LONGEST_WAIT_SECONDS)
