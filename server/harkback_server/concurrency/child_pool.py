"""Child processes to borrow: each is started when first needed, kept for reuse, and replaced if it dies."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from harkback_server.concurrency.child_process import ChildProcess
from harkback_server.errors import UnavailableError


class ChildPool:
    def __init__(self, size: int, niceness: int = 0, reuse: bool = True) -> None:
        self._size, self._niceness, self._reuse = size, niceness, reuse
        self._changed = threading.Condition()
        self._waiting: deque[object] = deque()
        self._idle: list[ChildProcess] = []
        self._busy: set[ChildProcess] = set()
        self.closed = False

    @contextmanager
    def borrow(self, patience: float | None = None) -> Iterator[ChildProcess]:
        """Borrowers are served in order. Each waits up to `patience` seconds."""
        child = self._take(patience)
        try:
            yield child
        finally:
            with self._changed:
                self._busy.remove(child)
                if self._reuse and child.alive and not self.closed:
                    self._idle.append(child)
                else:
                    child.close()
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self.closed = True
            for child in self._busy:
                child.kill()
            while self._idle:
                self._idle.pop().close()
            self._changed.notify_all()

    def _take(self, patience: float | None) -> ChildProcess:
        with self._changed:
            self._waiting.append(ticket := object())
            served = self._changed.wait_for(
                lambda: self.closed or (self._waiting[0] is ticket and len(self._busy) < self._size), patience
            )
            self._waiting.remove(ticket)
            self._changed.notify_all()
            if self.closed:
                raise UnavailableError("the service is stopping")
            if not served:
                raise UnavailableError("too many queries are running; try again")
            while self._idle and not self._idle[-1].alive:
                self._idle.pop().close()
            child = self._idle.pop() if self._idle else ChildProcess(self._niceness)
            self._busy.add(child)
            return child
