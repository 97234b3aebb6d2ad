"""When distillation runs unasked: after each call, after a quiet time, and every night."""

import random
import time
from collections import deque
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice

from harkback_server.facts.distillation import Distillation
from harkback_server.journal import episodes
from harkback_server.journal.calls import end_call
from harkback_server.journal.episodes import State
from harkback_server.journal.state import read_state, write_state
from harkback_server.turns import DAY, SECOND, current_time

_SECONDS_A_TICK = 1.0
_USERS_A_TICK = 256
_CALLS_ENDED_AT_ONCE = 256
_LAST_NIGHT = "last nightly pass"


class Schedule:
    """For one thread. `notify` takes a user's key and sequence number, and wakes the indexer."""

    def __init__(self, distillation: Distillation, notify: Callable[[int, int], None]) -> None:
        self._distillation = distillation
        self._journal = distillation.journal
        self._settings = distillation.settings
        self._notify = notify
        self._night: Iterator[object] | None = None

    def tick(self) -> None:
        self._end_quiet_calls()
        self._distil_ended_calls()
        night, self._night = self._night or self._begin_night(), None
        deadline = time.monotonic() + _SECONDS_A_TICK
        # A second's work at a time, so that calls which end meanwhile are not kept waiting.
        if any(time.monotonic() > deadline for _ in night):
            self._night = night

    def _end_quiet_calls(self) -> None:
        heard_before = current_time() - int(self._settings.quiet_seconds * SECOND)
        with self._journal.read() as connection:
            user_keys = {user_key for user_key, _ in episodes.quiet_calls(connection, heard_before)}
        for user_key in islice(user_keys, _USERS_A_TICK):
            with self._journal.write(user_key) as connection:
                quiet = episodes.quiet_calls(connection, heard_before, user_key)[:_CALLS_ENDED_AT_ONCE]
                ended = [end_call(connection, user_key, call_id) for _, call_id in quiet]
            self._notify(user_key, max(ended, default=0))

    def _distil_ended_calls(self) -> None:
        """Users take turns, so that one's import does not hold up another's call."""
        now, deadline = current_time(), time.monotonic() + _SECONDS_A_TICK
        with self._journal.read() as connection:
            user_keys = episodes.users_waiting(connection, State.DISTILLING, now)
        random.shuffle(user_keys)
        queue = deque(self._distillation.batches(user_key, now) for user_key in user_keys)
        while queue and time.monotonic() < deadline:
            if next(batches := queue.popleft(), None):
                queue.append(batches)

    def _begin_night(self) -> Iterator[object]:
        """The steps of the nightly pass, if one has fallen due since the last was finished."""
        at, began = self._settings.nightly_at, current_time()
        if at is None:
            return
        now = datetime.fromtimestamp(began / SECOND, UTC)
        tonight = datetime.combine(now.date(), at, at.tzinfo or UTC)
        due = tonight if tonight <= now else tonight - timedelta(days=1)
        with self._journal.read() as connection:
            if int(read_state(connection, _LAST_NIGHT) or 0) >= due.timestamp() * SECOND:
                return
        for user_key in self._users_waiting(State.DISTILLING):
            yield from self._distillation.batches(user_key, began + DAY)  # every retry is due by then
        yield from map(self._distillation.consolidate, self._users_waiting(State.CONSOLIDATION))
        with self._journal.write() as connection:
            write_state(connection, _LAST_NIGHT, str(began))

    def _users_waiting(self, state: State) -> list[int]:
        with self._journal.read() as connection:
            return episodes.users_waiting(connection, state)
