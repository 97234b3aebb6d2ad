"""Threads for requests. Each kind of work has its own, so that slow work cannot starve a live call."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from functools import partial
from typing import TypeVar

from harkback_server.concurrency.right_of_way import (
    LongWorkError,
    claim_right_of_way,
    never_give_way,
    release_right_of_way,
)
from harkback_server.errors import BusyError

T = TypeVar("T")


class Lane(Enum):
    LIVE = auto()  # reads for a caller who is waiting in silence; background work stands back
    WRITE = auto()  # small writes; background work stands back for these too
    BULK = auto()  # large writes
    READ = auto()  # listings, exploration and sandboxed queries
    WAIT = auto()  # mostly waiting, as for indexing to finish


_URGENT: dict[Lane, Callable[[], None]] = {
    Lane.LIVE: partial(never_give_way, only_reads=True),
    Lane.WRITE: never_give_way,
}
_SENDING_SECONDS = 0.001
_THREADS = {Lane.LIVE: 8, Lane.WRITE: 8, Lane.BULK: 4, Lane.READ: 16, Lane.WAIT: 64}


class Lanes:
    """One tenant may use half of a lane's threads. Used from the event loop only."""

    def __init__(self, most_waiting: int) -> None:
        never_give_way()
        self._most_waiting = most_waiting
        self._sending = 0
        self._pools = {
            lane: ThreadPoolExecutor(count, f"harkback-{lane.name}", _URGENT.get(lane))
            for lane, count in _THREADS.items()
        }
        self._waiting: Counter[tuple[Lane, str]] = Counter()
        self._shares: dict[Lane, defaultdict[str, asyncio.Semaphore]] = {
            lane: defaultdict(lambda count=count: asyncio.Semaphore(count // 2))  # type: ignore[misc]
            for lane, count in _THREADS.items()
        }

    async def run(self, lane: Lane, tenant: str, function: Callable[..., T], *arguments: object) -> T:
        try:
            return await self._run(lane, tenant, function, *arguments)
        except LongWorkError:
            return await self._run(Lane.WAIT, tenant, function, *arguments)

    async def _run(self, lane: Lane, tenant: str, function: Callable[..., T], *arguments: object) -> T:
        if self._waiting[lane, tenant] >= self._most_waiting:
            raise BusyError("too many requests are waiting (limits.waiting_requests)", retry_after=0.25)
        loop, share = asyncio.get_running_loop(), self._shares[lane][tenant]
        self._waiting[lane, tenant] += 1
        try:
            await share.acquire()
        finally:
            self._waiting[lane, tenant] -= 1
        if lane in _URGENT:
            claim_right_of_way()
        try:
            running = loop.run_in_executor(self._pools[lane], function, *arguments)
            # A cancelled request's thread runs on, and holds its place in the share until it ends.
            running.add_done_callback(partial(_leave, share))
            return await asyncio.shield(running)
        finally:
            if lane in _URGENT:
                self._keep_right_of_way_while_sending(loop)

    def _keep_right_of_way_while_sending(self, loop: asyncio.AbstractEventLoop) -> None:
        """Or the indexing that a write starts would delay its answer."""
        self._sending += 1
        loop.call_later(_SENDING_SECONDS, self._sent)

    def _sent(self) -> None:
        if self._sending:
            self._sending -= 1
            release_right_of_way()

    def close(self) -> None:
        while self._sending:  # the loop may stop before its timers run
            self._sent()
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)


def _leave(share: asyncio.Semaphore, done: asyncio.Future[T]) -> None:
    share.release()
    if not done.cancelled():
        done.exception()  # or asyncio would log it, words and all, when nobody waits for it
