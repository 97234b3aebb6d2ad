"""Connections and transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Table, create_engine, event
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import OperationalError
from sqlalchemy.sql.dml import Insert

from harkback_server.errors import UnavailableError

_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # a commit is on the disk before it is acknowledged
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",  # users' words stay out of the system's temporary folder
    "journal_size_limit = 67108864",
)


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            # The driver would begin transactions late and never for reads; we begin them ourselves.
            connect_args={"isolation_level": None, "timeout": 60},
            hide_parameters=True,
            pool_size=16,
            max_overflow=-1,
            pool_use_lifo=True,
        )
        event.listen(self._engine, "connect", _configure)
        # SQLite's own wait for the write lock polls; this one hands over at once.
        self._writing = threading.Lock()
        self.fault = ""  # why the latest write failed, until one succeeds

    def __reduce__(self) -> tuple[type["Journal"], tuple[Path]]:
        """A child process gets connections of its own."""
        return Journal, (self.path,)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, whatever is written meanwhile."""
        with self._engine.connect() as connection:
            _driver(connection).execute("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and durable on return. Writers take turns, so keep it short and never nest it."""
        try:
            with self._writing, self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        except OperationalError as error:
            self.fault = f"the journal cannot be written: {error.orig}"
            raise UnavailableError(self.fault) from error
        self.fault = ""

    def scrub(self) -> None:
        """Empties the write-ahead log, which holds old versions of pages."""
        with self._writing, self._engine.connect() as connection:
            busy, *_ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
        if busy:
            raise UnavailableError("a long read is holding the journal's log")

    def close(self) -> None:
        self._engine.dispose()


def upsert(table: Table) -> Insert:
    """An insert that replaces the other columns of the row with the same primary key."""
    statement = sqlite.insert(table)
    return statement.on_conflict_do_update(
        index_elements=list(table.primary_key),
        set_={column.name: statement.excluded[column.name] for column in table.c if not column.primary_key},
    )


def _driver(connection: Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
