"""Distils the episodes that wait for it, and keeps the results.

An episode's state in the journal is the only record of what is left to do, so a crash loses nothing.
"""

import logging
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from functools import partial
from operator import add

from sqlalchemy import Connection

from harkback_server.concurrency.right_of_way import give_way
from harkback_server.facts.consolidation import consolidate
from harkback_server.facts.distilling import Material, distil_episodes
from harkback_server.facts.llm_distiller import Attempt, LlmDistiller
from harkback_server.facts.settings import FactSettings
from harkback_server.indexing.workers import Workers
from harkback_server.journal import episodes
from harkback_server.journal.database import Journal
from harkback_server.journal.episodes import State, Stored
from harkback_server.journal.tokens import spend_tokens
from harkback_server.journal.turns import turns_by_number
from harkback_server.journal.users import touch, user_by_key
from harkback_server.turns import SECOND, User, current_time

log = logging.getLogger(__name__)

_LOCAL_BATCH = 32  # episodes
_FIRST_RETRY = 30 * SECOND  # four times longer after each bad reply
_REST_AFTER_OUTAGE = 5 * SECOND
_BAD_REPLIES = 5  # after this many for one episode, the local distiller's facts stay
_ROUNDS = 3
_WORK = "distil"  # claimed for a user, so that no episode is paid for twice


@dataclass(frozen=True, slots=True)
class Tally:
    episodes: int = 0
    waiting: int = 0  # episodes that have the local distiller's facts until the LLM answers
    overtaken: int = 0  # episodes that changed while they were being distilled
    joined: int = 0  # statements that consolidation joined to a fuller wording
    tokens: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(add, astuple(self), astuple(other)))


class Distillation:
    def __init__(self, journal: Journal, workers: Workers, settings: FactSettings) -> None:
        self.journal = journal
        self.settings = settings
        self.outage = ""  # how the endpoint last failed, until it answers
        self._workers = workers
        self._llm = LlmDistiller(settings.distiller, settings.banks) if settings.distiller.url else None
        self._batch_size = 2 * settings.distiller.concurrency if self._llm else _LOCAL_BATCH
        self._resting_until = 0

    def settle(self, user_keys: Collection[int], again: bool = False) -> Tally:
        """Distils and consolidates all of these users' calls, open or not. `again` redoes what is done."""
        for user_key in user_keys if again else ():
            with self.journal.write(user_key) as connection:
                episodes.change_state(
                    connection, user_key, (State.NOTHING, State.CONSOLIDATION), State.DISTILLING
                )
        with self.journal.read() as connection:
            states = (State.DISTILLING, State.CONSOLIDATION)
            waiting = {key for state in states for key in episodes.users_waiting(connection, state)}
        self._resting_until = 0
        tally = Tally()
        for user_key in waiting.intersection(user_keys):
            for _ in range(_ROUNDS):
                done = sum(self.batches(user_key, None), Tally())
                tally += done
                if not done.overtaken:
                    break
            tally += self.consolidate(user_key)
        return tally

    def batches(self, user_key: int, due_at: int | None) -> Iterator[Tally]:
        """Distils one batch at each step. With `due_at`, it leaves open calls and later retries."""
        after = 0
        while True:
            with self.journal.claim(user_key, _WORK):
                with self.journal.read() as connection:
                    user = user_by_key(connection, user_key)
                    batch = episodes.undistilled(connection, user_key, due_at, after, self._batch_size)
                    materials = [_material(connection, user_key, stored) for stored in batch]
                if not user or not batch:
                    return
                tally = self._distil(user, batch, materials)
            after = batch[-1].episode.id
            yield tally

    def consolidate(self, user_key: int) -> Tally:
        with self.journal.claim(user_key, _WORK):
            return Tally(joined=consolidate(self.journal, self._workers, user_key))

    def close(self) -> None:
        if self._llm:
            self._llm.close()

    def _distil(self, user: User, batch: Sequence[Stored], materials: list[Material]) -> Tally:
        bad_replies: dict[int, int] = {}  # by the id of each episode to try again
        tokens = 0
        if self._llm:
            with ThreadPoolExecutor(self.settings.distiller.concurrency) as threads:
                attempts = list(threads.map(partial(self._ask, self._llm, user.time_zone), materials))
            for place, (stored, attempt) in enumerate(zip(batch, attempts, strict=True)):
                materials[place] = replace(materials[place], drafts=attempt.drafts)
                if (
                    attempt.drafts is None
                    and (count := stored.failures + (not attempt.outage)) < _BAD_REPLIES
                ):
                    bad_replies[stored.episode.id] = count
            tokens = sum(attempt.tokens for attempt in attempts)
        distilled = self._workers.run(distil_episodes, materials, user.time_zone, self.settings.banks)

        give_way()
        with self.journal.write(user.key) as connection:
            if tokens:
                spend_tokens(connection, user, tokens)
            # An episode that was regrouped, edited or forgotten meanwhile is left for the next round.
            intact = episodes.unchanged(connection, user.key, batch) if touch(connection, user.key) else set()
            waiting = intact.intersection(bad_replies)
            written = [
                Stored(episode, State.DISTILLING if episode.id in waiting else State.CONSOLIDATION)
                for episode in distilled
                if episode.id in intact
            ]
            episodes.write_episodes(connection, user.key, written)
            for id in waiting:
                retry_at = current_time() + _FIRST_RETRY * 4 ** bad_replies[id]
                episodes.put_off(connection, user.key, id, bad_replies[id], retry_at)
        return Tally(len(intact) - len(waiting), len(waiting), len(batch) - len(intact), tokens=tokens)

    def _ask(self, llm: LlmDistiller, time_zone: str, material: Material) -> Attempt:
        if any(statement.written for statement in material.episode.statements):
            return Attempt([])
        if current_time() < self._resting_until:
            return Attempt(None, outage="resting")
        attempt = llm.distil(material.turns, time_zone)
        self.outage = attempt.outage or attempt.refusal
        if attempt.outage:
            self._resting_until = current_time() + _REST_AFTER_OUTAGE
            log.warning("the distiller's endpoint failed", extra={"cause": attempt.outage})
        return attempt


def _material(connection: Connection, user_key: int, stored: Stored) -> Material:
    give_way()
    turns = turns_by_number(connection, user_key, stored.episode.turns)
    return Material(stored.episode, [turns[number] for number in stored.episode.turns])
