"""Loads a user's copy after a write or a Recall, so that a query seldom waits, and deletes it when idle."""

import time
from collections.abc import Collection

from harkback_server.indexing.stage import Stage
from harkback_server.journal.database import Journal
from harkback_server.journal.records import lacking_phrases
from harkback_server.journal.users import latest_changes, user_by_key
from harkback_server.records.copies import Copies
from harkback_server.records.hints import Hints
from harkback_server.turns import Changes, User


class RecordStage(Stage):
    is_shared = False
    acts_on_removals = True

    def __init__(self, journal: Journal, copies: Copies, hints: Hints, idle_seconds: float) -> None:
        super().__init__(journal, "records")
        self._copies = copies
        self._hints = hints
        self._idle_seconds = idle_seconds

    def progress(self) -> dict[int, int]:
        """There is nothing to make up at a start, as a copy is loaded when it is first needed."""
        with self.journal.read() as connection:
            return latest_changes(connection)

    def advance(self, user: User, changes: Changes) -> None:
        if user.records_seq <= changes.after:
            return
        with self.journal.read() as connection:
            is_pending = bool(lacking_phrases(connection, user.key))
        if is_pending or self._copies.holds(user.key):
            self._copies.catch_up(user.key)
        with self.journal.read() as connection:
            latest = user_by_key(connection, user.key)
        if latest and latest.records_seq == user.records_seq:  # or the next write would clear them again
            self._copies.renew_phrases(user.key)

    def tick(self) -> None:
        # A user who is in a call may soon ask a question of their records.
        for user_key, lacks_phrases in self._hints.take_askers().items():
            if not self._copies.holds(user_key):
                self._copies.catch_up(user_key)
            if lacks_phrases:
                self._copies.renew_phrases(user_key)
        self._copies.index_settled()
        self._copies.discard_unused_since(time.monotonic() - self._idle_seconds)

    def settle(self, user_keys: Collection[int]) -> None:
        for user_key in filter(self._copies.holds, user_keys):
            self._copies.index(user_key)

    def drop_user(self, user_key: int) -> None:
        self._copies.discard(user_key)
        self._hints.discard(user_key)

    def close(self) -> None:
        self._copies.close()
