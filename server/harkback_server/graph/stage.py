"""The stage that projects links and episodes into Kuzu."""

import logging
import threading
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from harkback_graph.kuzu_store import KuzuStore, Progress, StoreError
from harkback_graph.tables import LinkTables, same_links
from harkback_server import metrics
from harkback_server.concurrency.child_process import ChildDiedError
from harkback_server.errors import UnavailableError
from harkback_server.graph.files import StoreFiles, build_store
from harkback_server.graph.settings import GraphSettings
from harkback_server.graph.updates import read_links, read_updates, users_behind
from harkback_server.indexing.stage import Stage
from harkback_server.indexing.workers import Workers
from harkback_server.journal.database import Journal
from harkback_server.journal.prepared import ALL_ROWS
from harkback_server.journal.users import latest_changes, user_by_key
from harkback_server.logs import describe_failure
from harkback_server.turns import Changes, User

log = logging.getLogger(__name__)

_BATCH = 2000  # turns in a transaction; a smaller store than this is not worth a process to build
_RETRY_SECONDS = 30.0
_JOURNAL_SECONDS_A_TURN = 5e-6  # about what loading from the journal costs beyond loading from Kuzu
_FEWEST_WORTH_A_QUERY = 500  # changes; Kuzu's queries take milliseconds for the smallest user
_FAILURES = (StoreError, MemoryError, OSError, ChildDiedError)


class GraphStage(Stage):
    """The indexer only tells it who has news. It writes on its own clock, for many users at once, and
    Kuzu itself records how far each has got.
    """

    is_shared = False

    def __init__(
        self,
        journal: Journal,
        workers: Workers,
        settings: GraphSettings,
        folder: Path,
        follows: Sequence[Stage],
    ) -> None:
        super().__init__(journal, "graph", follows)
        self._problem = ""  # why the store is not being written, if it is not
        self.tick_seconds = min(settings.write_seconds, 1.0)
        self._workers = workers
        self._settings = settings
        self._files = StoreFiles(folder, settings.buffer_mib)
        self._writing = threading.Lock()  # held through a catch-up or a rebuild
        self._using = threading.Lock()  # held through one use of the store, with `_progress`
        self._store: KuzuStore | None = None
        self._progress: dict[int, Progress] = {}
        self._is_damaged = False
        self._next_write = 0.0
        self._adopt(self._files.open_if_sound())
        self._waiting = set(users_behind(journal, self._progress))
        with journal.read() as connection:
            latest = latest_changes(connection)
        # Holding more than the journal does, it is due for a purge, or is a projection of another journal.
        self._is_damaged |= any(held.seq > latest.get(key, -1) for key, held in self._progress.items())

    def progress(self) -> dict[int, int]:
        return self.follows[-1].progress()

    def advance(self, user: User, changes: Changes) -> None:
        self._waiting.add(user.key)

    def tick(self) -> None:
        if (self._waiting or self._is_damaged) and time.monotonic() >= self._next_write:
            self.settle(())

    def settle(self, user_keys: Collection[int]) -> None:
        self._update(user_keys, afresh=False)

    def purge(self) -> None:
        self.rebuild()  # Kuzu never frees deleted bytes

    def rebuild(self) -> None:
        self._update((), afresh=True)

    def problems(self) -> list[str]:
        return [self._problem] if self._problem else []

    def disagrees(self, user_key: int, up_to: int) -> bool:
        self.settle([user_key])
        with self.journal.read() as connection:
            user = user_by_key(connection, user_key)
            links, _, _ = read_links(connection, user_key, 0, ALL_ROWS)
        stored = self.load(user, wait=True) if user else None
        if stored is None or user is None or stored[0].version != user.version:
            return self._is_damaged  # otherwise the user has changed since, and cannot be compared now
        return not same_links(stored[1], links)

    def close(self) -> None:
        with self._using:
            if self._store:
                self._store.close()
                self._store = None
                if not self._is_damaged:
                    self._files.seal()

    def load(self, user: User, wait: bool = False) -> tuple[Progress, LinkTables] | None:
        """What Kuzu holds of a user. None if the journal would be quicker, or is all there is."""
        if user.seq < _FEWEST_WORTH_A_QUERY and not wait:
            return None
        if not self._using.acquire(timeout=-1 if wait else user.seq * _JOURNAL_SECONDS_A_TURN):
            return None
        try:
            held = self._progress.get(user.key)
            if self._store and not self._is_damaged and held and held.seq <= user.seq:
                return held, self._store.load(user.key, held.newest)
        except StoreError as error:
            if not error.is_out_of_memory:  # which says nothing against the store
                self._note_damage(error)
        finally:
            self._using.release()
        return None

    def _update(self, user_keys: Collection[int], afresh: bool) -> None:
        with self._writing:
            self._waiting.update(user_keys)
            self._next_write = time.monotonic() + self._settings.write_seconds
            try:
                if self._store and not self._is_damaged and not afresh:
                    with suppress(*_FAILURES):
                        self._catch_up()
                if not self._store or self._is_damaged or afresh:
                    self._rebuild()
                    self._catch_up()
            except _FAILURES as error:
                self._next_write = time.monotonic() + _RETRY_SECONDS
                self._problem = (
                    f"the graph store cannot be written ({type(error).__name__}); is the disk full?"
                )
                raise UnavailableError(
                    f"{self._problem} Nothing is lost, and it will be tried again"
                ) from error
            self._problem = ""

    def _catch_up(self) -> None:
        user_keys = list(self._waiting)
        self._waiting.difference_update(user_keys)
        try:
            for updates in read_updates(self.journal, self._progress, user_keys, _BATCH):
                with self._using:
                    assert self._store
                    self._store.write(updates)
                    self._progress.update((update.user_key, update.after) for update in updates)
                    if self._store.checkpoint(self._settings.checkpoint_kib << 10):
                        metrics.GRAPH_CHECKPOINTS.inc()
        except _FAILURES as error:
            self._note_damage(error)
            raise
        except BaseException:
            self._waiting.update(user_keys)
            raise

    def _rebuild(self) -> None:
        """The old store serves until the new one is ready."""
        self._files.discard_next()
        if sum(users_behind(self.journal, {}).values()) > _BATCH:
            self._workers.run_apart(build_store, self.journal, self._files.next, self._settings.buffer_mib)
        with self._using:
            old, self._store = self._store, None
            if old:
                with suppress(StoreError):
                    old.close(keep=False)
            self._files.replace_live()
            self._adopt(self._files.open())
        self._waiting.update(users_behind(self.journal, self._progress))

    def _adopt(self, store: KuzuStore | None) -> None:
        self._store, self._progress, self._is_damaged = store, {}, False
        try:
            self._progress = store.progress() if store else {}
        except StoreError as error:
            self._note_damage(error)

    def _note_damage(self, error: BaseException) -> None:
        self._is_damaged = True
        log.warning("the graph store failed, and will be built again", extra=describe_failure(error))
