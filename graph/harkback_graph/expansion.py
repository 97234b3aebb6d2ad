"""One hop of Recall: from turns, through the entities that they mention, to other turns."""

from dataclasses import dataclass

import numpy as np

from harkback_graph.columns import Floats, Integers, best_of_each
from harkback_graph.user_graph import UserGraph

# Together these bound a hop's work, whatever the length of the history.
_ENTITIES_A_HOP = 32
_TURNS_AN_ENTITY = 16


@dataclass(frozen=True, slots=True)
class Bridges:
    """Entities to go through. `origins` are places in the turns that the hop starts from."""

    nodes: Integers
    strengths: Floats
    origins: Integers


def bridges_from(graph: UserGraph, turns: Integers, strengths: Floats) -> Bridges:
    """The strongest entities of these turns. One that is in many turns says little about any, and is damped."""
    mentions = graph.mentions
    rows = mentions.find("turn", turns, latest=_ENTITIES_A_HOP)
    rows = rows[graph.mention_counts[mentions["node"][rows]] > 1]
    nodes = mentions["node"][rows]
    order = np.argsort(turns)
    origins = order[turns[order].searchsorted(mentions["turn"][rows])]
    passed = strengths[origins] * mentions["confidence"][rows] / np.sqrt(graph.mention_counts[nodes] - 1)
    best = best_of_each(nodes, passed)
    best = best[np.argsort(-passed[best], kind="stable")[:_ENTITIES_A_HOP]]
    return Bridges(nodes[best], passed[best], origins[best])


def cross(graph: UserGraph, bridges: Bridges) -> tuple[Integers, Integers]:
    """The latest turns of each bridge, and for each turn its place in `bridges`."""
    rows = graph.mentions.find("node", bridges.nodes, latest=_TURNS_AN_ENTITY)
    order = np.argsort(bridges.nodes)
    return graph.mentions["turn"][rows], order[
        bridges.nodes[order].searchsorted(graph.mentions["node"][rows])
    ]
