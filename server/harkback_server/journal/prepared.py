"""Statements that run for every turn or question."""

import sqlite3
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, cast

import apsw
from sqlalchemy import Connection, Delete, Insert, Select, Update
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler

from harkback_server.journal import sqlite_driver

Statement = Select[*tuple[Any, ...]] | Insert | Update | Delete

ALL_ROWS = 2**31 - 1  # as a limit

_SQLITE = sqlite.dialect(paramstyle="named")


class Prepared:
    """On SQLite it goes straight to the driver, as SQLAlchemy takes five times as long as the query.

    So a boolean comes back as a number, and a column's default in Python is not applied.
    """

    def __init__(self, statement: Statement) -> None:
        self._statement = statement

    def rows(self, connection: Connection, /, **values: object) -> Sequence[Any]:
        if connection.dialect.name != "sqlite":
            return connection.execute(self._statement, values).all()
        compiled, constants = _compile(self._statement, tuple(values))
        sql, parameters = compiled.string, constants | values
        if compiled.post_compile_params:  # an `IN` list
            expanded = compiled.construct_expanded_state(values)
            sql, parameters = expanded.statement, dict(expanded.parameters)
        return run_on_sqlite(connection, sql, parameters)

    def column(self, connection: Connection, /, **values: object) -> list[Any]:
        return [row[0] for row in self.rows(connection, **values)]

    def scalar(self, connection: Connection, /, **values: object) -> Any:
        """None if there is no row."""
        rows = self.rows(connection, **values)
        return rows[0][0] if rows else None

    def write(self, connection: Connection, *each: Mapping[str, object]) -> None:
        """Once for each set of values. All have the same names."""
        if not each:
            return
        if connection.dialect.name != "sqlite":
            connection.execute(self._statement, each)
            return
        compiled, constants = _compile(self._statement, tuple(each[0]))
        for values in each:
            run_on_sqlite(connection, compiled.string, {**constants, **values})


def run_on_sqlite(connection: Connection, sql: str, values: Any = None) -> list[Any]:
    """It fails as SQLAlchemy would."""
    driver = cast(sqlite_driver.Connection, connection.connection.dbapi_connection).apsw
    try:
        return driver.execute(sql, values).fetchall()
    except apsw.Error as error:
        raise DBAPIError.instance(sql, None, sqlite_driver.as_sqlite3(error), sqlite3.Error) from error


@cache
def _compile(statement: Statement, names: tuple[str, ...]) -> tuple[SQLCompiler, dict[str, object]]:
    compiled = statement.compile(dialect=_SQLITE, column_keys=list(names))
    return compiled, {name: value for name, value in compiled.params.items() if value is not None}
