"""Follows entities from the best matches to the turns that they connect."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from harkback_graph.expansion import bridges_from, cross
from harkback_server.recall.hits import Allowed, Hit, Step, Topic
from harkback_server.recall.question import Question

if TYPE_CHECKING:
    from harkback_server.working_set import WorkingSet

_BEAM = 3
_KEPT_A_HOP = 0.6


def follow_links(
    working_set: "WorkingSet", question: Question, topic: Topic, hits: list[Hit], allowed: Allowed
) -> list[Hit]:
    history, graph = working_set.history, working_set.graph
    found = {hit.row: hit for hit in hits}
    frontier = hits[:_BEAM]
    for _ in range(question.hops):
        if not frontier:
            break
        strengths = np.array([hit.relevance for hit in frontier])
        bridges = bridges_from(graph, history.numbers[[hit.row for hit in frontier]], strengths)
        numbers, places = cross(graph, bridges)
        raised = {}
        for row, place in zip(history.rows_of(numbers).tolist(), places.tolist(), strict=True):
            relevance = float(_KEPT_A_HOP * bridges.strengths[place])
            known = found.get(row, Hit(row, 0.0))
            if row >= 0 and allowed[row] and relevance > known.relevance:
                origin, entity = frontier[bridges.origins[place]], graph.entity(int(bridges.nodes[place]))
                turn = history.turns[origin.row]
                step = Step(str(entity.id), entity.name, turn.call_id, turn.id)
                raised[row] = found[row] = replace(known, relevance=relevance, path=(*origin.path, step))
        frontier = sorted(raised.values(), key=lambda hit: -hit.relevance)[:_BEAM]
    return sorted(found.values(), key=lambda hit: -hit.relevance)
