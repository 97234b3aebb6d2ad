"""Opens every part of the service, and closes them in order."""

import logging
from contextlib import ExitStack
from functools import partial

from harkback_server.access.keyring import Keyring
from harkback_server.concurrency.sandbox import Sandbox
from harkback_server.data_folder import join_journal, open_journal, sole_use
from harkback_server.entities.parsing import missing_model_warning, parse_fingerprint
from harkback_server.entities.stage import LinkStage
from harkback_server.episodes.stage import EpisodeStage
from harkback_server.facts.distillation import Distillation
from harkback_server.facts.view import FactView
from harkback_server.graph.stage import GraphStage
from harkback_server.graph.view import GraphView
from harkback_server.housekeeping import Housekeeping
from harkback_server.indexing import models
from harkback_server.indexing.indexer import Indexer
from harkback_server.indexing.model_stage import ModelStage
from harkback_server.indexing.stage import Stage
from harkback_server.indexing.workers import Workers
from harkback_server.logs import describe_failure
from harkback_server.records.records import Records
from harkback_server.settings import Settings
from harkback_server.turns import User, current_time
from harkback_server.vectors.space import VectorSpaces
from harkback_server.working_set import WorkingSet, WorkingSets

log = logging.getLogger(__name__)

_OPENING_SECONDS = 0.5  # a larger vector index goes on opening while Recall scans its own copy


class Service:
    def __init__(self, settings: Settings, abandon_old_model: bool = False) -> None:
        self.settings = settings
        self.started_at = current_time()
        self.limits = settings.limits
        with ExitStack() as opened:
            self.journal = opened.enter_context(open_journal(settings))
            opened.enter_context(sole_use(settings.data))
            self.node = join_journal(settings.data, self.journal)
            self.keyring = Keyring(self.journal)
            self.workers = Workers(settings.indexing)
            self.sandbox = Sandbox()
            opened.callback(self.sandbox.close)
            self.indexer = Indexer(self.journal, self.workers.count + 3, self._refresh)
            self.working_sets = WorkingSets(
                self.journal, settings.working_set_mib << 20, self._new_working_set
            )
            self.spaces = VectorSpaces(
                settings, self.node, self.journal, self.workers, self.indexer, abandon_old_model
            )
            self.spaces.on_swap = self._follow_new_model
            self.records = Records(
                self.journal, settings.records, settings.data / "records", self.indexer.notify
            )
            self.housekeeping = Housekeeping(self)
            stages = self._stages()
            opened.callback(self._stop)
            self.indexer.start(stages)
            self.housekeeping.start()
            self.spaces.active.vectors.wait_until_open(_OPENING_SECONDS)
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    def stop_background(self) -> None:
        """What it was doing is done again at the next start."""
        self.indexer.stop()
        self.housekeeping.stop()
        self.workers.close()
        self.records.stop()

    def can_store(self) -> bool:
        return not self.journal.fault

    def problems(self) -> list[str]:
        found = [self.journal.fault, missing_model_warning(self.settings.entities), *self.housekeeping.faults]
        found += self.indexer.problems()
        found += [problem for stage in self.indexer.stages for problem in stage.problems()]
        return [problem for problem in found if problem]

    def lag(self, user_key: int) -> int:
        """Changes that Recall cannot yet reach by every means."""
        return self.indexer.lag(user_key, [self.spaces.active.vectors, self.link])

    def drop_user(self, user_key: int) -> None:
        """Lets go of all that is held outside the journal for a deleted user."""
        self.working_sets.drop(user_key)
        self.indexer.drop_user(user_key)

    def _stages(self) -> list[Stage]:
        """Each comes after those that it follows."""
        settings, journal, workers = self.settings, self.journal, self.workers
        name = f"parse:{parse_fingerprint(settings.entities)}"
        self.parse = ModelStage(journal, workers, name, partial(models.parse, settings.entities))
        self.link = LinkStage(journal, self.parse, settings.entities)
        self.distillation = Distillation(journal, workers, settings.facts)
        space = self.spaces.active
        self.episodes = EpisodeStage(
            journal,
            workers,
            space.analysis,
            space.embedder.width,
            self.link,
            self.distillation,
            self.indexer.notify,
        )
        self.graph = GraphStage(
            journal, workers, settings.graph, settings.data / "graph", [self.link, self.episodes]
        )
        vectors = [stage for space in self.spaces.all for stage in (space.analysis, space.vectors)]
        return [*vectors, self.parse, self.link, self.episodes, self.graph, self.records.stage]

    def _follow_new_model(self) -> None:
        self.episodes.follow(self.spaces.active.analysis, self.spaces.active.embedder.width)
        self.working_sets.clear()

    def _new_working_set(self, user: User) -> WorkingSet:
        graph, facts = GraphView(self.graph.load), FactView(self.settings.facts.banks)
        return WorkingSet(user, self.spaces.active, self.indexer, graph, facts)

    def _refresh(self, user_key: int) -> None:
        try:
            self.working_sets.refresh(user_key)
        except Exception as error:
            log.error("a working set could not catch up", extra=describe_failure(error))

    def _stop(self) -> None:
        self.stop_background()
        self.indexer.join()
        self.housekeeping.join()
        for stage in reversed(self.indexer.stages):
            try:
                stage.close()
            except Exception as error:
                log.error("a store did not close", extra={"stage": stage.name, **describe_failure(error)})
