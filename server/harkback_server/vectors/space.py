"""An embedding model with its vectors and its index. Queries are never compared across two of them."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import msgspec

from harkback_server.errors import SetupError
from harkback_server.indexing import models
from harkback_server.indexing.indexer import Indexer
from harkback_server.indexing.model_stage import ModelStage
from harkback_server.indexing.workers import Workers
from harkback_server.journal.database import Journal
from harkback_server.journal.state import read_state, states_starting, write_state
from harkback_server.journal.users import latest_changes
from harkback_server.language.analysis import analysis_fingerprint
from harkback_server.language.embedder import Embedder, load_embedder
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.recall.pipeline import Recaller
from harkback_server.settings import Settings
from harkback_server.vectors.embedded import EmbeddedStore
from harkback_server.vectors.index import VectorStore
from harkback_server.vectors.stage import VectorStage

log = logging.getLogger(__name__)

_IN_USE = "embedding"
_NEARLY_CAUGHT_UP = 16  # changes; a busy service is never quite level


@dataclass(frozen=True, eq=False)
class VectorSpace:
    settings: EmbeddingSettings
    embedder: Embedder
    recaller: Recaller
    analysis: ModelStage
    vectors: VectorStage


class _Recorded(msgspec.Struct):
    fingerprint: str
    settings: dict[str, object]


class VectorSpaces:
    """The space that answers queries, and, after a change of model, the one being built to replace it."""

    def __init__(
        self,
        settings: Settings,
        node: str,
        journal: Journal,
        workers: Workers,
        indexer: Indexer,
        abandon_old: bool,
    ) -> None:
        self._settings, self._journal, self._workers, self._indexer = settings, journal, workers, indexer
        self._embedded = EmbeddedStore(settings.data / "vectors")
        self._store: VectorStore = self._embedded
        self._home = node
        if settings.vectors.url:
            from harkback_server.vectors.remote import LOCAL_MODE, RemoteStore  # a second to import

            self._store = RemoteStore(settings.vectors)
            self._home = node if settings.vectors.url == LOCAL_MODE else ""
        self.on_swap: Callable[[], None] = lambda: None

        old = self._old_model(load_embedder(settings.embedding), abandon_old)
        self.active = self._open(old or settings.embedding)
        self.next = self._open(settings.embedding) if old else None
        self._record(self.active)
        self.remove_stray_files()
        if old:
            log.warning("the embedding model has changed; the old one answers until the new index is built")

    @property
    def all(self) -> list[VectorSpace]:
        return [space for space in (self.active, self.next) if space]

    def remove_stray_files(self) -> None:
        """Embedded indexes that are out of use, or that a crash left half built."""
        with ExitStack() as held:
            for space in self.all:
                held.enter_context(space.vectors.rebuilding)
            for name in set(self._embedded.names()) - {space.vectors.index_name for space in self.all}:
                self._embedded.destroy(name)

    def remove_old_collections(self) -> None:
        """Those of earlier models on the Qdrant server, which no deletion reaches any more."""
        if self._home:
            return
        with self._journal.read() as connection:
            recorded = states_starting(connection, "vectors::")
        for state, name in recorded.items():
            if name and not any(state.endswith(space.analysis.name) for space in self.all):
                self._store.destroy(name)
                with self._journal.write() as connection:
                    write_state(connection, state, "")

    def swap_if_ready(self) -> None:
        new = self.next
        if new is None or self._indexer.backlog(new.vectors) > _NEARLY_CAUGHT_UP:
            return
        self._record(new)
        old, self.active, self.next = self.active, new, None
        self.on_swap()
        self._indexer.remove_stage(old.vectors)
        self._indexer.remove_stage(old.analysis)
        old.vectors.retire()
        log.info("the new embedding model has taken over")

    def _old_model(self, wanted: Embedder, abandon: bool) -> EmbeddingSettings | None:
        """The model that built the index, if that is not the wanted one and it is still needed."""
        with self._journal.read() as connection:
            stored = read_state(connection, _IN_USE)
            if abandon or stored is None or not any(latest_changes(connection).values()):
                return None
        recorded = msgspec.json.decode(stored, type=_Recorded)
        if recorded.fingerprint == wanted.fingerprint:
            return None
        old = EmbeddingSettings.model_validate(recorded.settings)
        if old.url == self._settings.embedding.url:  # a key is for one endpoint, and is never stored
            old = old.model_copy(update={"api_key": self._settings.embedding.api_key})
        try:
            if load_embedder(old).fingerprint == recorded.fingerprint:
                return old
        except SetupError:
            pass
        raise SetupError(
            f"the index was built with another embedding model ({old.model}), which is gone or has changed. "
            f"Put it back, or run `harkback reindex --data {self._settings.data}` with the new settings."
        )

    def _open(self, settings: EmbeddingSettings) -> VectorSpace:
        embedder = load_embedder(settings)
        model = partial(models.embed, settings, embedder.fingerprint)
        analysis = ModelStage(self._journal, self._workers, f"embed:{analysis_fingerprint(embedder)}", model)
        vectors = VectorStage(
            self._journal, self._workers, self._indexer, self._store, self._home, analysis, embedder.width
        )
        return VectorSpace(
            settings, embedder, Recaller.load(embedder, self._settings.recall), analysis, vectors
        )

    def _record(self, space: VectorSpace) -> None:
        recorded = _Recorded(
            space.embedder.fingerprint, space.settings.model_dump(mode="json", exclude={"api_key"})
        )
        value = msgspec.json.encode(recorded).decode()
        with self._journal.read() as connection:
            if read_state(connection, _IN_USE) == value:
                return  # so that the service starts, and answers, on a full disk
        with self._journal.write() as connection:
            write_state(connection, _IN_USE, value)
