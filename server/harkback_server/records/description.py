"""Describes a user's tables to an LLM, at several levels of detail. Runs in a child process."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import apsw

from harkback_server.records import exact_json, plaid
from harkback_server.records.collection import Collection
from harkback_server.records.flattening import ROWID
from harkback_server.records.query import open_for_reading
from harkback_server.records.shape import DATE, Column, Kind, Shape, is_code, read_shape
from harkback_server.records.sql_text import printable, quote, show_name, show_number, show_text

_MOST_DETAILED = 60  # columns of a table
_MOST_LISTED = 24  # values of a column
_NUMBER_AS_TEXT = re.compile(r"-?(?:0|[1-9]\d{0,11})(\.\d+)?")
_OTHER_DATE = re.compile(r"\d{1,4}[/.-]\d\d?[/.-]\d{2,4}\b|\d\d? \w{3,9} \d{4}|\w{3,9} \d\d?, \d{4}")
_ADVICE = {
    "JSON": "Read JSON with json_each(column).",
    "DECIMAL": "Quote a long number to compare it with a DECIMAL.",
    "INTEGER": "INTEGER / INTEGER drops the fraction.",
}


@dataclass(frozen=True, slots=True)
class _Detail:
    """How much of each table to show."""

    described: int  # columns with a line of their own
    values: int  # common values a column
    listed: int  # leading columns that list all their values, if those are few
    named: int  # further columns, by name alone
    notes: int = 100_000  # characters


_DETAILS = [
    _Detail(_MOST_DETAILED, values=10, listed=_MOST_DETAILED, named=2000),
    _Detail(30, values=6, listed=30, named=100),
    _Detail(20, values=5, listed=20, named=60),
    _Detail(14, values=4, listed=14, named=40),
    _Detail(14, values=3, listed=6, named=40),
    _Detail(14, values=2, listed=6, named=20),
    _Detail(11, values=2, listed=6, named=12),
    _Detail(8, values=2, listed=4, named=12),
    _Detail(5, values=2, listed=4, named=12),
    _Detail(3, values=2, listed=0, named=12),
    _Detail(0, values=0, listed=0, named=12, notes=400),
    _Detail(0, values=0, listed=0, named=5, notes=200),
    _Detail(0, values=0, listed=0, named=0, notes=0),
]


@dataclass(frozen=True, slots=True)
class _Table:
    collection: Collection
    shape: Shape
    ranked: list[Column]
    examples: dict[str, Any]  # a value of each ranked column
    ranges: dict[str, tuple[Any, Any]]
    sample: dict[str, Any]


def describe(folder: Path, collections: Sequence[Collection], today: str) -> list[str]:
    """The fullest description first, the barest last."""
    with open_for_reading(folder, collections) as database:
        tables = [_survey(database, held, read_shape(folder, held.number)) for held in collections]
    tables.sort(key=lambda table: table.collection.name)  # not in the order that the copy was loaded
    types = {column.type for table in tables for column in table.ranked}
    advice = [text for name, text in _ADVICE.items() if name in types]
    opening = (
        f"SQLite, one SELECT. Today is {today}. SUM is exact; ROUND other arithmetic. Dates are ISO text: "
        f"group by strftime('%Y-%m', column). = minds case, LIKE does not. {' '.join(advice)}"
    ).strip()
    accounts = {plaid.accounts_collection(held.name) for held in collections if held.is_plaid}
    return [
        "\n\n".join([opening, *(_write(table, detail, table.shape.table in accounts) for table in tables)])
        for detail in _DETAILS
    ]


def _survey(database: apsw.Connection, collection: Collection, shape: Shape) -> _Table:
    table = quote(shape.table)
    ranked = shape.by_importance()
    # A long text makes a poor example, and a hundred of them may not fit in memory.
    cut = (f"iif(length({name}) > 2000, NULL, {name})" for name in (quote(c.name) for c in shape.columns))
    newest = database.execute(
        f"SELECT {', '.join([*cut, '1'])} FROM {table} ORDER BY {ROWID} DESC LIMIT 100"
    ).fetchall()
    rows = [dict(zip((column.name for column in shape.columns), row, strict=False)) for row in newest]
    examples = {
        column.name: next((row[column.name] for row in rows if row[column.name] is not None), None)
        or next(iter(column.values), "")
        for column in ranked
    }
    ranged = [
        column.name
        for column in ranked[: len(plaid.MAIN_COLUMNS) if shape.is_plaid else _MOST_DETAILED]
        if column.type in ("INTEGER", "REAL", "DECIMAL")
        or (column.type == "TEXT" and DATE.match(str(examples[column.name])))
    ]
    ends = ", ".join(["1", *(f"min({quote(name)}), max({quote(name)})" for name in ranged)])
    found = database.execute(f"SELECT {ends} FROM {table}").fetchall()[0] if ranged else (1,)
    ranges = dict(zip(ranged, zip(found[1::2], found[2::2], strict=True), strict=True))
    sample = min(rows, key=lambda row: list(row.values()).count(None), default={})
    return _Table(collection, shape, ranked, examples, ranges, sample)


def _write(table: _Table, detail: _Detail, is_accounts: bool) -> str:
    collection, shape = table.collection, table.shape
    key = f", key {show_name(collection.key_field)}" if collection.key_field else ""
    lines = [f"Table {show_name(collection.name)}: {shape.rows} row{'s' * (shape.rows != 1)}{key}"]
    if collection.is_plaid:
        lines.append(plaid.NOTES)
    if collection.notes and detail.notes:
        cut = "…" * (len(collection.notes) > detail.notes)
        lines.append(f"Notes: {printable(collection.notes[: detail.notes])}{cut}")

    if is_accounts and detail is not _DETAILS[0]:
        detail = replace(detail, named=min(detail.named, 3))
    described = table.ranked[: detail.described]
    if shape.is_plaid or is_accounts:
        main = plaid.ACCOUNT_COLUMNS if is_accounts else plaid.MAIN_COLUMNS
        described = [column for column in table.ranked if column.name in main][
            : detail.described
        ] or described
    for place, column in enumerate(described):
        listed = _MOST_LISTED if place < detail.listed else 2 * detail.values
        lines.append(_write_column(table, column, detail.values, listed))
    rest = [column for column in table.ranked if column not in described]
    rest.sort(key=lambda column: len(example := str(table.examples[column.name])) > 20 and is_code(example))
    empty = [column for column in shape.columns if not column.filled]
    names = [show_name(c.name) + ("" if c.type == "TEXT" else f" {c.type}") for c in rest[: detail.named]]
    if names:
        lines.append(f"{'Also' if described else 'Columns'} (TEXT unless marked): {', '.join(names)}")
    if shown_empty := empty[: max(detail.named - len(rest), 0)]:
        lines.append(f"Always null: {', '.join(show_name(column.name) for column in shown_empty)}")
    if hidden := len(rest) + len(empty) - len(names) - len(shown_empty):
        lines.append(f"{hidden} more columns; SELECT * shows them")
    if described and not is_accounts:
        shown = [column.name for column in described if column.type != "JSON"][: detail.values + 3]
        lines.append(
            "Sample: " + ", ".join(f"{show_name(name)}={_show(table.sample[name])}" for name in shown)
        )
    return "\n".join(lines)


def _write_column(table: _Table, column: Column, count: int, listed: int) -> str:
    line = f"{show_name(column.name)} {column.type}"
    if column.name in table.ranges:
        low, high = table.ranges[column.name]
        line += f" {_show(low)} to {_show(high)}"
    elif column.type == "BOOLEAN":
        line += " 0/1"
    elif column.type == "JSON":
        line += f" {_write_array(column, table.examples[column.name], count)}"
    else:
        if column.type == "ANY":
            line += f" (mixes {'/'.join(str(kind.name).lower() for kind in Kind if kind in column.kinds)})"
        line += f" {_write_texts(column, table.examples[column.name], count, listed)}"
    if missing := table.shape.rows - column.filled:
        line += f"; {min(max(round(100 * missing / table.shape.rows), 1), 99)}% null"
    return line


def _write_texts(column: Column, example: object, count: int, listed: int) -> str:
    common = column.common(listed + 1)
    if not common or (len(common[0]) >= 20 and all(map(is_code, common))):
        return f"like {show_text(str(example), 12)}"
    numbers = [_NUMBER_AS_TEXT.fullmatch(value) for value in common]
    warning = " (CAST to compare or sort)" if all(numbers) and any(n and n[1] for n in numbers) else ""
    if all(_OTHER_DATE.match(value) and not DATE.match(value) for value in common):
        warning = " (not ISO, so it neither sorts nor suits date functions)"
    if (
        column.complete
        and column.type == "TEXT"
        and len(common) <= listed
        and len("".join(common)) < 30 * listed
    ):
        return f"one of {', '.join(map(show_text, common))}{warning}"
    distinct = f"{len(column.values)} values, " if column.complete and column.type == "TEXT" else ""
    shown = common[: count if column.values[common[0]] > 1 else 2]
    return f"{distinct}like {', '.join(map(show_text, shown))}{warning}"


def _write_array(column: Column, example: str, count: int) -> str:
    arrays = [exact_json.decode(text) for text in column.common(50) or [example or "[]"]]
    items = [item for array in arrays for item in (array if isinstance(array, list) else [array])]
    if fields := dict.fromkeys(name for item in items if isinstance(item, dict) for name in item):
        names = printable(", ".join(name[:40] for name in list(fields)[: 4 * count]))
        return f"{'array of' if column.path else 'object'} {{{names}}}"
    shown = Counter(
        _show(item if isinstance(item, str | int | float) else exact_json.encode(item)) for item in items
    )
    return (
        f"array, items like {', '.join(item for item, _ in shown.most_common(count))}" if shown else "array"
    )


def _show(value: object) -> str:
    if isinstance(value, int | float):
        return show_number(value)
    return "NULL" if value is None else show_text(str(value), 40)
