"""A call in progress, as its agent sees it."""

import asyncio
import atexit
import logging
import time
from collections.abc import Callable, Collection
from concurrent.futures import wait
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

from harkback.client import Client
from harkback.live.block import memory_block
from harkback.live.outbox import Loss, Outbox
from harkback.live.stream import Answer, CallStream
from harkback.live.wording import EARLY_ANSWER_SECONDS, words_of
from harkback.tools import TOOL_NAMES, Tools
from harkback.turns import Turn, new_id, turn_message
from harkback.v1.call_pb2 import CallStart
from harkback.v1.memory_pb2 import RecallRequest

log = logging.getLogger("harkback")

# Of a monologue, the end is what the agent is about to answer.
_QUERY_CHARACTERS = 2_000


@dataclass(frozen=True, slots=True)
class _Early:
    words: tuple[str, ...]
    answer: Answer
    asked_at: float


class LiveCall:
    """Memory for one call. It never keeps the agent past `deadline`, and no failure of the service raises.

    It connects at once, in the background. The methods that can wait have async twins: `arecall`, `aclose`.
    """

    def __init__(
        self,
        user_id: str,
        *,
        client: Client | None = None,
        call_id: str = "",
        time_zone: str = "",
        deadline: float = 0.1,
        token_budget: int = 0,
        brief_token_budget: int | None = None,
        turns_in_prompt: int | None = None,
        options: RecallRequest | None = None,
        flush_timeout: float = 5.0,
        max_queued_bytes: int = 1 << 20,
        on_loss: Callable[[Loss], object] | None = None,
    ) -> None:
        """
        Args:
            user_id: Whose memory this is.
            client: By default a new one, as `HARKBACK_SERVER` and `HARKBACK_KEY` say.
            call_id: By default a new one.
            time_zone: The caller's IANA zone. It is kept for the user.
            deadline: Seconds that a recall may take before the agent goes on without it.
            token_budget: The most tokens of memories for one turn. By default 500.
            brief_token_budget: The most tokens in the brief. By default 300; 0 means no brief.
            turns_in_prompt: How many of this call's latest turns are never recalled. By default 50.
            options: Any other options of `Recall`.
            flush_timeout: Seconds that `close` waits for queued turns.
            max_queued_bytes: Room for turns while the service is away. A day of talk fits the default.
            on_loss: Gets the turns that could not be stored. It may run on any thread, and must not block.
        """
        if not user_id:
            raise ValueError("user_id is required: it says whose memory this is")
        if client is not None and not isinstance(client, Client):
            raise TypeError("client is a harkback.Client, also in async code: LiveCall keeps it off the loop")
        self.user_id = user_id
        self.call_id = call_id or new_id()
        self.deadline = deadline
        self.missed_deadlines = 0
        self.losses: list[Loss] = []  # unless `on_loss` takes them
        self._client = client or Client()
        self._owns_client = client is None
        self._time_zone = time_zone
        self._flush_timeout = flush_timeout
        self._early: _Early | None = None
        start = CallStart(
            user_id=user_id,
            call_id=self.call_id,
            time_zone=time_zone,
            options=options,
            brief_token_budget=brief_token_budget,
            turns_in_prompt=turns_in_prompt,
        )
        start.options.token_budget = token_budget or start.options.token_budget
        self._stream = CallStream(
            self._client, start, Outbox(max_queued_bytes), on_loss or self.losses.append
        )
        atexit.register(self.close)

    def hear(self, so_far: str) -> None:
        """Takes an interim transcript, with all the words of the turn so far, and recalls ahead."""
        query = _query(so_far)
        if (words := words_of(query)) and not self._early_answer(words):
            self._early = _Early(words, self._stream.ask(query, final=False), time.monotonic())

    def recall(self, final: str = "") -> str:
        """The block for the prompt: the brief, and the memories that bear on the caller's final words.

        Without words, as before a greeting, only the brief. Empty if there is nothing to say.
        """
        answer = self._ask(final)
        wait([answer], self.deadline)
        return self._block(answer)

    async def arecall(self, final: str = "") -> str:
        answer = self._ask(final)
        if not answer.done():
            await asyncio.wait([asyncio.wrap_future(answer)], timeout=self.deadline)
        return self._block(answer)

    def user_said(self, text: str, *, at: datetime | None = None, id: str = "") -> None:
        """Queues a turn of the caller's. It is dated now, unless `at` says when it began."""
        self._store(Turn(text, "user", said_at=at or datetime.now(UTC), id=id))

    def agent_said(
        self, text: str, *, interrupted: bool = False, at: datetime | None = None, id: str = ""
    ) -> None:
        """Queues a turn of the agent's. If it was interrupted, give only the words that were spoken."""
        self._store(Turn(text, "agent", said_at=at or datetime.now(UTC), id=id, interrupted=interrupted))

    def tools(self, names: Collection[str] = TOOL_NAMES) -> Tools:
        """The LLM's tools for this call's user."""
        return Tools(self._client, self.user_id, names, time_zone=self._time_zone)

    def close(self) -> None:
        """Hangs up: waits up to `flush_timeout` for the queued turns, and ends the call."""
        atexit.unregister(self.close)
        self._stream.close(self._flush_timeout)
        if self._owns_client:
            self._client.close()

    async def aclose(self) -> None:
        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.aclose()

    def _store(self, turn: Turn) -> None:
        if turn.text.strip():
            self._stream.store(turn_message(replace(turn, text=_sendable(turn.text))))

    def _early_answer(self, words: tuple[str, ...]) -> Answer | None:
        """One for these very words, that has come or may still come."""
        early = self._early
        if early is None or early.words != words or time.monotonic() - early.asked_at > EARLY_ANSWER_SECONDS:
            return None
        return None if early.answer.done() and early.answer.result() is None else early.answer

    def _ask(self, final: str) -> Answer:
        query = _query(final)
        if not (words := words_of(query)):
            return self._stream.opened
        early, self._early = self._early_answer(words), None
        # If it is still on its way, the final transcript moves it ahead of other calls' interim ones.
        return early if early and early.done() else self._stream.ask(query, final=True)

    def _block(self, answer: Answer) -> str:
        if not answer.done():
            self.missed_deadlines += 1
            log.warning("Harkback did not answer within %g s, so the agent goes on without it", self.deadline)
        has_memories = answer.done() and answer is not self._stream.opened
        return memory_block(self._stream.brief, (answer.result() or "") if has_memories else "")


def _query(transcript: str) -> str:
    return _sendable(transcript[-_QUERY_CHARACTERS:].strip())


def _sendable(text: str) -> str:
    """A reply cut off in mid-emoji can end in half a surrogate pair, which protobuf would raise on."""
    return text.encode(errors="replace").decode()
