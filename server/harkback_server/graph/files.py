"""The Kuzu store's files: opening them only when they are sound, and building new ones to swap in.

Kuzu can crash or hang on a damaged file, so the server never opens one that it has reason to doubt.
"""

import logging
import shutil
from contextlib import closing
from pathlib import Path

from harkback_graph.kuzu_store import MIB, KuzuStore, StoreError
from harkback_server.concurrency.child_process import ChildDiedError, ChildProcess
from harkback_server.graph.updates import read_updates, users_behind
from harkback_server.journal.database import Journal

log = logging.getLogger(__name__)

_BUILD_BATCH = 50_000  # turns
_CHECK_SECONDS = 15.0
_CHECK_BYTES_A_SECOND = 10 * MIB


class StoreFiles:
    def __init__(self, folder: Path, buffer_mib: int) -> None:
        self.live = folder / "live" / "graph.kuzu"
        self.next = folder / "next" / "graph.kuzu"
        self._seal = self.live.with_name("closed")  # the file's size and time when it was last closed
        self._buffer_mib = buffer_mib
        _delete(self.next)

    def open_if_sound(self) -> KuzuStore | None:
        if not self.live.exists():
            return None
        try:
            if self._is_sound():
                return self.open()
        except (StoreError, MemoryError, ChildDiedError, TimeoutError):
            pass
        log.warning("the graph store is damaged, and will be built again from the journal")
        return None

    def open(self) -> KuzuStore:
        self.live.parent.mkdir(parents=True, exist_ok=True)
        self._seal.unlink(missing_ok=True)
        return KuzuStore(self.live, self._buffer_mib)

    def seal(self) -> None:
        self._seal.write_bytes(self._stamp())

    def replace_live(self) -> None:
        """With the store that was built, or else with nothing. The live one must be closed."""
        _delete(self.live)
        if self.next.exists():
            self.next.parent.rename(self.live.parent)

    def discard_next(self) -> None:
        _delete(self.next)

    def _is_sound(self) -> bool:
        if self._seal.exists():
            return self._seal.read_bytes() == self._stamp()
        with closing(ChildProcess()) as child:
            seconds = _CHECK_SECONDS + self.live.stat().st_size / _CHECK_BYTES_A_SECOND
            child.run(_read_through, self.live, self._buffer_mib, timeout=seconds)
        return True

    def _stamp(self) -> bytes:
        status = self.live.stat()
        return b"%d %d\n" % (status.st_size, status.st_mtime_ns)


def build_store(journal: Journal, path: Path, buffer_mib: int) -> None:
    """Runs in a process of its own."""
    path.parent.mkdir(parents=True)
    with closing(journal), closing(KuzuStore(path, buffer_mib, bulk=True)) as store:
        for updates in read_updates(journal, {}, users_behind(journal, {}), _BUILD_BATCH):
            store.write(updates)


def _read_through(path: Path, buffer_mib: int) -> None:
    with closing(KuzuStore(path, buffer_mib)) as store:
        store.counts()


def _delete(store: Path) -> None:
    if store.parent.exists():
        shutil.rmtree(store.parent)
