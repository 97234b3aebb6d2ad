"""One hop: the turns that share an entity with some others, and how likely each is to belong with them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from math import exp, log, log1p
from operator import itemgetter, mul
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harkback_graph.entities import Form
from harkback_graph.expansion import Bridge, bridges_in, cross, outlook
from harkback_graph.user_graph import UserGraph
from harkback_server.history.history import History
from harkback_server.language.lexicon import load_lexicon
from harkback_server.language.terms import term_id, terms
from harkback_server.recall.hits import Allowed
from harkback_server.recall.probe import Probe

QUERY = -1  # the row of a hop that starts from the query itself

# What is known before crossing comes first, so that a weak tie costs next to nothing.
SIGNALS = (
    *("bias", "query_terms", "from_query", "from_described", "from_crowd"),
    *("degree", "name", "rare_name", "typed", "rarity", "several_words", "by_word"),
    *("by_pronoun", "same_call", "other_speaker", "later"),
    *("is_first", "has_rare_name", "introduces_name", "crowd", "meaning"),
)
WEIGHTS_FILE = Path(__file__).with_name("tie_weights.json")  # made by bench/fit_ties.py
WEIGHTS: Sequence[float] = itemgetter(*SIGNALS)(json.loads(WEIGHTS_FILE.read_text()))

_MOST_TIES = 32  # in one hop
_HOPE = 2.5  # log-odds that the far turn's own signals may well add
_WORTH_CROSSING = 0.04
_WORTH_A_WORD = 0.1  # the strength of a turn whose words are looked up too
_SHORT_TURN = 20  # content words
_RARE_WORD, _FEW_TURNS = 0.7, 4


class Tie(NamedTuple):
    start: int  # a row, or `QUERY`
    node: int
    row: int
    signals: tuple[float, ...]
    chance: float


class _Way(NamedTuple):
    promise: float
    start: int
    node: int
    signals: tuple[float, ...]
    rows: Sequence[int] | None  # of a word; an entity's are looked up when it is crossed


class _Key(NamedTuple):
    terms: list[int]
    rare_terms: list[int]
    rarity: float  # of its rarest word in everyday speech, from 0 to 1


def find_ties(
    history: History,
    graph: UserGraph,
    probe: Probe,
    allowed: Allowed,
    starts: Mapping[int, float],
    named: list[Bridge],
    weights: Sequence[float],
) -> list[Tie]:
    """`starts` are rows with their strengths, and `named` the entities that the query names."""
    found: dict[tuple[int, int, int], tuple[float, ...]] = {}
    ways = _ways(history, graph, probe, starts, named, weights)
    for _, start, node, signals, rows in sorted(ways, key=lambda way: -way.promise):
        if len(found) >= _MOST_TIES:
            break
        reached = turns_of(history, graph, node) if rows is None else [(row, False) for row in rows]
        for row, by_pronoun in reached:
            if row != start and allowed[row] and (rows is None or (start, node, row) not in found):
                *names, crowd = outlook(graph, history.turns[row].number, node)
                between = _compare(history, start, row)
                found[start, node, row] = (*signals, by_pronoun, *between, *names, log1p(crowd))
    if not found:
        return []
    cosines = history.similarity([row for _, _, row in found], probe.vector).tolist()
    ties = []
    for ends, signals, cosine in zip(found, found.values(), cosines, strict=True):
        signals += (4 * (cosine - probe.unrelated) / (1 - probe.unrelated),)
        start, _, row = ends
        chance = _chance(signals, weights) * _focus(history, start) * _focus(history, row)
        ties.append(Tie(*ends, signals, chance))
    return ties


def turns_of(history: History, graph: UserGraph, node: int) -> list[tuple[int, bool]]:
    """The rows of the entity's latest turns, each with whether it has only a pronoun for it."""
    found = ((history.row_of(number), by_pronoun) for number, by_pronoun in cross(graph, node).items())
    return [(row, by_pronoun) for row, by_pronoun in found if row is not None]


def _ways(
    history: History,
    graph: UserGraph,
    probe: Probe,
    starts: Mapping[int, float],
    named: list[Bridge],
    weights: Sequence[float],
) -> Iterator[_Way]:
    """The entities worth crossing. One in many turns says little about any, and its degree damps it."""

    def way(start: int, known: tuple[float, ...], bridge: Bridge, rows: list[int] | None) -> Iterator[_Way]:
        others = max((bridge.turn_count if rows is None else len(rows)) - 1, 1)
        is_rare_name = bridge.is_named and others <= 2
        signals = (*known, log(others), bridge.is_named, is_rare_name, bridge.is_typed)
        signals += (_read_key(bridge.key).rarity, " " in bridge.key, rows is not None)
        if (promise := starts[start] * _chance(signals, weights, _HOPE)) >= _WORTH_CROSSING:
            yield _Way(promise, start, bridge.node, signals, rows)

    described = {bridge.node for bridge in named if bridge.form == Form.DESCRIPTION}
    words = []
    for start, strength in starts.items():
        from_query = start == QUERY
        bridges = named if from_query else bridges_in(graph, history.turns[start].number)
        is_described = any(bridge.node in described for bridge in bridges)
        known = (
            1,
            log1p(len(probe.keywords.weights)),
            from_query,
            is_described,
            0 if from_query else log1p(len(bridges)),
        )
        for bridge in bridges:
            if bridge.turn_count > 1 or from_query:
                yield from way(start, known, bridge, None)
            if strength >= _WORTH_A_WORD and not from_query:
                key = _read_key(bridge.key)
                words += [
                    (start, known, bridge, word)
                    for word in (key.terms if bridge.is_named else key.rare_terms)
                ]

    # Linking leaves "Brompton" apart from "a Brompton Explore", but a word that few turns hold ties them.
    if words:
        ids = np.array([word for *_, word in words], np.uint32)
        places, rows = history.passages.postings.find(ids, np.full(len(ids), _FEW_TURNS + 1))
        holders: dict[int, list[int]] = {}
        for place, row in zip(places.tolist(), rows.tolist(), strict=True):
            holders.setdefault(place, []).append(row)
        for place, some in holders.items():
            if 1 < len(some) <= _FEW_TURNS:
                yield from way(*words[place][:3], some)


def _compare(history: History, start: int, row: int) -> tuple[bool, bool, bool]:
    """Whether the far turn is of the same call, by another speaker, and later."""
    if start == QUERY:
        return False, False, False
    near, far = history.turns[start], history.turns[row]
    return (
        history.call.item(start) == history.call.item(row),
        near.speaker != far.speaker,
        near.said_at < far.said_at,
    )


def _focus(history: History, row: int) -> float:
    """A long turn names many things in passing, so each says less about it."""
    return 1.0 if row == QUERY else _SHORT_TURN / max(history.passages.length.values.item(row), _SHORT_TURN)


def _chance(signals: tuple[float, ...], weights: Sequence[float], extra: float = 0) -> float:
    return 1 / (1 + exp(-extra - sum(map(mul, signals, weights))))


@lru_cache(maxsize=1 << 14)
def _read_key(key: str) -> _Key:
    ids = [term_id(term) for term in terms(key) if not term.isdigit()]
    rarity = {id: load_lexicon().rarity_of(id) for id in ids}
    return _Key(ids, [id for id in ids if rarity[id] >= _RARE_WORD], max(rarity.values(), default=0))
