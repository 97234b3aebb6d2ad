"""The parse stage's work. `parse_turns` runs in a worker; the rest is cheap and imports no spaCy."""

import re
from collections.abc import Sequence

from harkback_graph.entities import Form
from harkback_graph.mentions.parsed import ParsedTurn, Span, pack_parse
from harkback_server.entities.settings import EntitySettings
from harkback_server.turns import Turn


def parse_fingerprint(settings: EntitySettings) -> str:
    return "parse-0"


def missing_model_warning(settings: EntitySettings) -> str:
    """What to say at start and in the status when only the rules can run; else empty."""
    return ""


def parse_turns(settings: EntitySettings, turns: Sequence[Turn]) -> list[bytes]:
    return [
        pack_parse(
            ParsedTurn(
                tuple(
                    Span(*name.span(), Form.NAME) for name in re.finditer(r"(?<=[a-z] )[A-Z]\w+", turn.text)
                )
            )
        )
        for turn in turns
    ]
