"""Follows entities from the best matches, and from the query, to the turns that complete their story."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from math import sqrt
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from harkback_graph.expansion import bridges_named_in, bridges_sounding_like
from harkback_graph.user_graph import UserGraph
from harkback_server.history.history import History
from harkback_server.language.lexicon import load_lexicon
from harkback_server.language.terms import content_words, stem, term_ids
from harkback_server.recall.hits import Allowed, Hit, Step
from harkback_server.recall.probe import Probe
from harkback_server.recall.ties import QUERY, WEIGHTS, Tie, find_ties, turns_of

_SEEDS, _BEAM = 8, 4  # turns that the first hop starts from, and each later one
_WORTH_A_HOP, _WORTH_KEEPING = 0.04, 0.02
_MOST_RAISED = 8
_FROM_THE_QUERY = 0.5  # its strength as a start, against the best hit's
_SLACK = 1.5  # ties from one turn compete: they halve one another when their chances add up to this
_WHOLE_CHAIN = 0.9  # a turn is worth at least this much of one that it leads to
_MISHEARD, _MISHEARD_WORDS, _UNKNOWN_WORD = 0.5, 2, 0.9


class _Chain(NamedTuple):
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
    weights: Sequence[float] = WEIGHTS,
) -> list[Hit]:
    """The hits with linked turns added or raised, best first."""
    if not hops or not hits:
        return hits
    named = bridges_named_in(graph, probe.topic.text)
    reached = _misheard(history, graph, probe, allowed)
    frontier = {hit.row: _Chain(hit.relevance, (hit.row,)) for hit in hits[:_SEEDS]}
    frontier[QUERY] = _Chain(_FROM_THE_QUERY * hits[0].relevance, (QUERY,))
    for _ in range(hops):
        starts = {row: chain.strength for row, chain in frontier.items() if chain.strength >= _WORTH_A_HOP}
        if not starts:
            break
        longer = _extend(frontier, find_ties(history, graph, probe, allowed, starts, named, weights), reached)
        reached |= longer
        frontier = dict(islice(longer.items(), _BEAM))
    strongest = sorted(reached.values(), key=lambda chain: -chain.strength)[:_MOST_RAISED]
    return _merge(history, graph, hits, strongest) if strongest else hits


def _extend(
    frontier: Mapping[int, _Chain], ties: list[Tie], reached: Mapping[int, _Chain]
) -> dict[int, _Chain]:
    """The strongest new chain to each turn, strongest first. None goes through a turn or an entity twice."""
    totals: defaultdict[int, float] = defaultdict(float)
    likeliest = {(tie.start, tie.row): tie for tie in sorted(ties, key=lambda tie: tie.chance)}
    for tie in likeliest.values():
        totals[tie.start] += tie.chance
    shares = [frontier[tie.start].strength * tie.chance / (1 + totals[tie.start] / _SLACK) for tie in ties]
    longer: dict[int, _Chain] = {}
    for strength, (start, node, row, _, _) in sorted(zip(shares, ties, strict=True), reverse=True):
        chain, least = frontier[start], reached[row].strength if row in reached else _WORTH_KEEPING
        if strength > least and row not in longer and row not in chain.rows and node not in chain.nodes:
            longer[row] = _Chain(strength, (*chain.rows, row), (*chain.nodes, node))
    return longer


def _misheard(history: History, graph: UserGraph, probe: Probe, allowed: Allowed) -> dict[int, _Chain]:
    """The turns of an entity that the query spells in a way that no turn does."""
    if not np.any((probe.keywords.counts == 0) & (probe.keywords.rarity >= _UNKNOWN_WORD)):
        return {}
    words = content_words(probe.topic.text)
    ids = term_ids(map(stem, words))
    unknown = (history.passages.holders(ids) == 0) & (load_lexicon().look_up(ids)[0] >= _UNKNOWN_WORD)
    return {
        row: _Chain(_MISHEARD / sqrt(bridge.turn_count), (QUERY, row), (bridge.node,), misheard=True)
        for place in np.flatnonzero(unknown)[-_MISHEARD_WORDS:]
        for bridge in bridges_sounding_like(graph, words[place])
        if bridge.is_named or bridge.is_typed
        for row, by_pronoun in turns_of(history, graph, bridge.node)
        if allowed[row] and not by_pronoun
    }


def _merge(history: History, graph: UserGraph, hits: list[Hit], chains: list[_Chain]) -> list[Hit]:
    """A turn's match and its link are two chances of being right. It has a path if the link is larger."""
    found = {hit.row: hit for hit in hits}
    own = defaultdict(float, {hit.row: hit.relevance for hit in hits})
    for chain in chains:
        end, length = chain.rows[-1], len(chain.nodes)
        relevance = 1 - (1 - own[end]) * (1 - min(chain.strength, 1))
        raised = [(length, relevance)]
        if chain.strength > own[end]:
            raised += [(step, _WHOLE_CHAIN * relevance) for step in range(length)]
        for step, relevance in raised:
            row = chain.rows[step]
            hit = found.get(row) or Hit(row, 0.0)
            if row != QUERY and relevance > hit.relevance:
                found[row] = replace(
                    hit,
                    relevance=relevance,
                    signals={**hit.signals, "link": chain.strength},
                    path=hit.path or _path(history, graph, chain, step if chain.strength > own[row] else 0),
                    sure=hit.sure or chain.misheard,
                )
    return sorted(found.values(), key=lambda hit: -hit.relevance)


def _path(history: History, graph: UserGraph, chain: _Chain, length: int) -> tuple[Step, ...]:
    steps = []
    for row, node in zip(chain.rows, chain.nodes[:length], strict=False):
        entity, turn = graph.entity(node), history.turns[row]
        steps.append(Step(str(entity.id), entity.name, *(() if row == QUERY else (turn.call_id, turn.id))))
    return tuple(steps)
