"""Removes the bytes of what was deleted. Neither index frees them, so each is built afresh."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from harkback_server.errors import UnavailableError
from harkback_server.journal.erasures import finish_erasures, pending_erasures
from harkback_server.journal.users import user_by_key
from harkback_server.turns import SECOND, current_time

if TYPE_CHECKING:
    from harkback_server.service import Service

log = logging.getLogger(__name__)


class Purger:
    def __init__(self, service: "Service") -> None:
        self._service = service
        self._lock = threading.Lock()

    def is_due(self) -> bool:
        with self._service.journal.read() as connection:
            pending = pending_erasures(connection, self._service.node, limit=1)
        wait = self._service.settings.erasure.within_minutes * 60 * SECOND / 2
        return bool(pending) and current_time() >= pending[0].asked_at + wait

    @contextmanager
    def alone(self, wanted: Callable[[], bool] = lambda: True) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.25):
            if not wanted():
                raise UnavailableError("erasing did not finish in time, and goes on")
        try:
            yield
        finally:
            self._lock.release()

    def purge(self, wanted: Callable[[], bool], patient: Callable[[], bool] = lambda: True) -> None:
        """A stage that fails, or outlasts `patient`, holds up no other. All stays pending then."""
        service = self._service
        with self.alone(wanted):
            with service.journal.read() as connection:
                pending = pending_erasures(connection, service.node)
                users = {each.user_key: user_by_key(connection, each.user_key) for each in pending}
            if not pending:
                return
            targets = {key: user.seq for key, user in users.items() if user}
            deleted = users.keys() - targets.keys()
            for user_key, seq in targets.items():
                service.indexer.notify(user_key, seq)
            for user_key in deleted:
                service.working_sets.drop(user_key)

            failure = None
            for stage in service.indexer.stages:
                try:
                    for user_key in deleted:
                        stage.drop_user(user_key)
                    if stage.acts_on_removals:
                        service.indexer.wait_for(stage, targets, lambda: wanted() and patient())
                    stage.purge()
                except Exception as error:
                    if not wanted():
                        raise
                    failure = error
            service.spaces.remove_stray_files()
            service.journal.scrub(lambda: wanted() and not service.indexer.is_stopping)
            if failure:
                raise failure
            with service.journal.write() as connection:
                finish_erasures(connection, service.node, pending[-1].key)
            log.info("purged", extra={"deletions": len(pending)})
