"""Which turns hold each term."""

import numpy as np
from numpy.typing import NDArray

from harkback_server.history.arrays import Rows, distinct, runs

TermIds = NDArray[np.uint32]

_SHIFT = np.uint64(32)
_ROW = np.uint64(2**32 - 1)
_SMALL = 20_000  # postings; merging this many takes less time than searching two segments for long


class Postings:
    """Sorted segments of `term << 32 | row`. Each is over four times the next, so there are only a few."""

    def __init__(self) -> None:
        self._segments: list[NDArray[np.uint64]] = []

    @property
    def nbytes(self) -> int:
        return sum(segment.nbytes for segment in self._segments)

    def add(self, terms: TermIds, rows: Rows) -> Rows:
        """Returns, for each term that was not known before, the first row that holds it."""
        keys = distinct(terms.astype(np.uint64) << _SHIFT | rows.astype(np.uint64))
        if not len(keys):
            return rows
        firsts = keys[np.append(True, np.diff(keys >> _SHIFT) > 0)]
        firsts = firsts[self.count((firsts >> _SHIFT).astype(np.uint32)) == 0]
        while self._segments and len(self._segments[-1]) <= max(4 * len(keys), _SMALL):
            keys = np.concatenate([self._segments.pop(), keys])
            keys.sort(kind="stable")  # merges the two sorted runs in one pass
        self._segments.append(keys)
        return np.asarray(firsts & _ROW, np.int64)

    def count(self, terms: TermIds) -> Rows:
        """How many turns hold each term."""
        counts = np.zeros(len(terms), np.int64)
        for segment in self._segments:
            starts, ends = _ranges(segment, terms)
            counts += ends - starts
        return counts

    def find(self, terms: TermIds, most: Rows) -> tuple[Rows, Rows]:
        """Pairs of a place in `terms` and a row that holds that term: up to `most` of each, the latest."""
        places, rows = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for segment in reversed(self._segments):
            starts, ends = _ranges(segment, terms)
            counts = np.minimum(ends - starts, most)
            most = most - counts
            places.append(np.repeat(np.arange(len(terms)), counts))
            rows.append((segment[runs(ends - counts, counts)] & _ROW).astype(np.int64))
        return np.concatenate(places), np.concatenate(rows)


def _ranges(segment: NDArray[np.uint64], terms: TermIds) -> tuple[Rows, Rows]:
    lowest = terms.astype(np.uint64) << _SHIFT
    return segment.searchsorted(lowest), segment.searchsorted(lowest | _ROW)
