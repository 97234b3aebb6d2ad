"""A user's graph with the turns folded away: entities, joined when they are mentioned together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from harkback_graph.columns import Integers, best_of_each
from harkback_graph.entities import LISTED_CONFIDENCE
from harkback_graph.user_graph import UserGraph

MENTIONED_WITH = "mentioned_with"

# In a long turn, a mention is together only with this many before and after it. That keeps pairs linear.
_WINDOW = 8
_FAR = np.iinfo(np.int8).max

# Gives the times at which turns with these numbers were said.
Clock = Callable[[Integers], Integers]


@dataclass(frozen=True, slots=True)
class Edge:
    """Reads subject, predicate, object. `MENTIONED_WITH` has no direction."""

    subject: int  # a node
    predicate: str
    object: int
    turns: Integers  # the turns that say so, oldest first


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    distances: dict[int, int]  # by node, nearest and then most closely tied first
    ties: list[tuple[int, int]]  # for each node but the first, the nearer node that leads to it
    total: int  # how many there are within reach, shown or not


class Network:
    """A snapshot: it does not follow later changes of the graph."""

    def __init__(self, graph: UserGraph, clock: Clock) -> None:
        size = len(graph.ids.values)
        first, second, turns = _pairs(graph)
        self._size = size
        pairs = np.minimum(first, second).astype(np.int64) * size + np.maximum(first, second)
        order = np.lexsort((turns, clock(turns), pairs))
        pairs, turns = pairs[order], turns[order]
        distinct = (np.diff(pairs, prepend=-1) != 0) | (np.diff(turns, prepend=-1) != 0)
        self._pairs, self._turns = pairs[distinct], turns[distinct]
        low, high = np.divmod(self._pairs, max(size, 1))
        half = csr_array((np.ones(len(low), np.float32), (low, high)), shape=(size, size))
        self._counts: csr_array = (half + half.T).tocsr()  # of shared turns
        self._weights = self._counts.sum(axis=1)

    @property
    def nbytes(self) -> int:
        return int(self._pairs.nbytes + self._turns.nbytes + 8 * self._counts.nnz)

    def neighbourhood(self, node: int, degrees: int, limit: int) -> Neighbourhood:
        distances = self._distances(node, degrees)
        closeness = np.zeros(self._size, np.float32)
        closeness[node] = 1
        chosen = {node: 0}
        ties: list[tuple[int, int]] = []
        frontier = np.array([node])
        for distance in range(1, degrees + 1):
            if len(chosen) > limit or not len(frontier):
                break
            steps = self._counts[frontier].tocoo()
            outward = distances[steps.col] == distance
            sources, targets = frontier[steps.row[outward]], steps.col[outward]
            # Dividing by both ends' weights keeps a hub from being everyone's closest neighbour.
            shares = steps.data[outward] / np.sqrt(self._weights[sources] * self._weights[targets])
            shares *= closeness[sources]
            best = best_of_each(targets, shares)
            best = best[np.argsort(-shares[best], kind="stable")[: limit + 1 - len(chosen)]]
            frontier = targets[best]
            closeness[frontier] = shares[best]
            chosen |= dict.fromkeys(frontier.tolist(), distance)
            ties += zip(sources[best].tolist(), frontier.tolist(), strict=True)
        return Neighbourhood(chosen, ties, total=int(np.count_nonzero(distances < _FAR)) - 1)

    def paths(self, start: int, goal: int, degrees: int, limit: int) -> list[list[int]]:
        """The shortest paths, then those one step longer. Among equals, those that avoid hubs."""
        remaining = self._distances(goal, degrees, until=start)

        def walk(path: list[int], steps: int) -> Iterator[list[int]]:
            if path[-1] == goal:
                if not steps:
                    yield path
                return
            indptr = self._counts.indptr
            onward = self._counts.indices[indptr[path[-1]] : indptr[path[-1] + 1]]
            onward = onward[remaining[onward] < steps]
            for node in onward[np.argsort(self._weights[onward], kind="stable")].tolist():
                yield from walk([*path, node], steps - 1)

        shortest = int(remaining[start])
        lengths = [length for length in (shortest, shortest + 1) if length <= degrees]
        return list(islice((path for length in lengths for path in walk([start], length)), limit))

    def pairs_among(self, nodes: Sequence[int], strongest: int | None = None) -> list[tuple[int, int]]:
        """With `strongest`, a pair is kept only if it is among that many strongest for one of its ends."""
        among = np.array(nodes, np.int32)
        counts = self._counts[among][:, among].tocoo()
        first, second = among[counts.row], among[counts.col]
        kept = np.flatnonzero(first < second)
        if strongest is not None:
            order = np.lexsort((-counts.data / np.sqrt(self._weights[second]), counts.row))
            rows = counts.row[order]
            kept = order[np.arange(len(rows)) - rows.searchsorted(rows) < strongest]
        return list(zip(first[kept].tolist(), second[kept].tolist(), strict=True))

    def edges(self, pairs: Sequence[tuple[int, int]]) -> list[Edge]:
        """One edge for each distinct pair of neighbours."""
        ends = sorted({(min(pair), max(pair)) for pair in pairs})
        keys = np.array([low * self._size + high for low, high in ends], np.int64)
        starts, stops = self._pairs.searchsorted(keys, "left"), self._pairs.searchsorted(keys, "right")
        return [
            Edge(low, MENTIONED_WITH, high, self._turns[start:stop])
            for (low, high), start, stop in zip(ends, starts.tolist(), stops.tolist(), strict=True)
        ]

    def _distances(self, node: int, degrees: int, until: int | None = None) -> Integers:
        distances = np.full(self._size, _FAR, np.int8)
        distances[node] = 0
        for distance in range(1, degrees + 1):
            if until is not None and distances[until] < _FAR:
                break
            reached = self._counts @ (distances == distance - 1).astype(np.float32) > 0
            distances[reached & (distances == _FAR)] = distance
        return distances


def typed_edges(graph: UserGraph, rows: Integers, clock: Clock) -> list[Edge]:
    """These rows of the graph's relations, with repeats gathered into one edge."""
    columns = [graph.relations[name][rows] for name in ("turn", "object", "predicate", "subject")]
    table = np.stack(columns)[:, np.lexsort([columns[0], clock(columns[0]), *columns[1:]])]
    starts = np.flatnonzero(np.diff(table[1:], prepend=-1).any(axis=0)).tolist()
    return [
        Edge(subject, graph.kinds.values[predicate], object, table[0, start:stop])
        for (object, predicate, subject), start, stop in zip(
            table[1:, starts].T.tolist(), starts, [*starts[1:], len(rows)], strict=False
        )
    ]


def _pairs(graph: UserGraph) -> tuple[Integers, Integers, Integers]:
    """Both nodes, and the turn, of every two listed mentions that are together and of every relation."""
    mentions, relations = graph.mentions, graph.relations
    rows = np.flatnonzero(mentions["live"] & (mentions["confidence"] >= LISTED_CONFIDENCE))
    rows = rows[np.lexsort((mentions["start"][rows], mentions["turn"][rows]))]
    nodes, turns = mentions["node"][rows], mentions["turn"][rows]
    related = relations.live_rows()
    parts = [(relations["subject"][related], relations["object"][related], relations["turn"][related])]
    for gap in range(1, _WINDOW + 1):
        together = np.flatnonzero(turns[gap:] == turns[:-gap])
        parts.append((nodes[together], nodes[together + gap], turns[together]))
    first, second, turns = (np.concatenate(part) for part in zip(*parts, strict=True))
    kept = (first != second) & (graph.listed_counts[first] > 0) & (graph.listed_counts[second] > 0)
    return first[kept], second[kept], turns[kept]
