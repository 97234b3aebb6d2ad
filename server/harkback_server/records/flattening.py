"""Turns records into columns: `{"location": {"city": ...}}` is `location_city`, and an array is JSON text."""

from decimal import Decimal
from itertools import chain, count, repeat
from types import NoneType
from typing import Any

from harkback_server.records import exact_json
from harkback_server.records.collection import fold
from harkback_server.records.shape import Column, Kind, Shape
from harkback_server.records.sql_text import printable

# Fields past this many go into one JSON column, as when an object is keyed by dates. SQLite allows 2,000.
MOST_FIELDS = 1000
OVERFLOW = "_other_fields"
ROWID = "_rowid_"

_LONGEST_NAME = 200
_KINDS = {bool: Kind.BOOLEAN, float: Kind.REAL, Decimal: Kind.DECIMAL, str: Kind.TEXT, list: Kind.JSON}
_NO_FIELDS: dict[str, Any] = {}

FieldPath = tuple[str, ...]
Cells = list[tuple[Column, list[Any]]]


class Flattener:
    """Works a column at a time, so that the loops over records run in C. Updates the shape as it goes."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._columns = {column.path: column for column in shape.columns}
        self._paths = {path[: end + 1] for path in self._columns for end in range(len(path))}
        self._names = {fold(column.name) for column in shape.columns} | {ROWID, OVERFLOW}

    def flatten(self, records: list[dict[str, Any]]) -> Cells:
        """The cells of each column that has a value in these records."""
        cells: Cells = []
        overflow: list[dict[str, Any]] = [{} for _ in records]
        self._spread(records, (), cells, overflow)
        if any(overflow):
            texts = [exact_json.encode(fields) if fields else None for fields in overflow]
            column = self._column(())
            column.kinds = Kind.JSON
            column.filled += len(texts) - texts.count(None)
            cells.append((column, texts))
        self._shape.rows += len(records)
        return cells

    def _spread(
        self, objects: list[dict[str, Any]], parent: FieldPath, cells: Cells, overflow: list[dict[str, Any]]
    ) -> None:
        left_out = set()
        nested = []
        for name in dict.fromkeys(chain.from_iterable(objects)):
            path = (*parent, name)
            if path not in self._paths and len(self._paths) >= MOST_FIELDS:
                left_out.add(name)
                continue
            self._paths.add(path)
            values: list[Any] = list(map(dict.get, objects, repeat(name)))
            types = set(map(type, values))
            if dict in types:
                inner = values if len(types) == 1 else [v if type(v) is dict else _NO_FIELDS for v in values]
                nested.append((inner, path))
                if types <= {dict, NoneType}:
                    continue
                values = [None if type(value) is dict else value for value in values]
                types = types - {dict} | {NoneType}
            column = self._column(path)
            if types != {NoneType}:
                cells.append((column, _to_cells(column, values, types)))
        # Afterwards, so that a plain field gets its own name and a column before a nested one does.
        for inner, path in nested:
            self._spread(inner, path, cells, overflow)
        if left_out:
            for fields, given in zip(overflow, objects, strict=True):
                fields.update({"_".join((*parent, name)): given[name] for name in given if name in left_out})

    def _column(self, path: FieldPath) -> Column:
        if path not in self._columns:
            name = OVERFLOW
            if path:
                wanted = printable("_".join(path), "_")[:_LONGEST_NAME] or "_"
                choices = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
                name = next(choice for choice in choices if fold(choice) not in self._names)
            self._names.add(fold(name))
            self._columns[path] = Column(name, path)
            self._shape.columns.append(self._columns[path])
        return self._columns[path]


def _to_cells(column: Column, values: list[Any], types: set[type]) -> list[Any]:
    column.filled += len(values) - (values.count(None) if NoneType in types else 0)
    for held in types & _KINDS.keys():
        column.kinds |= _KINDS[held]
    if int in types:
        largest = max(abs(value) for value in values if type(value) is int)
        column.kinds |= (
            Kind.INTEGER if largest <= 2**53 else Kind.LONG_INTEGER if largest < 2**63 else Kind.DECIMAL
        )
    if list in types:
        values = [exact_json.encode(value) if type(value) is list else value for value in values]
    if types - {str, list, NoneType} and column.type == "DECIMAL":
        values = list(map(decimal_text, values))
    if types <= {str, list, NoneType}:
        column.add_texts(values)
    elif types & {str, list}:
        column.add_texts(value for value in values if type(value) is str)
    return values


def decimal_text(cell: object) -> str | None:
    """A DECIMAL column keeps its numbers as text, and compares them by value."""
    return None if cell is None else str(int(cell) if isinstance(cell, bool) else cell)
