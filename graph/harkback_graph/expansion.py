"""The graph's side of a hop in Recall: from turns, through the entities that they mention, to other turns.

Every step reads a bounded number of rows, so a name that is in 5,000 turns costs no more than one in 16.
"""

from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz, process

from harkback_graph.columns import Floats, Integers, best_of_each
from harkback_graph.entities import THING, Form
from harkback_graph.mentions.roles import ROLES
from harkback_graph.text.sounds import likeness
from harkback_graph.text.words import keys_of, singular, split_words
from harkback_graph.user_graph import UserGraph

_MENTIONS_A_TURN = 24
_MENTIONS_AN_ENTITY = 16  # the latest
_RARE = 5  # mentions; a name with no more than these is likely to lead somewhere
_QUERY_WORDS, _NAME_WORDS = 48, 3
_KEYS_COMPARED, _KEYS_READ_ALOUD = 20_000, 12


@dataclass(frozen=True, slots=True)
class Crossing:
    """Where some entities lead."""

    # By turn reached.
    places: Integers  # of its entity, among those given
    turns: Integers
    by_pronoun: Floats
    # By entity.
    named: Floats  # the share of its mentions that are proper names, pronouns aside
    typed: Floats  # 1 if it is known to be a person, a medicine or the like
    degrees: Floats  # about how many turns mention it


def mentions_in(graph: UserGraph, turns: Integers) -> tuple[Integers, Integers]:
    """One mention of each entity in each of these distinct turns, and its turn's place among them."""
    mentions = graph.mentions
    rows = mentions.find("turn", turns, latest=_MENTIONS_A_TURN)
    places = _places(turns, mentions["turn"][rows])
    best = best_of_each(places << 32 | mentions["node"][rows], -mentions["form"][rows])
    return rows[best], places[best]


def cross(graph: UserGraph, nodes: Integers) -> Crossing:
    """`nodes` are distinct."""
    mentions, count = graph.mentions, len(nodes)
    rows = mentions.find("node", nodes, latest=_MENTIONS_AN_ENTITY)
    places, forms = _places(nodes, mentions["node"][rows]), mentions["form"][rows]
    is_typed = mentions["type"][rows] != next(iter(graph.kinds.known([THING])), -1)
    best = best_of_each(places << 40 | mentions["turn"][rows], -forms)
    unread = graph.mention_counts[nodes] - np.bincount(places, minlength=count)
    return Crossing(
        places=places[best],
        turns=mentions["turn"][rows[best]],
        by_pronoun=(forms[best] == Form.PRONOUN).astype(np.float32),
        named=np.bincount(places, forms == Form.NAME, count)
        / np.maximum(np.bincount(places, forms != Form.PRONOUN, count), 1),
        typed=np.minimum(np.bincount(places, is_typed, count), 1.0),
        degrees=(np.bincount(places[best], minlength=count) + unread).astype(np.float32),
    )


def leads_onward(graph: UserGraph, turns: Integers, nodes: Integers) -> tuple[Floats, Floats, Floats]:
    """For each turn, reached through that entity: whether it has another rare name, whether it is the first
    to mention another name that comes up again, and how many mentions it has.
    """
    mentions = graph.mentions
    distinct, inverse = np.unique(turns, return_inverse=True)
    rows = mentions.find("turn", distinct, latest=_MENTIONS_A_TURN)
    places, others = distinct.searchsorted(mentions["turn"][rows]), mentions["node"][rows]
    counts = graph.mention_counts[others]
    recurring = (mentions["form"][rows] == Form.NAME) & (counts > 1)

    def has_another(chosen: Integers) -> Floats:
        lowest, highest = np.full(len(distinct), np.inf), np.full(len(distinct), -np.inf)
        np.minimum.at(lowest, places[chosen], others[chosen].astype(np.float64))
        np.maximum.at(highest, places[chosen], others[chosen].astype(np.float64))
        found: Floats = ((lowest[inverse] < nodes) | (highest[inverse] > nodes)).astype(np.float32)
        return found

    sizes = np.bincount(places, minlength=len(distinct))[inverse].astype(np.float32)
    return (
        has_another(recurring & (counts <= _RARE)),
        has_another(recurring & mentions["is_first"][rows]),
        sizes,
    )


def mentions_named_in(graph: UserGraph, query: str) -> Integers:
    """One mention of each entity that the query names ("Dr Okafor") or describes ("my mum")."""
    words = split_words(query)[-_QUERY_WORDS:]
    keys = set()
    for first in range(len(words)):
        for stop in range(first + 1, min(first + _NAME_WORDS, len(words)) + 1):
            keys |= {key := keys_of(words, first, stop), singular(key)}
        if role := ROLES.match(words, first):
            keys.add(role[2].name)
    return _one_each(graph, graph.mentions.find("key", graph.keys.known(keys), latest=_MENTIONS_AN_ENTITY))


def mentions_sounding_like(graph: UserGraph, word: str) -> Integers:
    """One mention of each entity with a name that a recogniser could have written as this word."""
    near = process.extract(
        word, graph.keys.values[-_KEYS_COMPARED:], scorer=fuzz.ratio, limit=_KEYS_READ_ALOUD
    )
    keys = graph.keys.known(key for key, _, _ in near if likeness(word, key))
    return _one_each(graph, graph.mentions.find("key", keys, latest=_MENTIONS_AN_ENTITY))


def _one_each(graph: UserGraph, rows: Integers) -> Integers:
    rows = rows[graph.mentions["form"][rows] != Form.PRONOUN]
    return rows[best_of_each(graph.mentions["node"][rows], rows)]


def _places(distinct: Integers, values: Integers) -> Integers:
    order = np.argsort(distinct)
    return order[distinct[order].searchsorted(values)]
