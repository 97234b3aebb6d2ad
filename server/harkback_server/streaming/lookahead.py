"""Recalls for one call's latest transcript, and drops the work for those before it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from harkback.live.wording import EARLY_ANSWER_SECONDS, words_of

T = TypeVar("T")


@dataclass(slots=True)
class _Attempt(Generic[T]):
    words: tuple[str, ...]
    final: bool
    heard_at: float
    running: bool = False  # past waiting for its turn
    task: asyncio.Task[T] = field(init=False)


class Lookahead(Generic[T]):
    """Used from the event loop only.

    An interim transcript waits for `spare_time`, which all calls share. A final one waits for nothing.
    `still_holds` says whether an answer that was finished earlier is true to the user's memory now.
    """

    def __init__(
        self,
        recall: Callable[[str, bool], Awaitable[T]],
        still_holds: Callable[[T], Awaitable[bool]],
        spare_time: Callable[[], AbstractAsyncContextManager[object]],
    ) -> None:
        self._recall = recall
        self._still_holds = still_holds
        self._spare_time = spare_time
        self._latest: _Attempt[T] | None = None

    async def answer(self, text: str, final: bool) -> T:
        """Cancel it before you ask about a newer transcript."""
        words, attempt = words_of(text), self._latest
        if attempt is None or not await self._serves(attempt, words, final):
            self.drop()
            attempt = self._latest = _Attempt(words, final, time.monotonic())
            attempt.task = asyncio.create_task(self._run(attempt, text))
            attempt.task.add_done_callback(_ignore_failure)
        return await asyncio.shield(attempt.task)

    async def pause(self) -> None:
        """Returns when the recall that is running now, if any, is over."""
        if self._latest and self._latest.running:
            await asyncio.wait([self._latest.task])

    def drop(self) -> None:
        # A thread cannot be stopped, so a running interim recall keeps its share of spare time to the end.
        if (attempt := self._latest) and (attempt.final or not attempt.running):
            attempt.task.cancel()
        self._latest = None

    async def _serves(self, attempt: _Attempt[T], words: tuple[str, ...], final: bool) -> bool:
        if (
            attempt.final
            or attempt.words != words
            or time.monotonic() - attempt.heard_at > EARLY_ANSWER_SECONDS
        ):
            return False
        if not attempt.task.done():
            return attempt.running or not final
        return attempt.task.exception() is None and await self._still_holds(attempt.task.result())

    async def _run(self, attempt: _Attempt[T], text: str) -> T:
        async with nullcontext() if attempt.final else self._spare_time():
            attempt.running = True
            return await self._recall(text, attempt.final)


def _ignore_failure(task: asyncio.Task[T]) -> None:
    """Nobody awaits a superseded recall, and asyncio would log its error."""
    if not task.cancelled():
        task.exception()
