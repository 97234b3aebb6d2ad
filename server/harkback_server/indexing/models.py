"""The two models, as a worker runs them."""

from collections.abc import Sequence

from harkback_server.entities.parsing import parse_turns
from harkback_server.entities.settings import EntitySettings
from harkback_server.errors import UnavailableError
from harkback_server.indexing.model_stage import Heard
from harkback_server.language.analysis import analyse
from harkback_server.language.embedder import load_embedder
from harkback_server.language.settings import EmbeddingSettings


def embed(settings: EmbeddingSettings, fingerprint: str, turns: Sequence[Heard]) -> list[bytes]:
    embedder = load_embedder(settings)
    if embedder.fingerprint != fingerprint:
        raise UnavailableError(
            "the embedding model's files have changed since the start; restart the service"
        )
    return [analyse(embedder, heard.turn, heard.previous, heard.time_zone) for heard in turns]


def parse(settings: EntitySettings, turns: Sequence[Heard]) -> list[bytes]:
    return parse_turns(settings, [heard.turn for heard in turns])
