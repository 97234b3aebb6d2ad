"""The processes that run the models. They compute, and never open the live stores."""

import threading
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from harkback_server.child_process import ChildProcess
from harkback_server.errors import UnavailableError
from harkback_server.indexing.settings import IndexingSettings

T = TypeVar("T")


class Workers:
    """Starts a process when one is first needed, and replaces one that dies."""

    def __init__(self, settings: IndexingSettings) -> None:
        self.count = settings.worker_count
        self._niceness = settings.niceness
        self._changed = threading.Condition()
        self._waiting: deque[object] = deque()
        self._idle: list[ChildProcess] = []
        self._busy: set[ChildProcess] = set()
        self._free = self.count
        self._closed = False

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Blocks until a worker has run the module-level `function`. Callers are served in order."""
        worker = self._take(spare=False)
        return self._run_on(worker, function, arguments, reuse=True)

    def run_apart(self, function: Callable[..., T], *arguments: object) -> T:
        """For a long job such as a rebuild: a process of its own, whose memory is freed afterwards."""
        return self._run_on(self._take(spare=True), function, arguments, reuse=False)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for worker in self._busy:
                worker.kill()
            while self._idle:
                self._idle.pop().close()
            self._changed.notify_all()

    def _take(self, spare: bool) -> ChildProcess:
        with self._changed:
            if not spare:
                self._wait_for_a_place()
            if self._closed:
                raise UnavailableError("the service is stopping")
            worker = self._idle.pop() if self._idle and not spare else None
            if worker and not worker.alive:
                worker.close()
                worker = None
            worker = worker or ChildProcess(self._niceness)
            self._busy.add(worker)
            return worker

    def _wait_for_a_place(self) -> None:
        ticket = object()
        self._waiting.append(ticket)
        self._changed.wait_for(lambda: self._closed or (self._waiting[0] is ticket and self._free > 0))
        self._waiting.remove(ticket)
        self._free -= 1
        self._changed.notify_all()

    def _run_on(
        self, worker: ChildProcess, function: Callable[..., T], arguments: tuple[object, ...], reuse: bool
    ) -> T:
        try:
            return worker.run(function, *arguments)
        finally:
            with self._changed:
                self._busy.remove(worker)
                self._free += reuse
                if reuse and worker.alive and not self._closed:
                    self._idle.append(worker)
                else:
                    worker.close()
                self._changed.notify_all()
