"""The journal in a file of the data folder."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import OperationalError

from harkback_server.child_process import ChildProcess
from harkback_server.errors import UnavailableError
from harkback_server.journal.database import Journal, Owner
from harkback_server.journal.prepared import run_on_sqlite
from harkback_server.journal.vacuum import vacuum
from harkback_server.right_of_way import SharedLock

_PRAGMAS = (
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
            # The driver would begin transactions late and never for reads; we begin them ourselves.
            connect_args={"isolation_level": None, "timeout": 60},
            hide_parameters=True,
            pool_size=16,
            max_overflow=-1,
            pool_use_lifo=True,
        )
        event.listen(engine, "connect", _configure)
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

    def scrub(self) -> None:
        """Writes wait meanwhile; reads go on."""
        with closing(ChildProcess()) as child, self._writer:
            if failure := child.run(vacuum, str(self.path)):
                raise UnavailableError(f"the journal cannot be scrubbed: {failure}")

    def damage(self) -> str:
        with self.read() as connection:
            verdict: str = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
        return "" if verdict == "ok" else verdict

    def _begin_read(self, connection: Connection) -> None:
        run_on_sqlite(connection, "BEGIN")

    @contextmanager
    def _writing(self, owner: Owner) -> Iterator[Connection]:
        with self._writer, self._engine.begin() as connection:
            run_on_sqlite(connection, "BEGIN IMMEDIATE")
            yield connection

    def _cause(self, error: OperationalError) -> str:
        return str(error.orig)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
