"""Decides when episodes are distilled, and keeps the results.

An episode's state in the journal is the only record of what is left to do, so a crash loses nothing.
"""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import msgspec

from harkback_server.facts.consolidation import can_be_reworded, find_rewordings
from harkback_server.facts.distilling import Material, distil_episodes
from harkback_server.facts.llm_distiller import Attempt, LlmDistiller
from harkback_server.facts.settings import FactSettings
from harkback_server.facts.statement import Statement
from harkback_server.indexing.workers import Workers
from harkback_server.journal import episodes
from harkback_server.journal.calls import end_call
from harkback_server.journal.database import Journal
from harkback_server.journal.episodes import State, Stored
from harkback_server.journal.state import read_state, write_state
from harkback_server.journal.turns import turns_by_number
from harkback_server.journal.users import touch, user_by_key
from harkback_server.right_of_way import give_way
from harkback_server.turns import DAY, SECOND, User, current_time

log = logging.getLogger(__name__)

_BATCH = 32  # episodes
_SECONDS_A_TICK = 1.0
_FIRST_RETRY = 30 * SECOND
_BAD_REPLIES = 5  # after this many for one episode, the local distiller's facts stay
_WORK = "distil"  # claimed for a user, so that no episode is paid for twice
_ROUNDS = 3
_LAST_NIGHT = "last nightly pass"


@dataclass(frozen=True, slots=True)
class Tally:
    episodes: int = 0
    waiting: int = 0  # episodes that have the local distiller's facts until the LLM answers
    joined: int = 0  # statements that consolidation joined to a fuller wording
    tokens: int = 0
    overtaken: int = 0  # episodes that changed while they were being distilled

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))


