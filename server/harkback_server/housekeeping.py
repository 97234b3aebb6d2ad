"""Work that the clock or `Flush` starts: purging, retention, and the swap to a new embedding model."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING

from harkback_server.errors import ServiceError, UnavailableError
from harkback_server.forgetting import delete_abandoned_imports, forget_expired
from harkback_server.indexing.model_stage import ModelStage
from harkback_server.journal.erasures import finish_erasures, pending_erasures
from harkback_server.journal.leftovers import drop_outputs, superseded_progress
from harkback_server.journal.requests import drop_old_requests
from harkback_server.journal.state import write_state
from harkback_server.journal.users import latest_changes, user_by_key
from harkback_server.logs import describe_failure
from harkback_server.turns import SECOND, current_time

if TYPE_CHECKING:
    from harkback_server.service import Service

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 600.0
_RETRY_SECONDS = 15.0
_BEATS_BETWEEN_LOOKS = 5  # for what other nodes wrote, and may have left unindexed
_PROBE_BYTES = 1 << 16  # a few bytes would fit in space that a full disk has already given


class Housekeeping:
    def __init__(self, service: "Service") -> None:
        self._service = service
        self._journal = service.journal
        self._purging = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="harkback-housekeeping", daemon=True)
        self._sweep_at = 0.0
        self.fault = ""

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def join(self) -> None:
        if self._thread.is_alive():
            self._thread.join()

    def flush(self, user_keys: Collection[int], wanted: Callable[[], bool]) -> None:
        """Finishes indexing and distilling for these users, and all erasing. Stops when not `wanted`."""
        self._service.indexer.look_for_changes()
        forget_expired(self._service)
        # Settling one stage can make changes, which a second pass takes through the stages before it.
        for _ in range(2):
            with self._journal.read() as connection:
                latest = latest_changes(connection)
            targets = {key: latest[key] for key in user_keys if key in latest}
            for user_key, seq in targets.items():
                self._service.indexer.notify(user_key, seq)
            for stage in self._service.indexer.stages:
                self._service.indexer.wait_for(stage, targets, wanted)
                stage.settle(targets)
        self._swap_models()
        self.purge()

    def purge(self) -> None:
        """Neither store frees deleted bytes, so each is built afresh. A crash leaves it all pending."""
        with self._purging:
            with self._journal.read() as connection:
                pending = pending_erasures(connection, self._service.node)
                users = {each.user_key: user_by_key(connection, each.user_key) for each in pending}
            if not pending:
                return
            indexer = self._service.indexer
            targets = {key: user.seq for key, user in users.items() if user}
            for user_key, user in users.items():
                if user:
                    indexer.notify(user_key, user.seq)
                else:
                    self._service.working_sets.drop(user_key)
            for stage in indexer.stages:
                for user_key in users.keys() - targets.keys():
                    stage.drop_user(user_key)
                indexer.wait_for(stage, targets, lambda: True)
                stage.purge()
            self._journal.scrub()
            with self._journal.write() as connection:
                finish_erasures(connection, self._service.node, pending[-1].key)
            log.info("purged", extra={"deletions": len(pending)})

    def _run(self) -> None:
        beats, retry_at = count(), 0.0
        while not self._stopping.wait(1.0):
            self._see_if_the_journal_is_back()
            if time.monotonic() < retry_at:
                continue
            try:
                if self._journal.is_shared and next(beats) % _BEATS_BETWEEN_LOOKS == 0:
                    self._service.indexer.look_for_changes()
                self._swap_models()
                if time.monotonic() >= self._sweep_at:
                    self._sweep()
                if self._purge_is_due():
                    self.purge()
                self.fault = ""
            except Exception as error:
                if not self._stopping.is_set():
                    cause = error.message if isinstance(error, ServiceError) else type(error).__name__
                    self.fault = f"erasing or clearing up is held up: {cause}"
                    log.error("housekeeping failed", extra=describe_failure(error))
                    retry_at = time.monotonic() + _RETRY_SECONDS

    def _see_if_the_journal_is_back(self) -> None:
        """An unhealthy node is sent no writes, so it has to find out by itself."""
        if self._journal.fault:
            with suppress(UnavailableError), self._journal.write() as connection:
                write_state(connection, "probe", secrets.token_hex(_PROBE_BYTES // 2))

    def _swap_models(self) -> None:
        if self._service.spaces.next:
            with self._purging:
                self._service.spaces.swap_if_ready()
            self._sweep_at = 0.0

    def _purge_is_due(self) -> bool:
        with self._journal.read() as connection:
            pending = pending_erasures(connection, self._service.node, limit=1)
        wait = self._service.settings.erasure.within_minutes * 60 * SECOND / 2
        return bool(pending) and current_time() >= pending[0].asked_at + wait

    def _sweep(self) -> None:
        delete_abandoned_imports(self._service)
        forget_expired(self._service)
        with self._journal.write() as connection:
            drop_old_requests(connection)
        indexer = self._service.indexer
        models = [stage for stage in indexer.stages if isinstance(stage, ModelStage)]
        for stage in models:
            if not indexer.backlog(stage):
                with self._journal.read() as connection:
                    unused = superseded_progress(connection, stage.kind, [each.name for each in models])
                for user_key, model in unused:
                    with self._journal.write(user_key) as connection:
                        drop_outputs(connection, user_key, model)
        erasure = self._service.settings.erasure
        self._sweep_at = time.monotonic() + min(_SWEEP_SECONDS, erasure.within_minutes * 60 / 4)
