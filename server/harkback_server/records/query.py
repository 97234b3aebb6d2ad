"""Runs one untrusted SQL statement on a user's copy. Runs in a child process.

The copy holds only that user's collections, and is opened read-only. Beyond that, an authorizer allows
nothing but reading those tables, and the sandbox ends what SQLite cannot interrupt.
"""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import apsw

from harkback_server.errors import InvalidInputError, LimitReachedError
from harkback_server.records import mending
from harkback_server.records.collection import Collection, fold
from harkback_server.records.exact_numbers import ExactSums, add_decimal_collation
from harkback_server.records.shape import DATABASE, read_shape
from harkback_server.records.sql_text import show_text

Cell = str | int | float | None

_MOST_BYTES = 3 << 20  # of rows; gRPC clients accept 4 MiB unless told otherwise
_LONGEST_VALUE = 64 << 20
_TABLE_FUNCTIONS = ("json_each", "json_tree", "jsonb_each", "jsonb_tree")
_REFUSED_FUNCTIONS = ("load_extension", "fts3_tokenizer", "sqlite_log")
_TYPES = {int: "INTEGER", float: "REAL", Decimal: "DECIMAL", str: "TEXT", bytes: "TEXT"}


@dataclass(frozen=True, slots=True)
class Query:
    sql: str
    most_rows: int
    seconds: float
    time_zone: str


@dataclass(frozen=True, slots=True)
class Result:
    columns: list[tuple[str, str]]  # name and type
    rows: list[list[Cell]]
    truncated: bool
    notes: list[str]  # reasons to doubt it, for the LLM


@contextmanager
def open_for_reading(folder: Path, collections: Sequence[Collection]) -> Iterator[apsw.Connection]:
    path = str(folder / DATABASE) if collections else ":memory:"
    with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as database:
        add_decimal_collation(database)
        database.execute("PRAGMA temp_store = MEMORY; PRAGMA mmap_size = 68719476736").fetchall()
        yield database


def run_query(folder: Path, collections: Sequence[Collection], query: Query) -> Result:
    os.environ["TZ"] = query.time_zone  # for the 'localtime' modifier
    time.tzset()
    sql = mending.single_select(query.sql)
    with open_for_reading(folder, collections) as database:
        tables = {held.name: _column_names(database, held.name) for held in collections}
        read = _guard(database, tables, query.seconds)
        sums = ExactSums(database)
        with _explained(sql, tables, query.seconds):
            try:
                description, rows, truncated = _fetch(database, sql, query.most_rows)
            except apsw.SQLError as error:
                if not str(error).startswith("no such column"):
                    raise
                sql = mending.name_nested_fields(sql, tables)
                description, rows, truncated = _fetch(database, sql, query.most_rows)

    notes = []
    if sums.skipped is not None:
        notes.append(
            f"warning: the sum met text that is not a plain number, such as {show_text(sums.skipped)}"
        )
    if len(rows) <= 1 and not any(cell for row in rows for cell in row):
        shapes = [read_shape(folder, held.number) for held in collections if held.name in read]
        notes += mending.near_misses(sql, [c for s in shapes for c in s.columns if c.name in read[s.table]])
    rows = [
        [
            _as_number(cell) if declared == "DECIMAL" else sums.restore(cell)
            for cell, (_, declared) in zip(row, description, strict=True)
        ]
        for row in rows
    ]
    columns = [
        (name, declared or _type_of([row[place] for row in rows]))
        for place, (name, declared) in enumerate(description)
    ]
    cells = [[_to_cell(value) for value in row] for row in rows]
    return Result(columns, cells, truncated, notes)


def _column_names(database: apsw.Connection, table: str) -> list[str]:
    return [str(name) for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]


