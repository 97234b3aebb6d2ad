"""The journal in a file of the data folder."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from sqlalchemy import URL, Connection, create_engine
from sqlalchemy.exc import OperationalError

from harkback_server.concurrency.right_of_way import SharedLock, give_way
from harkback_server.errors import UnavailableError
from harkback_server.journal import sqlite_driver
from harkback_server.journal.database import Journal, Owner
from harkback_server.journal.prepared import run_on_sqlite

_BUSY_MILLISECONDS = 60_000
_PAGES_FREED_AT_ONCE = 512
_PATIENCE_SECONDS = 120.0  # with a read that is older than a deletion
_PRAGMAS = (
    f"busy_timeout = {_BUSY_MILLISECONDS}",
    "journal_mode = WAL",
    "synchronous = FULL",  # a commit is on the disk before it is acknowledged
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",  # users' words stay out of the system's temporary folder
    "journal_size_limit = 67108864",
)


class SqliteJournal(Journal):
    is_shared = False

    def __init__(self, path: Path) -> None:
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            module=sqlite_driver.MODULE,
            creator=partial(_connect, path),
            hide_parameters=True,
            pool_size=16,
            max_overflow=-1,
            pool_use_lifo=True,
        )
        super().__init__(engine)
        self.path = path
        self._writer = SharedLock()  # SQLite's own wait for its lock polls; this hands over at once
        self._claims: WeakValueDictionary[tuple[int, str], threading.Lock] = WeakValueDictionary()
        self._claiming = threading.Lock()

    def __reduce__(self) -> tuple[type["SqliteJournal"], tuple[Path]]:
        return SqliteJournal, (self.path,)

    def claim(self, user_key: int, work: str) -> AbstractContextManager[object]:
        with self._claiming:
            return self._claims.setdefault((user_key, work), threading.Lock())

    def scrub(self, wanted: Callable[[], bool] = lambda: True) -> None:
        """Deleted rows are zeroed as they go, and only the log still holds them. Writes go on meanwhile."""
        while wanted() and self._give_back_some_pages():
            give_way()
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._empty_the_log():
            if time.monotonic() > deadline or not wanted():
                raise UnavailableError("the journal cannot be scrubbed: a long read is holding its log")
            time.sleep(0.2)

    def damage(self) -> str:
        with self.read() as connection:
            verdict: str = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
        return "" if verdict == "ok" else verdict

    def _give_back_some_pages(self) -> bool:
        with self.write() as connection:
            [(before,)] = run_on_sqlite(connection, "PRAGMA freelist_count")
            run_on_sqlite(connection, f"PRAGMA incremental_vacuum({_PAGES_FREED_AT_ONCE})")
            [(left,)] = run_on_sqlite(connection, "PRAGMA freelist_count")
        return bool(0 < left < before)

    def _empty_the_log(self) -> bool:
        try:
            with self._engine.connect() as connection:
                connection.detach()  # its wait is changed
                run_on_sqlite(connection, "PRAGMA busy_timeout = 20")
                run_on_sqlite(connection, "PRAGMA wal_checkpoint(PASSIVE)")  # the bulk, which stops nobody
                with self._writer:
                    [(busy, *_)] = run_on_sqlite(connection, "PRAGMA wal_checkpoint(TRUNCATE)")
        except OperationalError as error:
            raise UnavailableError(f"the journal cannot be scrubbed: {self._cause(error)}") from error
        return not busy

    def _begin_read(self, connection: Connection) -> None:
        run_on_sqlite(connection, "BEGIN")

    @contextmanager
    def _writing(self, owner: Owner) -> Iterator[Connection]:
        with self._writer, self._engine.begin() as connection:
            run_on_sqlite(connection, "BEGIN IMMEDIATE")
            yield connection

    def _cause(self, error: OperationalError) -> str:
        return str(error.orig)


def _connect(path: Path) -> sqlite_driver.Connection:
    # It has to come before anything else is written, and on a later connection it would wait for writers.
    first = ["auto_vacuum = INCREMENTAL"] if not (path.exists() and path.stat().st_size) else []
    return sqlite_driver.Connection(path, (f"PRAGMA {pragma}" for pragma in (*first, *_PRAGMAS)))
