"""The graph's side of a hop in Recall: from a turn, through the entities that it mentions, to other turns.

Every step reads a bounded number of rows, so a name that is in 5,000 turns costs no more than one in 16.
With so few, plain Python is several times quicker than calls to numpy.
"""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from rapidfuzz import fuzz, process

from harkback_graph.entities import Form
from harkback_graph.mentions.roles import ROLES
from harkback_graph.text.sounds import likeness
from harkback_graph.text.words import singular, split_words
from harkback_graph.user_graph import UserGraph

_MENTIONS_A_TURN = 24
_MENTIONS_AN_ENTITY = 16  # the latest
_RARE = 4  # turns; a name in no more than these is likely to lead somewhere
_QUERY_WORDS, _NAME_WORDS = 48, 3
_KEYS_COMPARED, _KEYS_READ_ALOUD = 20_000, 12
_NAME, _PRONOUN = Form.NAME.value, Form.PRONOUN.value


class Bridge(msgspec.Struct, frozen=True, gc=False):
    """An entity, as one turn or the query mentions it."""

    node: int
    key: str
    form: int  # a `Form`
    turn_count: int
    is_named: bool  # some mention of it is a proper name
    is_typed: bool  # it is known to be a person, a medicine or the like


class Outlook(NamedTuple):
    """What a turn holds, seen from the entity by which it was reached."""

    is_first: bool  # to mention that entity
    has_rare_name: bool
    introduces_name: bool  # it is the first to mention a name that comes up again
    mention_count: int


def bridges_in(graph: UserGraph, turn: int) -> list[Bridge]:
    return _bridges(graph, graph.mentions.find_one("turn", turn, _MENTIONS_A_TURN))


def bridges_named_in(graph: UserGraph, query: str) -> list[Bridge]:
    """The entities that the query names ("Dr Okafor") or describes ("my mum")."""
    words = split_words(query)[-_QUERY_WORDS:]
    keys: list[str] = []
    for first, word in enumerate(words):
        keys += (phrase := word.key, singular(word.key))
        for following in words[first + 1 : first + _NAME_WORDS]:
            keys += (f"{phrase} {singular(following.key)}", phrase := f"{phrase} {following.key}")
        if role := ROLES.match(words, first):
            keys.append(role[2].name)
    return _keyed(graph, dict.fromkeys(keys))


def bridges_sounding_like(graph: UserGraph, word: str) -> list[Bridge]:
    """The entities with a name that a recogniser could have written as this word."""
    keys = graph.keys.values[-_KEYS_COMPARED:]
    near = process.extract(word, keys, scorer=fuzz.ratio, limit=_KEYS_READ_ALOUD)
    return _keyed(graph, (key for key, _, _ in near if likeness(word, key)))


def cross(graph: UserGraph, node: int) -> dict[int, bool]:
    """The entity's latest turns, each with whether it has only a pronoun for it."""
    turns, forms = graph.mentions.cells("turn", "form")
    reached: dict[int, bool] = {}
    for row in graph.mentions.find_one("node", node, _MENTIONS_AN_ENTITY)[-_MENTIONS_AN_ENTITY:]:
        reached[turns[row]] = reached.get(turns[row], True) and forms[row] == _PRONOUN
    return reached


def outlook(graph: UserGraph, turn: int, node: int) -> Outlook:
    nodes, forms, is_first = graph.mentions.cells("node", "form", "is_first")
    rows = graph.mentions.find_one("turn", turn, _MENTIONS_A_TURN)
    introduces_it = has_rare_name = introduces_name = False
    for row in rows:
        if nodes[row] == node:
            introduces_it |= is_first[row]
        elif forms[row] == _NAME and (count := graph.turn_counts.item(nodes[row])) > 1:
            has_rare_name |= count <= _RARE
            introduces_name |= is_first[row]
    return Outlook(introduces_it, has_rare_name, introduces_name, len(rows))


def _keyed(graph: UserGraph, keys: Iterable[str]) -> list[Bridge]:
    codes = (code for code in map(graph.keys.code, keys) if code is not None)
    rows = [row for code in codes for row in graph.mentions.find_one("key", code, _RARE)]
    return [bridge for bridge in _bridges(graph, rows) if bridge.form != _PRONOUN]


def _bridges(graph: UserGraph, rows: list[int]) -> list[Bridge]:
    """One for each entity, by its most telling mention."""
    nodes, keys, forms = graph.mentions.cells("node", "key", "form")
    chosen = {nodes[row]: row for row in sorted(rows, key=forms.__getitem__, reverse=True)}
    turns, names, typed = graph.turn_counts.data, graph.name_counts.data, graph.typed_counts.data
    return [
        Bridge(node, graph.keys.values[keys[row]], forms[row], turns[node], names[node] > 0, typed[node] > 0)
        for node, row in chosen.items()
    ]
