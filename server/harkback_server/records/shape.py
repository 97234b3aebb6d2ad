"""What is known of a collection's table: its columns, their types and their values."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Flag, auto
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from harkback_server.records import plaid

DATABASE = "tables.sqlite"
DATE = re.compile(r"\d{4}-\d\d-\d\d(?:$|[T ]\d)")

_MOST_VALUES = 20_000  # counted for one column
_LONGEST_VALUE = 800
_MANY = 1000
_CODE = re.compile(r"\S{20,}$|[\d\W]+$|\d{4}-\d\d-\d\d|https?://")
_CONSTANT = re.compile(r"[A-Z_]+$")


class Kind(Flag):
    BOOLEAN = auto()
    INTEGER = auto()
    LONG_INTEGER = auto()  # fits 64 bits, but not a double
    REAL = auto()
    DECIMAL = auto()  # fits neither
    TEXT = auto()
    JSON = auto()


_NUMBERS = Kind.INTEGER | Kind.LONG_INTEGER | Kind.REAL


def is_code(value: str) -> bool:
    """An id, a date or a link, rather than something that a person would call by name."""
    return bool(_CODE.match(value)) and not _CONSTANT.match(value)


class Column(msgspec.Struct):
    name: str
    path: tuple[str, ...]
    kinds: Kind = Kind(0)  # every kind that it has held
    filled: int = 0  # rows that are not null
    values: dict[str, int] = {}  # texts and their counts; never one that is no longer held
    complete: bool = True  # whether `values` lists every text
    counting: bool = True

    @property
    def type(self) -> str:
        kinds = self.kinds
        if Kind.DECIMAL in kinds or (Kind.LONG_INTEGER | Kind.REAL) in kinds:
            return "DECIMAL"
        if not kinds:
            return "NULL"
        if kinds in _NUMBERS:
            return "REAL" if Kind.REAL in kinds else "INTEGER"
        return {Kind.TEXT: "TEXT", Kind.JSON: "JSON", Kind.BOOLEAN: "BOOLEAN"}.get(kinds, "ANY")

    def common(self, count: int | None = None) -> list[str]:
        return [value for value, _ in Counter(self.values).most_common(count)]

    def add_texts(self, texts: Iterable[str | None]) -> None:
        if self.counting:
            values: Counter[Any] = self.values if isinstance(self.values, Counter) else Counter(self.values)
            self.values = values
            values.update(texts)
            values.pop(None, None)
            if len(values) > _MANY and self.type == "TEXT" and all(map(is_code, islice(values, 20))):
                self.values, self.complete, self.counting = {}, False, False
            elif len(values) > 2 * _MOST_VALUES:
                self.trim()

    def trim(self) -> None:
        """Lets go of the values that are too long or too rare to be worth keeping."""
        if len(self.values) > _MOST_VALUES or max(map(len, self.values), default=0) > _LONGEST_VALUE:
            short = Counter(
                {text: count for text, count in self.values.items() if len(text) <= _LONGEST_VALUE}
            )
            self.values, self.complete = dict(short.most_common(_MOST_VALUES)), False

    def remove(self, cell: object) -> None:
        self.filled -= cell is not None
        if isinstance(cell, str) and cell in self.values:
            self.values[cell] -= 1
            if not self.values[cell]:
                del self.values[cell]


class Shape(msgspec.Struct):
    table: str
    is_plaid: bool = False
    columns: list[Column] = []
    rows: int = 0
    last_block: int = -1
    indexed_at: int = 0  # how many rows it had when its indexes were chosen

    def by_importance(self) -> list[Column]:
        """Columns with values, those that a question is likeliest to need first."""
        main = plaid.MAIN_COLUMNS if self.is_plaid else ()
        return sorted(
            (column for column in self.columns if column.filled),
            key=lambda column: (
                main.index(column.name) if column.name in main else len(main),
                column.filled < self.rows / 10,
                len(column.path),
            ),
        )


def read_shape(folder: Path, number: int) -> Shape:
    return msgspec.msgpack.decode((folder / f"{number}.shape").read_bytes(), type=Shape)


def write_shape(folder: Path, number: int, shape: Shape) -> None:
    for column in shape.columns:
        column.trim()
    # Swapped in whole, as it is read without a lock.
    (folder / "next.shape").write_bytes(msgspec.msgpack.encode(shape))
    (folder / "next.shape").replace(folder / f"{number}.shape")