def _guard(database: apsw.Connection, tables: mending.Tables, seconds: float) -> dict[str, set[str]]:
    """Returns the columns read from each table, filled in as the statement is prepared."""
    read: dict[str, set[str]] = {}

    def authorize(action: int, first: str | None, second: str | None, schema: str | None, _: object) -> int:
        allowed = action in (apsw.SQLITE_SELECT, apsw.SQLITE_RECURSIVE)
        if action == apsw.SQLITE_FUNCTION:
            allowed = second not in _REFUSED_FUNCTIONS
        elif action == apsw.SQLITE_READ and first is not None:
            read.setdefault(first, set()).add(second or "")
            # A table that is only counted, a CTE among them, comes as it was spelt and with no column.
            counted = not second and not fold(first).startswith(("sqlite_", "pragma_"))
            allowed = first in tables or first in _TABLE_FUNCTIONS or counted
        return apsw.SQLITE_OK if allowed else apsw.SQLITE_DENY

    database.drop_modules(_TABLE_FUNCTIONS)
    database.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)
    database.config(apsw.SQLITE_DBCONFIG_DQS_DML, 0)  # or a misspelt "column" would be taken as a string
    database.limit(apsw.SQLITE_LIMIT_ATTACHED, 0)
    database.limit(apsw.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
    deadline = time.monotonic() + 0.97 * seconds  # just ahead of the sandbox, which saves this process
    database.set_progress_handler(lambda: time.monotonic() > deadline, 20_000)
    database.authorizer = authorize
    return read


@contextmanager
def _explained(sql: str, tables: mending.Tables, seconds: float) -> Iterator[None]:
    try:
        yield
    except apsw.InterruptError:
        raise LimitReachedError(f"stopped at the limit of {seconds:g} s") from None
    except apsw.NoMemError:
        raise MemoryError from None
    except apsw.TooBigError:
        raise LimitReachedError(f"a value grew past the limit of {_LONGEST_VALUE >> 20} MiB") from None
    except apsw.BindingsError:
        raise InvalidInputError("a query takes no parameters; write each value in it", "sql") from None
    except UnicodeDecodeError:
        raise InvalidInputError("the result has text that is not UTF-8; use hex()", "sql") from None
    except (apsw.SQLError, apsw.AuthError, apsw.MismatchError, apsw.ReadOnlyError) as error:
        raise InvalidInputError(mending.explain(str(error), sql, tables), "sql") from None


def _fetch(
    database: apsw.Connection, sql: str, most_rows: int
) -> tuple[list[tuple[str, str]], list[Sequence[Any]], bool]:
    description: list[tuple[str, str]] = []

    def note_columns(cursor: apsw.Cursor, *_: object) -> bool:
        """A cursor that found no rows can no longer describe them."""
        description.extend(
            (name, (declared or "").partition(" ")[0]) for name, declared in cursor.get_description()
        )
        return True

    rows: list[Sequence[Any]] = []
    size = 0
    with closing(database.cursor()) as cursor:
        cursor.exec_trace = note_columns
        for row in cursor.execute(sql):
            size += sum(map(_size, row))
            if size > _MOST_BYTES and not rows:
                raise LimitReachedError(f"one row is past the limit of {_MOST_BYTES >> 20} MiB")
            if size > _MOST_BYTES or len(rows) == most_rows:
                return description, rows, True
            rows.append(row)
    return description, rows, False


def _size(value: object) -> int:
    if isinstance(value, str):
        return 12 + (len(value) if value.isascii() else len(value.encode()))
    return 12 + 2 * len(value) if isinstance(value, bytes) else 24


def _as_number(cell: Any) -> Any:
    """A DECIMAL column holds its ordinary numbers as text too."""
    for kind in (int, float):
        with suppress(ValueError, TypeError, OverflowError):
            if str(number := kind(cell)) == cell and math.isfinite(number):
                return number
    return cell


def _type_of(values: Sequence[object]) -> str:
    types = {_TYPES[type(value)] for value in values if value is not None}
    if types <= {"INTEGER", "REAL", "DECIMAL"}:
        return next((name for name in ("DECIMAL", "REAL", "INTEGER") if name in types), "NULL")
    return "TEXT" if len(types) == 1 else "ANY"


def _to_cell(value: Any) -> Cell:
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, Decimal):
        digits = f"{value:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    if (isinstance(value, int) and abs(value) > 2**53) or (isinstance(value, float) and math.isinf(value)):
        return str(value)
    cell: Cell = value
    return cell
