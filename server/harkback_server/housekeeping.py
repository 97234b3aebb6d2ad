"""Work that the clock or `Flush` starts: purging, retention, and the swap to a new embedding model."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harkback_server.errors import UnavailableError, cause_of
from harkback_server.forgetting import delete_abandoned_imports, forget_expired
from harkback_server.indexing.model_stage import ModelStage
from harkback_server.journal.leftovers import drop_outputs, superseded_progress
from harkback_server.journal.requests import drop_old_requests
from harkback_server.journal.state import write_state
from harkback_server.journal.users import user_by_key
from harkback_server.logs import describe_failure
from harkback_server.purging import Purger

if TYPE_CHECKING:
    from harkback_server.service import Service

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 600.0
_PROBE_BYTES = 1 << 16  # a few bytes would fit in space that a full disk has already given


class Housekeeping:
    def __init__(self, service: "Service") -> None:
        self._service = service
        self._journal = service.journal
        self._purger = Purger(service)
        self._within_seconds = service.settings.erasure.within_minutes * 60
        self._stopping = threading.Event()
        self._chores = [
            _Chore("trying the journal", self._see_if_the_journal_is_back, longest_retry=1),
            _Chore("looking for other nodes' work", self._look_for_changes, every=5, longest_retry=5),
            _Chore("changing the embedding model", self._swap_models),
            _Chore("clearing up", self._sweep, every=min(_SWEEP_SECONDS, self._within_seconds / 4)),
            _Chore("erasing", self._purge_if_due),
        ]
        self._threads: list[threading.Thread] = []

    @property
    def faults(self) -> list[str]:
        return [chore.fault for chore in self._chores if chore.fault]

    def start(self) -> None:
        for chore in self._chores:
            self._threads.append(
                threading.Thread(target=self._run, args=[chore], name="harkback-chore", daemon=True)
            )
            self._threads[-1].start()

    def stop(self) -> None:
        self._stopping.set()

    def join(self) -> None:
        for thread in self._threads:
            thread.join()

    def flush(self, user_keys: Collection[int], wanted: Callable[[], bool]) -> None:
        """Finishes indexing and distilling for these users, and all erasing. Stops when not `wanted`."""
        self._look_for_changes()
        forget_expired(self._service)
        # Settling one stage can make changes, which a second pass takes through the stages before it.
        for _ in range(2):
            with self._journal.read() as connection:
                users = [user_by_key(connection, key) for key in user_keys]
            targets = {user.key: user.seq for user in users if user}
            for user_key, seq in targets.items():
                self._service.indexer.notify(user_key, seq)
            for stage in self._service.indexer.stages:
                self._service.indexer.wait_for(stage, targets, wanted)
                stage.settle(targets)
        self._swap_models()
        self._purger.purge(wanted)

    def remove_old_models(self) -> None:
        """The output and the indexes of models that are out of use."""
        indexer = self._service.indexer
        models = [stage for stage in indexer.stages if isinstance(stage, ModelStage)]
        for stage in models:
            if not indexer.backlog(stage):
                with self._journal.read() as connection:
                    unused = superseded_progress(connection, stage.kind, [each.name for each in models])
                for user_key, model in unused:
                    with self._journal.write(user_key) as connection:
                        drop_outputs(connection, user_key, model)
        self._service.spaces.remove_old_collections()

    def _run(self, chore: "_Chore") -> None:
        while not self._stopping.wait(chore.wait):
            chore.run()

    def _see_if_the_journal_is_back(self) -> None:
        """An unhealthy node is sent no writes, so it has to find out by itself."""
        if self._journal.fault:
            with suppress(UnavailableError), self._journal.write() as connection:
                write_state(connection, "probe", secrets.token_hex(_PROBE_BYTES // 2))

    def _look_for_changes(self) -> None:
        if self._journal.is_shared:
            self._service.indexer.look_for_changes()

    def _swap_models(self) -> None:
        if self._service.spaces.next:
            with self._purger.alone():
                self._service.spaces.swap_if_ready()

    def _purge_if_due(self) -> None:
        if self._purger.is_due():
            until = time.monotonic() + max(self._within_seconds / 6, 60)
            self._purger.purge(lambda: not self._stopping.is_set(), lambda: time.monotonic() < until)

    def _sweep(self) -> None:
        delete_abandoned_imports(self._service)
        forget_expired(self._service)
        with self._journal.write() as connection:
            drop_old_requests(connection)
        if not self._journal.is_shared:  # another node may still be on another model
            self.remove_old_models()


@dataclass
class _Chore:
    name: str
    work: Callable[[], None]
    every: float = 1.0  # seconds
    longest_retry: float = 600.0
    fault: str = ""
    wait: float = 1.0  # until its next run
    _failures: int = 0

    def run(self) -> None:
        try:
            self.work()
            self.fault, self._failures, self.wait = "", 0, self.every
        except Exception as error:
            self._failures += 1
            self.fault = f"{self.name} is held up: {cause_of(error)}"
            log.error("housekeeping failed", extra={"chore": self.name, **describe_failure(error)})
            self.wait = min(2.0 ** min(self._failures, 16), self.longest_retry)
