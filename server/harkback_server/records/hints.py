"""Tells Recall when a question names a value that a collection holds."""

import threading

from harkback_server.journal.database import Journal
from harkback_server.journal.records import read_phrases
from harkback_server.recall.context import one_line
from harkback_server.records.phrases import Phrases, find_hint, unpack_phrases
from harkback_server.turns import User

_MOST_PHRASES = 500_000  # in memory for all users, about 100 MB


class Hints:
    """A user's phrases are read from the journal again whenever `User.records_seq` has moved."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._lock = threading.Lock()
        self._held: dict[int, tuple[int, Phrases]] = {}
        self._size = 0
        self._askers: dict[int, bool] = {}

    def hint(self, user: User, question: str) -> str:
        if not user.records_seq:
            return ""
        with self._lock:
            self._askers.setdefault(user.key, False)
        seq, phrases = self._held.get(user.key, (0, {}))
        if seq != user.records_seq:
            phrases = self._load(user)
        return one_line(find_hint(phrases, question)) if phrases else ""

    def take_askers(self) -> dict[int, bool]:
        """The users who asked since the last call, and whether their phrases were found cleared."""
        with self._lock:
            askers, self._askers = self._askers, {}
        return askers

    def discard(self, user_key: int) -> None:
        with self._lock:
            self._let_go(user_key)

    def _load(self, user: User) -> Phrases:
        with self._journal.read() as connection:
            packed = read_phrases(connection, user.key).values()
        phrases = unpack_phrases([one for one in packed if one is not None])
        with self._lock:
            if None in packed:
                self._askers[user.key] = True
                return phrases
            self._let_go(user.key)
            while self._size > _MOST_PHRASES:
                self._let_go(next(iter(self._held)))
            self._held[user.key] = (user.records_seq, phrases)
            self._size += 1 + len(phrases)
        return phrases

    def _let_go(self, user_key: int) -> None:
        if held := self._held.pop(user_key, None):
            self._size -= 1 + len(held[1])
