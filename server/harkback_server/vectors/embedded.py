"""Embedded Qdrant, with each open index in a child process.

The engine holds the interpreter lock through each call: 10 ms to save, and seconds to open a million points.
"""

import fcntl
import logging
import os
import shutil
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from harkback_server.concurrency.child_process import ChildDiedError, ChildProcess
from harkback_server.concurrency.right_of_way import SharedLock
from harkback_server.logs import describe_failure
from harkback_server.vectors.index import VectorIndex, Vectors, VectorStore
from harkback_server.vectors.shard import Shard, create_shard, is_whole, mark_damaged, open_shard

log = logging.getLogger(__name__)

T = TypeVar("T")


class EmbeddedIndex(VectorIndex):
    def __init__(self) -> None:
        self._process = ChildProcess()
        self._lock = SharedLock()

    @property
    def has_died(self) -> bool:
        return not self._process.alive

    def create(self, folder: Path, width: int) -> None:
        try:
            self._process.run(_create, folder, width)
        except BaseException:
            self._process.close()
            raise

    def open(self, folder: Path) -> None:
        """Returns at once, so that the service can start. If it fails, so does each later call."""

        def wait() -> None:
            try:
                self._process.run(_open, folder)
            except Exception as error:  # the engine raises nothing narrower
                log.warning(
                    "the vector index is damaged, and will be built again", extra=describe_failure(error)
                )
                mark_damaged(folder)
                self._process.close()
            finally:
                self._lock.release()

        self._lock.acquire()
        threading.Thread(target=wait, name="harkback-vectors-opening", daemon=True).start()

    def add(self, user_key: int, by_turn: Mapping[int, Vectors]) -> None:
        if by_turn:
            self._call(Shard.add, user_key, by_turn)

    def remove(self, user_key: int, numbers: Collection[int]) -> None:
        if numbers:
            self._call(Shard.remove, user_key, numbers)

    def nearest(self, user_key: int, vector: Vectors, count: int, patience: float = 1) -> list[int] | None:
        if not self._lock.acquire(patience):
            return None
        try:
            return self._process.run(_nearest, user_key, vector.tobytes(), count)
        finally:
            self._lock.release()

    def count(self, user_key: int) -> int:
        return self._call(Shard.count, user_key)

    def drop_user(self, user_key: int) -> None:
        self._call(Shard.drop_user, user_key)

    def save(self) -> None:
        self._call(Shard.save)

    def close(self) -> None:
        with self._lock, closing(self._process), suppress(ChildDiedError):
            self._process.run(_on_the_shard, Shard.close)

    def _call(self, method: Callable[..., T], *arguments: object) -> T:
        with self._lock:
            result: T = self._process.run(_on_the_shard, method, *arguments)
        return result


class EmbeddedStore(VectorStore):
    needs_rebuilding = True

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def open(self, name: str) -> EmbeddedIndex | None:
        if not is_whole(self.folder / name):
            return None
        index = EmbeddedIndex()
        index.open(self.folder / name)
        return index

    def create(self, name: str, width: int) -> EmbeddedIndex:
        index = EmbeddedIndex()
        index.create(self.folder / name, width)
        return index

    def destroy(self, name: str) -> None:
        if (self.folder / name).exists():
            shutil.rmtree(self.folder / name)

    def names(self) -> list[str]:
        return [path.name for path in self.folder.glob("*") if path.is_dir()]


# The rest runs in the child, which holds one shard. A panic in the engine ends the child.

_held: list[Shard] = []


def _open(folder: Path) -> None:
    _lock_until_exit(folder)
    _held.append(open_shard(folder))


def _create(folder: Path, width: int) -> None:
    _held.append(create_shard(folder, width))
    _lock_until_exit(folder)


def _lock_until_exit(folder: Path) -> None:
    """The child of a server that was killed may still be writing."""
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)


def _on_the_shard(method: Callable[..., T], *arguments: object) -> T:
    return method(_held[0], *arguments)


def _nearest(user_key: int, vector: bytes, count: int) -> list[int]:
    """Bytes, as an array takes longer to send."""
    return _held[0].nearest(user_key, np.frombuffer(vector, np.float32), count)
