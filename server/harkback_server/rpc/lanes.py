"""Threads for requests. Each kind of work has its own, so that slow work cannot starve a live call."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from enum import Enum, auto
from functools import partial
from typing import TypeVar

from harkback_server.errors import BusyError
from harkback_server.right_of_way import right_of_way

T = TypeVar("T")


class Lane(Enum):
    LIVE = auto()  # a caller is waiting in silence; background work stands back
    WRITE = auto()  # small writes; background work stands back for these too
    BULK = auto()  # large writes
    READ = auto()  # listings, exploration and sandboxed queries
    WAIT = auto()  # mostly waiting, as for indexing to finish


_THREADS = {Lane.LIVE: 8, Lane.WRITE: 8, Lane.BULK: 4, Lane.READ: 16, Lane.WAIT: 64}


class Lanes:
    """One tenant may use half of a lane's threads. Used from the event loop only."""

    def __init__(self, most_waiting: int) -> None:
        self._most_waiting = most_waiting
        self._pools = {
            lane: ThreadPoolExecutor(count, f"harkback-{lane.name}") for lane, count in _THREADS.items()
        }
        self._waiting: Counter[tuple[Lane, str]] = Counter()
        self._shares: dict[Lane, defaultdict[str, asyncio.Semaphore]] = {
            lane: defaultdict(lambda count=count: asyncio.Semaphore(count // 2))  # type: ignore[misc]
            for lane, count in _THREADS.items()
        }

    async def run(self, lane: Lane, tenant: str, function: Callable[..., T], *arguments: object) -> T:
        if self._waiting[lane, tenant] >= self._most_waiting:
            raise BusyError("too many requests are waiting (limits.waiting_requests)", retry_after=0.25)
        loop, share = asyncio.get_running_loop(), self._shares[lane][tenant]
        self._waiting[lane, tenant] += 1
        try:
            await share.acquire()
        finally:
            self._waiting[lane, tenant] -= 1
        # Held until the answer is back on this thread, or the indexing that a write starts would delay it.
        with right_of_way() if lane in (Lane.LIVE, Lane.WRITE) else nullcontext():
            running = loop.run_in_executor(self._pools[lane], function, *arguments)
            # A cancelled request's thread runs on, and holds its place in the share until it ends.
            running.add_done_callback(partial(_leave, share))
            return await asyncio.shield(running)

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)


def _leave(share: asyncio.Semaphore, done: asyncio.Future[T]) -> None:
    share.release()
    if not done.cancelled():
        done.exception()  # or asyncio would log it, words and all, when nobody waits for it