class Distillation:
    """`notify` takes a user's key and sequence number, and wakes the indexer."""

    def __init__(
        self, journal: Journal, workers: Workers, settings: FactSettings, notify: Callable[[int, int], None]
    ) -> None:
        self.settings = settings
        self._journal = journal
        self._workers = workers
        self._notify = notify
        self._llm = LlmDistiller(settings.distiller, settings.banks) if settings.distiller.url else None
        self._down_until = 0
        self._night: Iterator[object] = iter(())

    def tick(self) -> None:
        self._end_quiet_calls()
        deadline = time.monotonic() + _SECONDS_A_TICK
        with self._journal.read() as connection:
            user_keys = episodes.users_waiting(connection, State.DISTILLING, current_time())
        # One batch for each user in turn, so that an import does not hold up another user's call.
        queue = [self._batches(user_key, current_time()) for user_key in user_keys]
        while queue and time.monotonic() < deadline:
            batches = queue.pop(0)
            if next(batches, None):
                queue.append(batches)
        if next(self._night, None) is None and self._night_has_come():
            self._night = self._nightly_pass()

    def settle(self, user_keys: Collection[int], again: bool = False) -> Tally:
        """Distils and consolidates all that these users have, open calls included. `again`: also what is done."""
        for user_key in user_keys if again else ():
            with self._journal.write() as connection:
                episodes.change_state(
                    connection, user_key, (State.NOTHING, State.CONSOLIDATION), State.DISTILLING
                )
        with self._journal.read() as connection:
            states = (State.DISTILLING, State.CONSOLIDATION)
            waiting = {key for state in states for key in episodes.users_waiting(connection, state)}
        tally = Tally()
        for user_key in waiting.intersection(user_keys):
            for _ in range(_ROUNDS):
                done = sum(self._batches(user_key, None), Tally())
                tally += done
                if not done.overtaken:
                    break
            tally += self._consolidate(user_key)
        return tally

    def tokens_spent(self, tenant: str) -> int:
        with self._journal.read() as connection:
            return int(read_state(connection, _tokens_of(tenant)) or 0)

    def close(self) -> None:
        if self._llm:
            self._llm.close()

    def _end_quiet_calls(self) -> None:
        heard_before = current_time() - int(self.settings.quiet_seconds * SECOND)
        with self._journal.read() as connection:
            if not episodes.quiet_calls(connection, heard_before):
                return
        with self._journal.write() as connection:
            quiet = episodes.quiet_calls(connection, heard_before)[: 8 * _BATCH]
            for user_key, call_id in quiet:
                end_call(connection, user_key, call_id)
            users = [user_by_key(connection, user_key) for user_key in {user_key for user_key, _ in quiet}]
        for user in filter(None, users):
            self._notify(user.key, user.seq)

    def _night_has_come(self) -> bool:
        if self.settings.nightly_at is None:
            return False
        now = datetime.fromtimestamp(current_time() / SECOND, UTC)
        tonight = datetime.combine(
            now.date(), self.settings.nightly_at, self.settings.nightly_at.tzinfo or UTC
        )
        latest = tonight if tonight <= now else tonight - timedelta(days=1)
        with self._journal.read() as connection:
            return int(read_state(connection, _LAST_NIGHT) or 0) < latest.timestamp() * SECOND

    def _nightly_pass(self) -> Iterator[object]:
        """Yields about once a second, so that calls which end meanwhile are distilled on time."""
        began = current_time()
        deadline = time.monotonic() + _SECONDS_A_TICK
        for state in (State.DISTILLING, State.CONSOLIDATION):
            with self._journal.read() as connection:
                user_keys = episodes.users_waiting(connection, state)
            for user_key in user_keys:
                # Every episode that waits for a retry is due within a day.
                steps = (
                    self._batches(user_key, began + DAY)
                    if state is State.DISTILLING
                    else map(self._consolidate, [user_key])
                )
                for _ in steps:
                    if time.monotonic() > deadline:
                        yield True
                        deadline = time.monotonic() + _SECONDS_A_TICK
        with self._journal.write() as connection:
            write_state(connection, _LAST_NIGHT, str(began))

    def _batches(self, user_key: int, due_at: int | None) -> Iterator[Tally]:
        after = 0
        while True:
            with self._journal.claim(user_key, _WORK):
                with self._journal.read() as connection:
                    user = user_by_key(connection, user_key)
                    batch = episodes.undistilled(connection, user_key, due_at, after, _BATCH)
                    materials = []
                    for stored in batch:
                        turns = turns_by_number(connection, user_key, stored.episode.turns)
                        materials.append(
                            Material(stored.episode, [turns[number] for number in stored.episode.turns])
                        )
                        give_way()
                if not user or not batch:
                    return
                tally = self._distil(user, batch, materials)
            after = batch[-1].episode.id
            yield tally

    def _distil(self, user: User, batch: Sequence[Stored], materials: list[Material]) -> Tally:
        attempts = self._ask_llm(materials, user.time_zone)
        if attempts:
            materials = [
                replace(material, drafts=attempt.drafts)
                for material, attempt in zip(materials, attempts, strict=True)
            ]
        distilled = self._workers.run(distil_episodes, materials, user.time_zone, self.settings.banks)
        retries = {
            stored.episode.id: stored.failures + (not attempt.outage)
            for stored, attempt in zip(batch, attempts, strict=False)
            if attempt.drafts is None and stored.failures + (not attempt.outage) < _BAD_REPLIES
        }
        tokens = sum(attempt.tokens for attempt in attempts)
        give_way()
        with self._journal.write() as connection:
            if tokens:
                name = _tokens_of(user.name.tenant)
                write_state(connection, name, str(int(read_state(connection, name) or 0) + tokens))
            # An episode that was regrouped, edited or forgotten meanwhile is left for the next round.
            intact = episodes.unchanged(connection, user.key, batch) if touch(connection, user.key) else set()
            written = [
                Stored(episode, State.DISTILLING if episode.id in retries else State.CONSOLIDATION)
                for episode in distilled
                if episode.id in intact
            ]
            episodes.write_episodes(connection, user.key, written)
            for id in intact.intersection(retries):
                episodes.put_off(
                    connection, user.key, id, retries[id], current_time() + _FIRST_RETRY * 4 ** retries[id]
                )
        waiting = len(intact.intersection(retries))
        return Tally(
            episodes=len(written) - waiting,
            waiting=waiting,
            tokens=tokens,
            overtaken=len(batch) - len(intact),
        )

    def _ask_llm(self, materials: Sequence[Material], time_zone: str) -> list[Attempt]:
        def ask(material: Material) -> Attempt:
            assert self._llm
            if any(statement.written for statement in material.episode.statements):
                return Attempt([])
            if current_time() < self._down_until:
                return Attempt(None, outage="recent")
            attempt = self._llm.distil(material.turns, time_zone)
            if attempt.outage:
                self._down_until = current_time() + _FIRST_RETRY // 6
                log.warning("the distiller's endpoint failed", extra={"cause": attempt.outage})
            return attempt

        if not self._llm:
            return []
        with ThreadPoolExecutor(self.settings.distiller.concurrency) as threads:
            return list(threads.map(ask, materials))

    def _consolidate(self, user_key: int) -> Tally:
        statements: dict[int, list[Statement]] = {}
        revision = 0
        with self._journal.claim(user_key, _WORK):
            with self._journal.read() as connection:
                while page := episodes.episode_changes(connection, user_key, revision, 4 * _BATCH):
                    revision = page[-1][0]
                    for _, id, episode in page:
                        if episode and (
                            some := [each for each in episode.statements if can_be_reworded(each)]
                        ):
                            statements[id] = some
                    give_way()
            meanings = [each.meaning for some in statements.values() for each in some]
            fuller = self._workers.run(find_rewordings, meanings) if meanings else {}

            def joined(statement: Statement) -> Statement:
                key = fuller.get(statement.meaning.key, "") if can_be_reworded(statement) else ""
                return msgspec.structs.replace(statement, rewords=key)

            moved = [id for id, some in statements.items() for each in some if joined(each) != each]
            with self._journal.write() as connection:
                if touch(connection, user_key):
                    written = [
                        replace(
                            stored,
                            episode=stored.episode.with_statements(map(joined, stored.episode.statements)),
                        )
                        for stored in episodes.episodes_by_id(connection, user_key, set(moved)).values()
                    ]
                    episodes.write_episodes(connection, user_key, written)
                    episodes.change_state(connection, user_key, [State.CONSOLIDATION], State.NOTHING)
        return Tally(joined=len(moved))


def _tokens_of(tenant: str) -> str:
    return f"distiller tokens of {tenant}"
