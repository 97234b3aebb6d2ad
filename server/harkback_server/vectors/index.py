"""One interface over embedded and remote Qdrant. A point is a passage; it holds ids and no text."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

USER_FIELD = "user"
PASSAGES_FIELD = "passages"

# Every search is for one user, so Qdrant links points within users and builds no graph across them.
HNSW = {"m": 0, "payload_m": 16, "ef_construct": 64, "full_scan_threshold": 4000}  # the threshold is in KB
SEARCH_BREADTH = 384

_PASSAGE_BITS = 20
_TURN_BITS = 60


class Point(NamedTuple):
    id: UUID
    vector: list[float]
    payload: dict[str, str | int]


class VectorIndex(ABC):
    @property
    def has_died(self) -> bool:
        """Whether it is known to have failed for good, with no call to find out."""
        return False

    @abstractmethod
    def add(self, user_key: int, by_turn: Mapping[int, Vectors]) -> None:
        """Each turn's passage vectors, under its number. Adding a turn again changes nothing."""

    @abstractmethod
    def remove(self, user_key: int, numbers: Collection[int]) -> None: ...

    @abstractmethod
    def nearest(self, user_key: int, vector: Vectors, count: int, patience: float = 1) -> list[int] | None:
        """The turns of the `count` closest passages, best first, each once.

        None if it is busy with something else for more than `patience` seconds.
        """

    @abstractmethod
    def count(self, user_key: int) -> int: ...

    @abstractmethod
    def drop_user(self, user_key: int) -> None: ...

    @abstractmethod
    def save(self) -> None:
        """Makes every change so far durable."""

    @abstractmethod
    def close(self) -> None: ...


class PointIndex(VectorIndex):
    """How turns become Qdrant's points, whichever engine holds them."""

    def add(self, user_key: int, by_turn: Mapping[int, Vectors]) -> None:
        points = [
            Point(
                _id(user_key, number, place),
                vector,
                {USER_FIELD: str(user_key), PASSAGES_FIELD: len(vectors)},
            )
            for number, vectors in by_turn.items()
            for place, vector in enumerate(vectors.tolist())
        ]
        if points:
            self._upsert(points)

    def remove(self, user_key: int, numbers: Collection[int]) -> None:
        if numbers:
            firsts = self._passage_counts([_id(user_key, number, 0) for number in numbers])
            if doomed := [UUID(int=first.int + place) for first, count in firsts for place in range(count)]:
                self._delete(doomed)

    def nearest(self, user_key: int, vector: Vectors, count: int, patience: float = 1) -> list[int]:
        found = self._search(str(user_key), vector.tolist(), count)
        return list(dict.fromkeys((point.int >> _PASSAGE_BITS) % (1 << _TURN_BITS) for point in found))

    @abstractmethod
    def _upsert(self, points: Sequence[Point]) -> None: ...

    @abstractmethod
    def _delete(self, ids: Sequence[UUID]) -> None: ...

    @abstractmethod
    def _passage_counts(self, ids: Sequence[UUID]) -> Iterable[tuple[UUID, int]]: ...

    @abstractmethod
    def _search(self, user: str, vector: list[float], count: int) -> Iterable[UUID]: ...


class VectorStore(ABC):
    """Where indexes live. Each has a name of its own, so that a new one is built beside the old."""

    # The embedded engine frees no deleted bytes and links no new points by itself, as a server does.
    needs_rebuilding: bool

    @abstractmethod
    def open(self, name: str) -> VectorIndex | None:
        """None if it is missing or damaged."""

    @abstractmethod
    def create(self, name: str, width: int) -> VectorIndex: ...

    @abstractmethod
    def destroy(self, name: str) -> None: ...


def _id(user_key: int, number: int, place: int) -> UUID:
    return UUID(int=((user_key << _TURN_BITS | number) << _PASSAGE_BITS) | place)
