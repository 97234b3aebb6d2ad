"""What Recall reads for each active user: loaded on first use, kept up to date, evicted under a cap."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from harkback_server import metrics
from harkback_server.concurrency.alongside import alongside
from harkback_server.concurrency.right_of_way import SharedLock, expect_long_work, give_way
from harkback_server.facts.view import FactView
from harkback_server.graph.view import GraphView
from harkback_server.history.history import History
from harkback_server.indexing.indexer import Indexer
from harkback_server.journal.database import Journal
from harkback_server.journal.outputs import read_outputs
from harkback_server.journal.progress import user_progress
from harkback_server.journal.turns import read_changes, windows
from harkback_server.journal.users import find_user, user_by_key
from harkback_server.language.embedder import Vectors
from harkback_server.turns import User, UserName
from harkback_server.vectors.space import VectorSpace

_CHANGES_AT_ONCE = 16_384
_FEWEST_WORTH_A_THREAD = 2_000  # changes, for Kuzu to load beside the journal
_MOST_TURNS_AHEAD_OF_QDRANT = 128
# In seconds. Recall waits for a busy Qdrant about as long as its own scan would take.
_LEAST_PATIENCE, _SCAN_SECONDS_A_TURN = 0.002, 5e-7


class WorkingSet:
    """Every part pulls from the journal, so one path serves a cold load, an update and another node."""

    def __init__(
        self, user: User, space: VectorSpace, indexer: Indexer, graph: GraphView, facts: FactView
    ) -> None:
        self.user = user
        self.space = space
        self.history = History(space.embedder.width)
        self.graph = graph
        self.facts = facts
        self.lock = SharedLock()
        self.nbytes = 0
        self._indexer = indexer
        self._version = -1
        self._read = 0
        self._analysed = 0

    def nearest(self, vector: Vectors, count: int) -> list[int] | None:
        """Turn numbers from Qdrant, and those that it lacks yet. None if it is behind, busy or failing."""
        stored = self._indexer.reached(self.user.key, self.space.vectors)
        if self._analysed - stored > _MOST_TURNS_AHEAD_OF_QDRANT:
            return None
        patience = _LEAST_PATIENCE + len(self.history) * _SCAN_SECONDS_A_TURN
        found = self.space.vectors.nearest(self.user.key, vector, count, patience)
        return None if found is None else [*found, *range(stored + 1, self._analysed + 1)]

    def changes_behind(self, user: User) -> int:
        return user.seq - (self.user.seq if self._version >= 0 else 0)

    def catch_up(self, connection: Connection, user: User) -> bool:
        """False if there was no news."""
        if user.version <= self._version:
            return False
        if self._version < 0 and user.seq >= _FEWEST_WORTH_A_THREAD:
            alongside(lambda: self._read_history(connection, user), lambda: self.graph.load(user))
        else:
            self._read_history(connection, user)
        self.graph.catch_up(connection, user)
        self.user, self._version = user, user.version
        self.nbytes = self.history.nbytes + self.graph.nbytes + self.facts.nbytes
        return True

    def _read_history(self, connection: Connection, user: User) -> None:
        for after, up_to in windows(self._read, user.seq, _CHANGES_AT_ONCE):
            changes = read_changes(connection, user.key, after, up_to)
            if changes.removed:
                self.history.remove(changes.removed)
            if changes.added:
                self.history.add_turns(changes.added)
            self._read = up_to
            give_way()
        model = self.space.analysis.name
        for after, up_to in windows(
            self._analysed, user_progress(connection, user.key, model), _CHANGES_AT_ONCE
        ):
            if blobs := read_outputs(connection, user.key, model, after, up_to):
                self.history.add_analyses(blobs)
            self._analysed = up_to
            give_way()
        self.facts.catch_up(connection, user)
        give_way()


class WorkingSets:
    def __init__(self, journal: Journal, most_bytes: int, create: Callable[[User], WorkingSet]) -> None:
        self._journal = journal
        self._most_bytes = most_bytes
        self._create = create
        self._lock = threading.Lock()
        self._loaded: OrderedDict[int, WorkingSet] = OrderedDict()  # the least recently used first
        self._sizes: dict[int, int] = {}
        self.nbytes = 0

    @contextmanager
    def use(self, name: UserName) -> Iterator[WorkingSet | None]:
        """The user's working set, locked, with all that has been acknowledged. None for an unknown user."""
        with self._journal.read() as connection:
            user = find_user(connection, name)
            if user is not None:
                working_set = self._get(user)
                if working_set.changes_behind(user) > _CHANGES_AT_ONCE:
                    expect_long_work()
                working_set.lock.acquire()
                try:
                    self._catch_up(working_set, connection, user)
                except BaseException:
                    working_set.lock.release()
                    raise
        if user is None:
            yield None
            return
        try:
            yield working_set
        finally:
            working_set.lock.release()

    def refresh(self, user_key: int) -> None:
        """Does a loaded working set's catching up in the background, so that the next Recall need not."""
        if (working_set := self._loaded.get(user_key)) is None:
            return
        give_way()
        if working_set.lock.acquire(timeout=0):
            try:
                with self._journal.read() as connection:
                    if user := user_by_key(connection, user_key):
                        self._catch_up(working_set, connection, user)
            finally:
                working_set.lock.release()

    def drop(self, user_key: int) -> None:
        with self._lock:
            self._drop(user_key)

    def clear(self) -> None:
        with self._lock:
            for user_key in list(self._loaded):
                self._drop(user_key)

    def _get(self, user: User) -> WorkingSet:
        with self._lock:
            is_loaded = user.key in self._loaded
            metrics.WORKING_SET_LOOKUPS.labels("hit" if is_loaded else "miss").inc()
            if not is_loaded:
                self._loaded[user.key] = self._create(user)
            self._loaded.move_to_end(user.key)
            return self._loaded[user.key]

    def _catch_up(self, working_set: WorkingSet, connection: Connection, user: User) -> None:
        try:
            if not working_set.catch_up(connection, user):
                return
        except BaseException:
            self.drop(user.key)  # it may be half updated
            raise
        with self._lock:
            if self._loaded.get(user.key) is working_set:
                self.nbytes += working_set.nbytes - self._sizes.get(user.key, 0)
                self._sizes[user.key] = working_set.nbytes
            while self._is_over_the_cap():
                self._drop(next(iter(self._loaded)))

    def _is_over_the_cap(self) -> bool:
        """The largest is not counted, or any other user's request would evict a user who fills the cap."""
        return self.nbytes > self._most_bytes and self.nbytes - max(self._sizes.values()) > self._most_bytes

    def _drop(self, user_key: int) -> None:
        self._loaded.pop(user_key, None)
        self.nbytes -= self._sizes.pop(user_key, 0)
