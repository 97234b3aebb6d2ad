"""The parse stage's work. `parse_turns` runs in a worker; the rest is cheap and imports no spaCy."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from harkback_graph.mentions.finder import MentionFinder
from harkback_graph.mentions.parsed import pack_parse
from harkback_server.entities.settings import EntitySettings
from harkback_server.turns import Role, Turn

_VERSION = 1  # raise it when the rules, lists or weights change, and every turn is parsed again


def parse_fingerprint(settings: EntitySettings) -> str:
    meta = _model_meta(settings.model)
    chosen = settings.model_dump_json(include={"vocabulary", "parsed_words", "parsed_agent_words"})
    digest = hashlib.sha256(chosen.encode() + (meta.read_bytes() if meta else b""))
    return f"{_VERSION}-{digest.hexdigest()[:12]}"


def missing_model_warning(settings: EntitySettings) -> str:
    """What to say at start and in the status when only the rules can run; else empty."""
    if _model_meta(settings.model):
        return ""
    return (
        f"the spaCy model {settings.model} is not installed, so mentions come from rules alone. "
        f"Run `python -m spacy download {settings.model}` and restart; stored turns are then linked again"
    )


def _model_meta(model: str) -> Path | None:
    """The file that describes the model, which is a folder or an installed package."""
    package = find_spec(model) if model.isidentifier() else None
    meta = (Path(package.origin).parent if package and package.origin else Path(model)) / "meta.json"
    return meta if model and meta.is_file() else None


def parse_turns(settings: EntitySettings, turns: Sequence[Turn]) -> list[bytes]:
    texts = [
        ("" if turn.role == Role.TOOL else turn.text, _words_for_model(settings, turn)) for turn in turns
    ]
    return [pack_parse(parsed) for parsed in _finder(settings.model_dump_json()).parse(texts)]


def _words_for_model(settings: EntitySettings, turn: Turn) -> int:
    if turn.role == Role.AGENT and turn.text.count(" ") >= settings.parsed_agent_words:
        return 0
    return settings.parsed_words


@lru_cache(maxsize=1)
def _finder(settings_json: str) -> MentionFinder:
    settings = EntitySettings.model_validate_json(settings_json)
    if not _model_meta(settings.model):
        return MentionFinder(None, settings.vocabulary)
    from harkback_graph.mentions.tagging import Tagger  # imports spaCy

    return MentionFinder(Tagger(settings.model), settings.vocabulary)
