"""Indexes for the usual question: filter or group by a label or a month, and add up a number.

Each index starts with one label and also holds the other labels, the date and the numbers. A query then
reads a fifth of the bytes and needs no sort. Runs in a child process.
"""

from contextlib import suppress
from pathlib import Path

import apsw

from harkback_server.records import plaid
from harkback_server.records.loading import drop_indexes, open_for_writing
from harkback_server.records.shape import DATE, Column, Shape, read_shape, write_shape
from harkback_server.records.sql_text import quote

FEWEST_ROWS = 10_000  # a smaller table is scanned in a few milliseconds
_LEADING_LABELS = 5
_LABELS = 7
_NUMBERS = 4
_LONGEST_LABEL = 64


def add_indexes(folder: Path, number: int) -> None:
    """Chooses again whenever the table has grown tenfold."""
    shape = read_shape(folder, number)
    if shape.rows < max(FEWEST_ROWS, 10 * shape.indexed_at):
        return
    with open_for_writing(folder) as database, database:
        drop_indexes(database, shape)
        for place, terms in enumerate(_choose(database, shape)):
            # No collection's name has a control character, so these cannot clash with one.
            name = quote(f"\t{number}.{place}")
            with suppress(apsw.SQLError):  # a date of 'now' has no fixed month
                database.execute(f"CREATE INDEX {name} ON {quote(shape.table)} ({', '.join(terms)})")
    shape.indexed_at = shape.rows
    write_shape(folder, number, shape)


def _choose(database: apsw.Connection, shape: Shape) -> list[list[str]]:
    columns = [c for c in shape.by_importance() if not shape.is_plaid or c.name in plaid.MAIN_COLUMNS]
    dates = [quote(column.name) for column in columns if _holds_dates(database, shape, column)][:1]
    labels = [c for c in columns if quote(c.name) not in dates and _is_label(c, shape)][:_LABELS]
    numbers = [column for column in columns if column.type in ("REAL", "INTEGER", "BOOLEAN")]
    numbers.sort(key=lambda column: column.type != "REAL")
    held = dates + [quote(column.name) for column in numbers[:_NUMBERS] + labels]
    leading = [quote(column.name) for column in labels if len(column.values) > 1][:_LEADING_LABELS]
    leading += [f"strftime('%Y-%m', {date})" for date in dates]
    indexes = [list(dict.fromkeys([first, *held])) for first in leading]
    # The other usual way to write a month gets a slimmer one, which is quicker to build.
    return indexes + [[f"substr({date}, 1, 7)", *held[: 1 + min(len(numbers), _NUMBERS)]] for date in dates]


def _is_label(column: Column, shape: Shape) -> bool:
    return (
        column.type == "TEXT"
        and column.complete
        and len(column.values) < shape.rows / 20
        and max(map(len, column.values)) <= _LONGEST_LABEL
    )


def _holds_dates(database: apsw.Connection, shape: Shape, column: Column) -> bool:
    name = quote(column.name)
    first = database.execute(f"SELECT {name} FROM {quote(shape.table)} WHERE {name} NOTNULL LIMIT 1").get
    return column.type == "TEXT" and bool(DATE.match(first))
