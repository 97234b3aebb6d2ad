"""Names an episode after the things that it dwells on."""

from collections import Counter
from collections.abc import Mapping, Sequence

from harkback_graph.entities import Form, unpack_links
from harkback_server.language.terms import terms
from harkback_server.turns import Turn

_THINGS = 3
_LONGEST = 60  # characters
_OF_AN_AGENT = 0.3


def make_title(turns: Sequence[Turn], links: Mapping[int, bytes]) -> str:
    """`links` holds each turn's mentions. No other turn's words are used, as it may be forgotten."""
    speakers = set(terms(" ".join(turn.speaker for turn in turns)))
    weights: Counter[int] = Counter()
    names: dict[int, str] = {}
    for turn in turns:
        weight = _OF_AN_AGENT if turn.by_agent else 1
        mentions = unpack_links(links[turn.number]).mentions if turn.number in links else ()
        for entity, mention in {each.entity: each for each in reversed(mentions)}.items():
            if mention.form is not Form.PRONOUN and len(mention.text) <= _LONGEST:
                weights[entity] += round(100 * weight * (0.5 + mention.confidence))
                names.setdefault(entity, mention.text.removeprefix("my ").removeprefix("My "))
    chosen: list[str] = []
    for entity, _ in weights.most_common():
        if len(chosen) < _THINGS and set(terms(names[entity])) - speakers - set(terms(" ".join(chosen))):
            chosen.append(names[entity])
    title = " ".join((", ".join(chosen) or max((turn.text[:_LONGEST] for turn in turns), key=len)).split())
    return title[:1].upper() + title[1:]
