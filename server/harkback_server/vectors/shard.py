"""Qdrant's embedded engine: one shard in a folder."""

import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, cast
from uuid import UUID

import qdrant_edge as edge

from harkback_server.errors import DiskFullError
from harkback_server.vectors.index import (
    HNSW,
    PASSAGES_FIELD,
    SEARCH_BREADTH,
    USER_FIELD,
    Point,
    PointIndex,
)

_SIZES = "sizes.json"
_BLOCKS_WORTH_READING = 2048  # of 512 bytes; most of its files are sparse
_LEAST_FREE_BYTES = 64 << 20


class Shard(PointIndex):
    def __init__(self, shard: edge.EdgeShard, folder: Path) -> None:
        self._shard = shard
        self._folder = folder

    def count(self, user_key: int) -> int:
        return self._shard.count(edge.CountRequest(filter=_of_user(str(user_key))))

    def drop_user(self, user_key: int) -> None:
        self._shard.update(edge.UpdateOperation.delete_points_by_filter(_of_user(str(user_key))))

    def save(self) -> None:
        self._shard.flush()
        # The engine maps its files, and a mapped file that was cut short kills the process that reads it.
        files = (path for path in self._folder.rglob("*") if path.is_file() and path.name != _SIZES)
        sizes = {str(path.relative_to(self._folder)): path.stat().st_size for path in files}
        (self._folder / _SIZES).write_text(json.dumps(sizes))

    def optimize(self) -> None:
        """Builds the search graphs. It takes minutes on a large index."""
        self._shard.optimize()

    def close(self) -> None:
        self._shard.close()

    def _upsert(self, points: Sequence[Point]) -> None:
        _need_room(self._folder)
        self._shard.update(edge.UpdateOperation.upsert_points([edge.Point(*point) for point in points]))

    def _delete(self, ids: Sequence[UUID]) -> None:
        _need_room(self._folder)
        self._shard.update(edge.UpdateOperation.delete_points(list(ids)))

    def _passage_counts(self, ids: Sequence[UUID]) -> Iterable[tuple[UUID, int]]:
        found: list[Any] = self._shard.retrieve(list(ids), with_payload=True, with_vector=False)
        return [(point.id, point.payload[PASSAGES_FIELD]) for point in found]

    def _search(self, user: str, vector: list[float], count: int) -> Iterable[UUID]:
        request = edge.SearchRequest(
            edge.Query.Nearest(vector), count, filter=_of_user(user), params=edge.SearchParams(SEARCH_BREADTH)
        )
        return [cast(UUID, point.id) for point in self._shard.search(request)]


def is_whole(folder: Path) -> bool:
    """Whether it has been saved, and no file has been lost or cut short since."""
    try:
        sizes = json.loads((folder / _SIZES).read_text())
        return all((folder / file).stat().st_size >= size for file, size in sizes.items())
    except (OSError, ValueError, AttributeError, TypeError):
        return False


def mark_damaged(folder: Path) -> None:
    (folder / _SIZES).unlink(missing_ok=True)


def open_shard(folder: Path) -> Shard:
    # The engine would read its files a page at a time, which took 40 s for a million turns and not 2.
    for path in folder.rglob("*"):
        if path.stat().st_blocks > _BLOCKS_WORTH_READING:
            with path.open("rb") as file:
                while file.read(1 << 20):
                    pass
    return Shard(edge.EdgeShard.load(str(folder)), folder)


def create_shard(folder: Path, width: int) -> Shard:
    _need_room(folder.parent.parent)
    config = edge.EdgeConfig(
        # A byte a number. It finds the same neighbours as Float16, in half the disk and build time.
        vectors=edge.EdgeVectorParams(width, edge.Distance.Dot, datatype=edge.VectorStorageDatatype.Turbo8),
        hnsw_config=edge.HnswIndexConfig(**HNSW),  # type: ignore[arg-type]
        optimizers=edge.EdgeOptimizersConfig(default_segment_number=1, max_segment_size=16 << 20),
        max_search_threads=1,
        wal_enabled=False,  # the journal is the log: what was not saved is added again
    )
    shard = edge.EdgeShard.create(str(folder), config)
    shard.update(edge.UpdateOperation.create_field_index(USER_FIELD, edge.KeywordIndexParams(is_tenant=True)))
    index = Shard(shard, folder)
    index.save()
    return index


def _need_room(folder: Path) -> None:
    """The engine's files are sparse and mapped, and on a full disk a write to one kills the process."""
    if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        raise DiskFullError("the disk is too full for Qdrant")


def _of_user(user: str) -> edge.Filter:
    return edge.Filter(must=[edge.FieldCondition(USER_FIELD, match=edge.MatchValue(user))])
