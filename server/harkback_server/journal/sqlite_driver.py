"""apsw, in the shape that SQLAlchemy expects of Python's `sqlite3`.

Python's own SQLite is the system's. In older ones, a row that moves to another page can leave a copy
behind, which `secure_delete` misses and only a VACUUM of the whole file removes.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import apsw

MODULE = SimpleNamespace(
    **vars(sqlite3) | {"sqlite_version_info": tuple(map(int, apsw.sqlite_lib_version().split(".")))}
)

_KINDS: dict[type[apsw.Error], type[sqlite3.Error]] = {
    apsw.ConstraintError: sqlite3.IntegrityError,
    apsw.CorruptError: sqlite3.DatabaseError,
    apsw.NotADBError: sqlite3.DatabaseError,
    apsw.TooBigError: sqlite3.DataError,
    apsw.BindingsError: sqlite3.ProgrammingError,
}


def as_sqlite3(error: apsw.Error) -> sqlite3.Error:
    return _KINDS.get(type(error), sqlite3.OperationalError)(str(error))


@contextmanager
def _failing_as_sqlite3() -> Iterator[None]:
    try:
        yield
    except apsw.Error as error:
        raise as_sqlite3(error) from error


class Connection:
    def __init__(self, path: Path, setup: Iterable[str]) -> None:
        with _failing_as_sqlite3():
            self.apsw = apsw.Connection(str(path), statementcachesize=256)
            for statement in setup:
                self.apsw.execute(statement).fetchall()

    def cursor(self) -> "Cursor":
        return Cursor(self.apsw)

    def commit(self) -> None:
        self._end("COMMIT")

    def rollback(self) -> None:
        self._end("ROLLBACK")

    def create_function(self, *_arguments: object, **_options: object) -> None:
        """SQLAlchemy offers REGEXP and FLOOR, which the journal does not use."""

    def close(self) -> None:
        self.apsw.close()

    def _end(self, statement: str) -> None:
        try:
            if self.apsw.in_transaction:
                self.apsw.execute(statement)
        except apsw.Error as error:
            raise as_sqlite3(error) from error


class Cursor:
    def __init__(self, connection: apsw.Connection) -> None:
        self._cursor = connection.cursor()
        self.description: object = None
        self.rowcount = self.lastrowid = -1

    def execute(self, sql: str, values: Any = ()) -> None:
        self._cursor.exec_trace = self._describe  # once it has run, a query that found nothing has no columns
        with _failing_as_sqlite3():
            self._cursor.execute(sql, values)
        self.rowcount = self._cursor.connection.changes()
        self.lastrowid = self._cursor.connection.last_insert_rowid()

    def executemany(self, sql: str, each: Iterable[Any]) -> None:
        with _failing_as_sqlite3():
            self._cursor.executemany(sql, each)

    def fetchone(self) -> Any:
        return next(iter(self.fetchmany(1)), None)

    def fetchmany(self, size: int) -> list[Any]:
        with _failing_as_sqlite3():
            return list(islice(self._cursor, size))

    def fetchall(self) -> list[Any]:
        with _failing_as_sqlite3():
            return self._cursor.fetchall()

    def close(self) -> None:
        self._cursor.close(force=True)

    def _describe(self, cursor: apsw.Cursor, _sql: str, _values: object) -> bool:
        self.description, cursor.exec_trace = cursor.description or None, None
        return True
