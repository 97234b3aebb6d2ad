"""Keeps a Qdrant index in step with the vectors in the journal."""

import logging
import threading
import time
import uuid
from collections.abc import Collection, Mapping

import numpy as np

from harkback_server.concurrency.child_process import ChildDiedError
from harkback_server.concurrency.right_of_way import give_way
from harkback_server.errors import DiskFullError, UnavailableError
from harkback_server.indexing.indexer import Indexer
from harkback_server.indexing.stage import Stage
from harkback_server.indexing.workers import Workers
from harkback_server.journal.database import Journal
from harkback_server.journal.progress import drop_progress, record_progress, stage_progress
from harkback_server.journal.state import read_state, write_state
from harkback_server.journal.turns import windows
from harkback_server.logs import describe_failure
from harkback_server.turns import Changes, User
from harkback_server.vectors.building import TURNS_AT_ONCE, build_index, kept_vectors
from harkback_server.vectors.embedded import EmbeddedStore
from harkback_server.vectors.index import VectorIndex, Vectors, VectorStore

log = logging.getLogger(__name__)

_SAVE_EVERY_SECONDS = 10.0
# The embedded engine scans new points one by one; past this many for one user, a rebuild pays.
_MOST_UNLINKED_CHANGES = 20_000


class VectorStage(Stage):
    """The journal names the index in use, and records how far it had got when it was last saved."""

    batch_size = 64

    def __init__(
        self,
        journal: Journal,
        workers: Workers,
        indexer: Indexer,
        store: VectorStore,
        node: str,
        analysis: Stage,
        width: int,
    ) -> None:
        """`node` is empty when all nodes share the store."""
        super().__init__(journal, "vectors", follows=[analysis])
        self.is_shared = not node
        self.acts_on_removals = not store.needs_rebuilding
        self._state = f"vectors:{node}:{analysis.name}"
        self._workers, self._indexer, self._store = workers, indexer, store
        self._model, self._width = analysis.name, width
        self._index: VectorIndex | None = None  # None while the store is failing
        self._index_name = ""
        self._unsaved: dict[int, int] = {}
        self._linked: dict[int, int] = {}  # how far the search graphs reach
        self._needs_graphs = self._is_retired = False
        self._saved_at = time.monotonic()
        self._saving = threading.RLock()
        self.rebuilding = threading.RLock()
        try:
            self._open()
        except UnavailableError as error:
            log.warning(error.message)

    def wait_until_open(self, seconds: float) -> None:
        self.nearest(0, np.ones(self._width, np.float32), 1, seconds)

    def nearest(self, user_key: int, vector: Vectors, count: int, patience: float) -> list[int] | None:
        """None if Qdrant cannot answer now."""
        index = self._index
        try:
            return index.nearest(user_key, vector, count, patience) if index else None
        except Exception as error:
            self._give_up(index, error)
            return None

    def advance(self, user: User, changes: Changes) -> None:
        index = self._working_index()
        with self.journal.read() as connection:
            vectors = kept_vectors(
                connection, user.key, self._model, self._width, changes.after, changes.up_to
            )
        give_way()
        try:
            index.add(user.key, vectors)
            index.remove(user.key, changes.removed)
        except DiskFullError:
            raise
        except Exception as error:
            self._give_up(index, error)
            raise
        self._unsaved[user.key] = changes.up_to
        if changes.up_to - self._linked.get(user.key, 0) > _MOST_UNLINKED_CHANGES:
            self._needs_graphs = self._store.needs_rebuilding

    def tick(self) -> None:
        if (index := self._index) and index.has_died:
            self._give_up(index, ChildDiedError())
        if self._index is None:
            with self.rebuilding, self._indexer.paused(self), self._saving:
                self._open()
        elif self._needs_graphs and not self._indexer.backlog(self) > _MOST_UNLINKED_CHANGES // 10:
            self._build_graphs()
        elif time.monotonic() - self._saved_at > _SAVE_EVERY_SECONDS:
            self._save()

    def settle(self, user_keys: Collection[int]) -> None:
        self._build_graphs()

    def drop_user(self, user_key: int) -> None:
        if not self._store.needs_rebuilding:  # or else the purge takes the points
            self._working_index().drop_user(user_key)

    def purge(self) -> None:
        if self._store.needs_rebuilding:
            self.rebuild()

    def problems(self) -> list[str]:
        return [] if self._index else ["Qdrant is failing, so Recall scans its own copy of the vectors"]

    def disagrees(self, user_key: int, up_to: int) -> bool:
        kept = 0
        for window in windows(0, up_to, TURNS_AT_ONCE):
            with self.journal.read() as connection:
                some = kept_vectors(connection, user_key, self._model, self._width, *window)
            kept += sum(map(len, some.values()))
            give_way()
        index = self._working_index()
        return not _answers(index) or index.count(user_key) != kept

    def rebuild(self) -> None:
        """Builds a new index and swaps it in. A server's index starts empty, and the indexer fills it."""
        with self.rebuilding:
            if self._is_retired:
                return
            name = _new_name()
            try:
                reached: dict[int, int] = {}
                if isinstance(self._store, EmbeddedStore):
                    self._needs_graphs = False
                    job = (self.journal, self._store.folder / name, self._model, self._width)
                    reached = self._workers.run_apart(build_index, *job)
                    index: VectorIndex | None = self._store.open(name)
                else:
                    index = self._store.create(name, self._width)
                if index is None or not _answers(index):
                    raise UnavailableError("the new vector index cannot be opened")
                with self._indexer.paused(self), self._saving:
                    self._adopt(index, name, reached)
            finally:
                if self._index_name != name:
                    self._store.destroy(name)

    def retire(self) -> None:
        """Removes the index for good, once another model has taken over."""
        with self.rebuilding, self._saving:
            index, self._index, self._is_retired = self._index, None, True
            self._discard(index, self._index_name)

    def close(self) -> None:
        if index := self._index:
            try:
                self._save()
            finally:
                self._index = None
                index.close()

    def _open(self) -> None:
        if self._is_retired:
            return
        with self.journal.claim(0, self._state):
            self._open_or_create()

    def _open_or_create(self) -> None:
        with self.journal.read() as connection:
            name = self._index_name = read_state(connection, self._state) or ""
            self._linked = stage_progress(connection, f"linked:{name}")
        self._unsaved = {}
        self.name = f"vectors:{name}"
        self._index = self._store.open(name) if name else None
        if self._index is None:
            name = _new_name()
            self._adopt(self._store.create(name, self._width), name, {})

    def _adopt(self, index: VectorIndex, name: str, reached: Mapping[int, int]) -> None:
        with self.journal.write() as connection:
            write_state(connection, self._state, name)
            for user_key, seq in reached.items():
                for stage in (f"vectors:{name}", f"linked:{name}"):
                    record_progress(connection, user_key, stage, seq)
        old = self._index, self._index_name
        self._index, self._index_name, self.name = index, name, f"vectors:{name}"
        self._unsaved, self._linked, self._needs_graphs = {}, dict(reached), False
        self._discard(*old)

    def _discard(self, index: VectorIndex | None, name: str) -> None:
        if index:
            index.close()
        if name:
            self._store.destroy(name)
            with self.journal.write() as connection:
                drop_progress(connection, [f"vectors:{name}", f"linked:{name}"])

    def _build_graphs(self) -> None:
        with self.rebuilding:
            if self._needs_graphs:
                self.rebuild()

    def _save(self) -> None:
        with self._saving:
            self._saved_at = time.monotonic()
            reached = dict(self._unsaved)
            if reached and (index := self._index):
                try:
                    index.save()
                except ChildDiedError as error:
                    self._give_up(index, error)
                    return
                with self.journal.write(min(reached)) as connection:  # users are locked in rising order
                    for user_key, seq in sorted(reached.items()):
                        record_progress(connection, user_key, self.name, seq)
                for user_key, seq in reached.items():
                    if (newer := self._unsaved.pop(user_key)) != seq:
                        self._unsaved.setdefault(user_key, newer)

    def _working_index(self) -> VectorIndex:
        if self._index is None:
            raise UnavailableError("Qdrant is failing")
        return self._index

    def _give_up(self, index: VectorIndex | None, error: BaseException) -> None:
        """The next tick opens the index again, or starts a new one."""
        if index is not None and index is self._index:
            self._index = None
            log.error("Qdrant failed", extra=describe_failure(error))
            index.close()

    @property
    def index_name(self) -> str:
        return self._index_name


def _answers(index: VectorIndex) -> bool:
    try:
        index.count(0)
    except ChildDiedError:
        return False
    return True


def _new_name() -> str:
    return f"harkback-{uuid.uuid4().hex[:12]}"
