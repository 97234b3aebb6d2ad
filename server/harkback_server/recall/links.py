"""Follows entities from the best matches, and from the query, to the turns that complete their story."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from harkback_graph.columns import Floats, Integers
from harkback_graph.expansion import cross, mentions_named_in, mentions_sounding_like
from harkback_graph.user_graph import UserGraph
from harkback_server.history.history import History
from harkback_server.language.lexicon import load_lexicon
from harkback_server.language.terms import content_words, stem, term_ids
from harkback_server.recall.hits import Allowed, Hit, Step
from harkback_server.recall.probe import Probe
from harkback_server.recall.ties import QUERY, Ties, find_ties

WEIGHTS_FILE = Path(__file__).with_name("tie_weights.json")  # made by bench/fit_ties.py
_WEIGHTS: Mapping[str, float] = json.loads(WEIGHTS_FILE.read_text())

_SEEDS, _BEAM = 8, 4  # turns that the first hop starts from, and each later one
_WORTH_A_HOP, _WORTH_KEEPING = 0.02, 0.004
_FROM_THE_QUERY = 0.5  # its strength as a start, against the best hit's
_GAIN, _SLACK = 1.1, 0.5  # a turn passes on at most `_GAIN` of its strength, shared among its ties
_WHOLE_CHAIN = 0.9  # a turn is worth at least this much of one that it leads to
_MISHEARD, _MISHEARD_WORDS, _UNKNOWN_WORD = 0.5, 2, 0.9


@dataclass(frozen=True, slots=True)
class _Chain:
    strength: float
    rows: tuple[int, ...]  # from the seed or `QUERY` to the turn reached
    nodes: tuple[int, ...] = ()  # the entities between them
    misheard: bool = False


def follow_links(
    history: History,
    graph: UserGraph,
    probe: Probe,
    hits: list[Hit],
    allowed: Allowed,
    hops: int,
    weights: Mapping[str, float] = _WEIGHTS,
) -> list[Hit]:
    """The hits with linked turns added or raised, best first."""
    if not hops or not hits:
        return hits
    named = mentions_named_in(graph, probe.topic.text)
    reached = _misheard(history, graph, probe, allowed)
    frontier = [_Chain(hit.relevance, (hit.row,)) for hit in hits[:_SEEDS] if hit.relevance >= _WORTH_A_HOP]
    frontier.append(_Chain(_FROM_THE_QUERY * hits[0].relevance, (QUERY,)))
    for _ in range(hops):
        starts = np.array([chain.rows[-1] for chain in frontier])
        strengths = np.array([chain.strength for chain in frontier])
        ties = find_ties(history, graph, probe, allowed, starts, strengths, named)
        longer = (
            _extend(frontier, ties, strengths[ties.origins] * _shares(ties, weights), reached) if ties else {}
        )
        reached |= longer
        frontier = [chain for chain in longer.values() if chain.strength >= _WORTH_A_HOP][:_BEAM]
        if not frontier:
            break
    return _merge(history, graph, hits, reached)


def _shares(ties: Ties, weights: Mapping[str, float]) -> Floats:
    """The chance that each turn belongs with the one before it. Ties from one turn compete."""
    chances = expit(np.array([weights[name] for name in ties.signals]) @ np.array([*ties.signals.values()]))
    shares: Floats = _GAIN * chances / (_SLACK + np.bincount(ties.origins, chances)[ties.origins])
    return shares


def _extend(
    frontier: list[_Chain], ties: Ties, strengths: Floats, reached: Mapping[int, _Chain]
) -> dict[int, _Chain]:
    """The strongest new chain to each turn, strongest first. None goes through a turn or an entity twice."""
    order = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths >= _WORTH_KEEPING)]
    longer: dict[int, _Chain] = {}
    for origin, node, row, strength in zip(
        *(column[order].tolist() for column in (ties.origins, ties.nodes, ties.rows, strengths)), strict=True
    ):
        chain = frontier[origin]
        is_best = row not in longer and (row not in reached or strength > reached[row].strength)
        if is_best and row not in chain.rows and node not in chain.nodes:
            longer[row] = _Chain(strength, (*chain.rows, row), (*chain.nodes, node))
    return longer


def _misheard(history: History, graph: UserGraph, probe: Probe, allowed: Allowed) -> dict[int, _Chain]:
    """The turns of an entity that the query spells in a way that no turn does."""
    if not np.any((probe.counts == 0) & (probe.rarity >= _UNKNOWN_WORD)):
        return {}
    words = content_words(probe.topic.text)
    ids = term_ids(map(stem, words))
    unknown = (history.passages.holders(ids) == 0) & (load_lexicon().look_up(ids)[0] >= _UNKNOWN_WORD)
    found = [
        mentions_sounding_like(graph, words[place]) for place in np.flatnonzero(unknown)[-_MISHEARD_WORDS:]
    ]
    if not sum(map(len, found)):
        return {}
    nodes: Integers = np.unique(graph.mentions["node"][np.concatenate(found)])
    crossing = cross(graph, nodes)
    rows = history.rows_of(crossing.turns)
    strengths = _MISHEARD / np.sqrt(crossing.degrees[crossing.places]) * (1 - crossing.by_pronoun / 2)
    return {
        row: _Chain(strength, (QUERY, row), (node,), misheard=True)
        for row, node, strength in zip(
            rows.tolist(), nodes[crossing.places].tolist(), strengths.tolist(), strict=True
        )
        if row >= 0 and allowed[row]
    }


def _merge(history: History, graph: UserGraph, hits: list[Hit], reached: Mapping[int, _Chain]) -> list[Hit]:
    """A turn's own match and its link are two chances of being right. It shows the path if that is the larger."""
    found = {hit.row: hit for hit in hits}
    floors: dict[int, float] = {}
    for row, chain in reached.items():
        hit = found.get(row) or Hit(row, 0.0)
        is_linked = chain.strength > hit.relevance
        found[row] = replace(
            hit,
            relevance=1 - (1 - hit.relevance) * (1 - min(chain.strength, 1)),
            signals={**hit.signals, "link": chain.strength},
            path=_path(history, graph, chain) if is_linked else (),
            sure=hit.sure or chain.misheard,
        )
        for earlier in chain.rows[:-1] if is_linked else ():
            floors[earlier] = max(floors.get(earlier, 0), _WHOLE_CHAIN * found[row].relevance)
    for row, floor in floors.items():
        if row != QUERY and found[row].relevance < floor:
            found[row] = replace(found[row], relevance=floor)
    return sorted(found.values(), key=lambda hit: -hit.relevance)


def _path(history: History, graph: UserGraph, chain: _Chain) -> tuple[Step, ...]:
    steps = []
    for row, node in zip(chain.rows, chain.nodes, strict=False):
        entity, turn = graph.entity(node), history.turns[row]
        steps.append(Step(str(entity.id), entity.name, *(() if row == QUERY else (turn.call_id, turn.id))))
    return tuple(steps)
