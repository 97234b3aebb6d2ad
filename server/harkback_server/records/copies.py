"""Each active user's throwaway SQLite copy of their records, which queries read instead of the journal.

A copy is a folder that only this account can open. It catches up from the journal before every use,
and is deleted on any failure, when idle, and when the service starts or stops.
"""

import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from harkback_server.concurrency.sandbox import Sandbox
from harkback_server.journal import records as stored
from harkback_server.journal.database import Journal
from harkback_server.records.collection import Collection
from harkback_server.records.indexes import FEWEST_ROWS, add_indexes
from harkback_server.records.loading import apply_changes
from harkback_server.records.phrases import collect_phrases

T = TypeVar("T")

_LOAD_SECONDS = 900.0
_PAUSE_SECONDS = 1.0


@dataclass
class _Copy:
    user_key: int
    folder: Path
    # A writer holds the lock throughout. A reader holds it only to catch up and to count itself in.
    lock: threading.Lock = field(default_factory=threading.Lock)
    readers_left: threading.Condition = field(default_factory=threading.Condition)
    readers: int = 0
    loaded: dict[int, Collection] = field(default_factory=dict)
    unindexed: set[int] = field(default_factory=set)
    written_at: float = 0.0
    used_at: float = field(default_factory=time.monotonic)
    discarded: bool = False


class Copies:
    def __init__(self, journal: Journal, folder: Path, memory_mib: int) -> None:
        self._journal = journal
        self._folder = folder
        self._memory_mib = memory_mib
        self._sandbox = Sandbox(processes=3)
        self._lock = threading.Lock()
        self._copies: dict[int, _Copy] = {}
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700, parents=True)

    def holds(self, user_key: int) -> bool:
        return user_key in self._copies

    @contextmanager
    def reading(self, user_key: int) -> Iterator[tuple[Path, list[Collection]]]:
        """An up-to-date copy, which nothing changes meanwhile."""
        with self._locked(user_key) as copy:
            self._catch_up(copy)
            self._index(copy)
            copy.used_at = time.monotonic()
            with copy.readers_left:
                copy.readers += 1
            collections = list(copy.loaded.values())
        try:
            yield copy.folder, collections
        finally:
            with copy.readers_left:
                copy.readers -= 1
                copy.readers_left.notify_all()

    def catch_up(self, user_key: int) -> None:
        with self._locked(user_key) as copy:
            self._catch_up(copy)

    def index(self, user_key: int) -> None:
        with self._locked(user_key) as copy:
            self._index(copy)

    def renew_phrases(self, user_key: int) -> None:
        """Gives the journal the phrases that writes have cleared."""
        with self._journal.read() as connection:
            cleared = stored.lacking_phrases(connection, user_key)
        if not cleared:
            return
        with self._locked(user_key) as copy:
            self._catch_up(copy)
            collections = [copy.loaded[number] for number in cleared if number in copy.loaded]
        # Without the lock, so that no query waits. If a write gets in first, the journal ignores these.
        for collection in collections:
            if phrases := self._run(collect_phrases, copy.folder, collection.number):
                with self._journal.write(user_key) as connection:
                    stored.store_phrases(connection, user_key, collection, phrases)

    def index_settled(self) -> None:
        """Indexes the copies whose bulk loads seem to be over."""
        for copy in self._held():
            if (
                copy.unindexed
                and not copy.lock.locked()
                and time.monotonic() > copy.written_at + _PAUSE_SECONDS
            ):
                self.index(copy.user_key)

    def discard_unused_since(self, moment: float) -> None:
        for copy in self._held():
            if copy.used_at < moment and not copy.lock.locked():
                self.discard(copy.user_key)

    def discard(self, user_key: int) -> None:
        if user_key in self._copies:
            with self._locked(user_key) as copy:
                self._discard(copy)

    def stop(self) -> None:
        self._sandbox.close()

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _held(self) -> list[_Copy]:
        with self._lock:
            return list(self._copies.values())

    @contextmanager
    def _locked(self, user_key: int) -> Iterator[_Copy]:
        while True:
            with self._lock:
                copy = self._copies.setdefault(user_key, _Copy(user_key, self._folder / str(user_key)))
            with copy.lock:
                if not copy.discarded:
                    yield copy
                    return

    def _catch_up(self, copy: _Copy) -> None:
        was_loaded = bool(copy.loaded)
        try:
            if self._apply_changes(copy):
                return
        except RuntimeError:
            if not was_loaded:
                raise
        self._empty(copy)
        self._apply_changes(copy)

    def _apply_changes(self, copy: _Copy) -> bool:
        """False if only a fresh copy will do."""
        with self._journal.read() as connection:
            current = {held.number: held for held in stored.list_collections(connection, copy.user_key)}
            if copy.loaded.keys() - current.keys():
                return False
            changes = {
                held: stored.changed_blocks(connection, copy.user_key, held, old.revision if old else 0)
                for held in current.values()
                if (old := copy.loaded.get(held.number)) != held
            }
        for collection, blocks in changes.items():
            old = copy.loaded.get(collection.number)
            copy.folder.mkdir(mode=0o700, exist_ok=True)
            if not self._write(copy, apply_changes, collection, old is None, blocks):
                return False
            copy.loaded[collection.number] = collection
            copy.used_at = copy.written_at = time.monotonic()
            if collection.record_count >= FEWEST_ROWS:
                copy.unindexed.add(collection.number)
        return True

    def _index(self, copy: _Copy) -> None:
        """Put off until a query or a pause, as indexes built at the end of a bulk load cost far less."""
        while copy.unindexed:
            self._write(copy, add_indexes, copy.unindexed.pop())

    def _write(self, copy: _Copy, function: Callable[..., T], *args: object) -> T:
        _wait_for_readers(copy)
        try:
            return self._run(function, copy.folder, *args)
        except BaseException:
            self._empty(copy)
            raise

    def _run(self, function: Callable[..., T], *args: object) -> T:
        return self._sandbox.run(function, *args, seconds=_LOAD_SECONDS, memory_mib=self._memory_mib)

    def _empty(self, copy: _Copy) -> None:
        _wait_for_readers(copy)
        if copy.folder.exists():
            shutil.rmtree(copy.folder)
        copy.loaded, copy.unindexed = {}, set()

    def _discard(self, copy: _Copy) -> None:
        self._empty(copy)
        copy.discarded = True
        with self._lock:
            del self._copies[copy.user_key]


def _wait_for_readers(copy: _Copy) -> None:
    with copy.readers_left:
        copy.readers_left.wait_for(lambda: not copy.readers)
