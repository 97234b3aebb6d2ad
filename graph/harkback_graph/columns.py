"""Growing numpy tables with indexes, whose reads and writes cost what they touch."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, DTypeLike, NDArray

Integers = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Value = TypeVar("Value", bound=Hashable)

# New rows are sorted among themselves until there are this many; only then is the whole index merged.
_RECENT_ROWS = 8192
_BYTES_A_CODE = 160  # a dict entry, a list entry and a short string


class Codes(Generic[Value]):
    """Numbers each distinct value from 0, in order of first sight."""

    def __init__(self) -> None:
        self.values: list[Value] = []
        self._codes: dict[Value, int] = {}

    @property
    def nbytes(self) -> int:
        return len(self.values) * _BYTES_A_CODE

    def encode(self, column: pa.ChunkedArray) -> Integers:
        encoded = column.combine_chunks().dictionary_encode()
        distinct = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
        new = [value for value in distinct if value not in self._codes]
        self._codes.update(zip(new, range(len(self.values), len(self.values) + len(new)), strict=True))
        self.values += new
        codes: Integers = self.known(distinct)[encoded.indices.to_numpy()]
        return codes

    def code(self, value: Value) -> int | None:
        return self._codes.get(value)

    def known(self, values: Iterable[Value]) -> Integers:
        """The codes of those of the values that have one."""
        return np.array([code for code in map(self._codes.get, values) if code is not None], np.int32)


class _SortedRows:
    """Row numbers in order of their keys, and within a key in order of arrival."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.keys: Integers = np.empty(0, dtype)
        self.rows: Integers = np.empty(0, np.int32)

    def add(self, keys: Integers, rows: Integers) -> None:
        keys = np.concatenate([self.keys, keys])
        order = np.argsort(keys, kind="stable")  # merges the runs that are already sorted
        self.keys, self.rows = keys[order], np.concatenate([self.rows, rows])[order]

    def find(self, keys: ArrayLike, latest: int | None) -> Integers:
        wanted = np.asarray(keys, self.keys.dtype)  # with another dtype, numpy would convert the whole index
        starts, stops = self.keys.searchsorted(wanted, "left"), self.keys.searchsorted(wanted, "right")
        counts = stops - starts if latest is None else np.minimum(stops - starts, latest)
        ends = counts.cumsum()
        rows: Integers = self.rows[np.arange(counts.sum()) + np.repeat(stops - ends, counts)]
        return rows

    def find_one(self, key: int, latest: int) -> list[int]:
        keys = self.keys.data
        stop = bisect_right(keys, key)
        return self.rows.data[bisect_left(keys, key, max(stop - latest, 0), stop) : stop].tolist()


class Table:
    """Columns that rows are appended to and struck out of. A row keeps its number."""

    def __init__(self, dtypes: Mapping[str, DTypeLike], indexed: Iterable[str]) -> None:
        self._columns = {name: np.empty(0, dtype) for name, dtype in {**dtypes, "live": np.bool_}.items()}
        self._indexes = {name: (_SortedRows(dtypes[name]), _SortedRows(dtypes[name])) for name in indexed}
        self._size = 0

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self._size]

    @property
    def nbytes(self) -> int:
        parts = [part for index in self._indexes.values() for part in index]
        return sum(column.nbytes for column in self._columns.values()) + sum(
            part.keys.nbytes + part.rows.nbytes for part in parts
        )

    def append(self, **columns: NDArray[Any]) -> Integers:
        start = self._size
        self._size += len(next(iter(columns.values())))
        rows = np.arange(start, self._size, dtype=np.int32)
        for name, values in {**columns, "live": True}.items():
            self._columns[name] = with_room(self._columns[name], self._size)
            self._columns[name][start : self._size] = values
        for name, (settled, recent) in self._indexes.items():
            recent.add(self[name][start:], rows)
            if len(recent.rows) > _RECENT_ROWS:
                live = self["live"][recent.rows]
                settled.add(recent.keys[live], recent.rows[live])
                self._indexes[name] = settled, _SortedRows(recent.keys.dtype)
        return rows

    def strike(self, rows: Integers) -> None:
        self["live"][rows] = False

    def find(self, column: str, keys: ArrayLike, latest: int | None = None) -> Integers:
        """The live rows with any of these keys. `latest` bounds the work to about so many rows a key."""
        settled, recent = self._indexes[column]
        rows = recent.find(keys, latest)
        if len(settled.rows):
            rows = np.concatenate([settled.find(keys, latest), rows])
        live: Integers = rows[self["live"][rows]]
        return live

    def find_one(self, column: str, key: int, latest: int) -> list[int]:
        """As `find` for one key, in a tenth of the time: it makes no call to numpy."""
        live = self._columns["live"].data
        return [row for part in self._indexes[column] for row in part.find_one(key, latest) if live[row]]

    def cells(self, *names: str) -> list[Any]:
        """Columns from which single values are quick to read, as Python's own numbers."""
        return [self._columns[name].data for name in names]

    def live_rows(self) -> Integers:
        return np.flatnonzero(self["live"])


def with_room(column: NDArray[Any], size: int) -> NDArray[Any]:
    """The column, padded with zeros to at least this size, and with some to spare."""
    if size <= len(column):
        return column
    grown = np.zeros(size + size // 4, column.dtype)
    grown[: len(column)] = column
    return grown


def best_of_each(groups: Integers, scores: NDArray[Any]) -> Integers:
    """The position of the highest score in each group, in order of group."""
    order = np.lexsort((-scores, groups))
    first = np.ones(len(order), np.bool_)
    first[1:] = groups[order[1:]] != groups[order[:-1]]
    return order[first]
