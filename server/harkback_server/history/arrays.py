"""Arrays that grow, and runs of neighbouring places in them."""

from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]
Scores = NDArray[np.float32]

_Scalar = TypeVar("_Scalar", bound=np.generic)


class Column(Generic[_Scalar]):
    """An array with room to spare, so that adding to it takes constant time on average."""

    def __init__(self, dtype: type[_Scalar], *shape: int) -> None:
        self._room: NDArray[_Scalar] = np.zeros((0, *shape), dtype)
        self.values = self._room

    @property
    def nbytes(self) -> int:
        return self.values.nbytes  # the system gives memory only to the room that has been written

    def grow(self, count: int) -> NDArray[_Scalar]:
        """Adds zeros, and returns them to be filled."""
        start = len(self.values)
        if start + count > len(self._room):
            self._room = np.zeros((start + count + start, *self._room.shape[1:]), self._room.dtype)
            self._room[:start] = self.values
        self.values = self._room[: start + count]
        return self.values[start:]

    def extend(self, values: NDArray[Any] | list[Any]) -> None:
        self.grow(len(values))[:] = values


def runs(starts: Rows, counts: NDArray[np.integer[Any]]) -> Rows:
    """`range(start, start + count)` for each pair, end to end."""
    shifts: Rows = (starts - offsets(counts)).repeat(counts)
    return shifts + np.arange(len(shifts))


def offsets(counts: NDArray[np.integer[Any]]) -> Rows:
    """Where each run starts, when runs of these lengths lie end to end."""
    ends: Rows = np.add.accumulate(counts, dtype=np.int64)
    return ends - counts


def best(scores: NDArray[np.floating[Any]], count: int) -> Rows:
    """The places of the highest scores, best first."""
    if len(scores) <= 4 * count:
        return (-scores).argsort(kind="stable")[:count]
    top = (-scores).argpartition(count)[:count]
    return top[(-scores[top]).argsort(kind="stable")]


def distinct(values: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """Sorted, each once. On the short arrays of a query `np.unique` takes several times as long."""
    values = values.copy()
    values.sort()
    is_first = np.empty(len(values), np.bool_)
    is_first[:1] = True
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]
