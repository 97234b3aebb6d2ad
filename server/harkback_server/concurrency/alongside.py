"""Two jobs at once, where one of them lets go of the interpreter lock."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")

_threads = ThreadPoolExecutor(8, "harkback-alongside")


def alongside(here: Callable[[], A], there: Callable[[], B]) -> tuple[A, B]:
    """Neither outlasts the call. If no other thread has taken up `there` in time, this one runs it."""
    other = _threads.submit(there)
    try:
        first = here()
    finally:
        if not other.cancel():
            wait([other])
    return first, there() if other.cancelled() else other.result()
