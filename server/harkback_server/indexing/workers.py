"""The processes that run the models. They compute, and never open the live stores."""

from collections.abc import Callable
from typing import TypeVar

from harkback_server.concurrency.child_pool import ChildPool
from harkback_server.concurrency.right_of_way import give_way
from harkback_server.indexing.settings import IndexingSettings

T = TypeVar("T")


class Workers:
    def __init__(self, settings: IndexingSettings) -> None:
        self.count = settings.worker_count
        self._kept = ChildPool(self.count, settings.niceness)
        self._apart = ChildPool(2, settings.niceness, reuse=False)

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Blocks until a worker has run the module-level `function`."""
        with self._kept.borrow() as worker:
            result = worker.run(function, *arguments)
        give_way()
        return result

    def run_apart(self, function: Callable[..., T], *arguments: object) -> T:
        """For a long job such as a rebuild: a process of its own, whose memory is freed afterwards."""
        with self._apart.borrow() as worker:
            return worker.run(function, *arguments)

    def close(self) -> None:
        self._kept.close()
        self._apart.close()
