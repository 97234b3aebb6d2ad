"""What can be asked of one user's graph, answered with the turns' ids, speakers and dates."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from harkback_graph.columns import Integers
from harkback_graph.entities import LISTED_CONFIDENCE, SPEAKER, Mention
from harkback_graph.network import MENTIONED_WITH, Edge, Network, typed_edges
from harkback_graph.picture import Picture, ShownEdge, ShownEntity
from harkback_graph.search import resolve_entity
from harkback_server.errors import NotFoundError
from harkback_server.graph.view import GraphView
from harkback_server.history.history import History
from harkback_server.turns import NO_CALL, Role, Turn

# How many of its strongest pairs each entity keeps in a drawing; more make a hairball.
_PAIRS_IN_A_PART, _PAIRS_OF_NEIGHBOURS = 3, 2
_RELATION_SOURCES = 10
_MOST_RELATIONS = 100
_SCAN = 512  # turns searched for mentions at a time


@dataclass(frozen=True)
class Atlas:
    """Use it under the user's lock. What it returns stays valid afterwards."""

    graph: GraphView
    history: History

    def resolve(self, id_or_name: str, field: str) -> int:
        node = resolve_entity(self.graph, id_or_name)
        if node is None:
            raise NotFoundError("no entity has this id or a name like it", field)
        return node

    def show(self, node: int, distance: int = 0) -> ShownEntity:
        entity, count = self.graph.entity(node), int(self.graph.mention_counts[node])
        return ShownEntity(
            str(entity.id), entity.name, entity.type, entity.aliases, entity.descriptions, count, distance
        )

    def numbers_of(self, keys: Collection[tuple[str, str]]) -> Integers:
        """Of the turns with these call and turn ids, ascending. An empty turn id means the whole call."""
        history, call_ids = self.history, {call_id for call_id, _ in keys}
        rows = [history.call_rows(call_id) for call_id in call_ids]
        if NO_CALL in call_ids:
            rows.append(np.flatnonzero(history.alive & (history.roles == Role.NOTE)))
        turns = (history.turns[row] for some in rows for row in some.tolist())
        named = [
            turn.number for turn in turns if (turn.call_id, turn.id) in keys or (turn.call_id, "") in keys
        ]
        return np.sort(np.array(named, np.int64))

    def mentions(
        self,
        numbers: Integers,
        after: tuple[int, ...] = (),
        node: int | None = None,
        include_weak: bool = False,
    ) -> Iterator[tuple[Turn, Mention]]:
        """Those in the turns with these ascending numbers, past a turn's number, a start and an end."""
        table = self.graph.mentions
        for first in range(int(numbers.searchsorted(after[0])) if after else 0, len(numbers), _SCAN):
            rows = table.find("turn", numbers[first : first + _SCAN])
            if node is not None:
                rows = rows[table["node"][rows] == node]
            elif not include_weak:
                rows = rows[table["confidence"][rows] >= LISTED_CONFIDENCE]
            places = zip(*(table[name][rows].tolist() for name in ("turn", "start", "stop")), strict=True)
            for place, row in sorted(zip(places, rows.tolist(), strict=True)):
                if place > after:
                    yield self._turn(place[0]), self.graph.mention(row)

    def timeline(
        self, node: int, newest_first: bool, after: tuple[int, int] | None = None
    ) -> Iterator[tuple[Turn, list[Mention]]]:
        """The turns that mention the entity, past a time and a turn's number."""
        numbers = self.graph.turns_of(node)
        rows = self.history.rows_of(numbers)
        sign = -1 if newest_first else 1
        times, numbers = sign * self.history.said_at[rows], sign * numbers
        order = np.lexsort((numbers, times))
        if after:
            time, number = sign * after[0], sign * after[1]
            order = order[(times[order] > time) | ((times[order] == time) & (numbers[order] > number))]
        for row in rows[order]:
            turn = self.history.turns[row]
            yield turn, [mention for _, mention in self.mentions(np.array([turn.number]), node=node)]

    def relations(self, node: int) -> Picture:
        table = self.graph.relations
        rows = np.union1d(table.find("subject", [node]), table.find("object", [node]))
        edges = sorted(typed_edges(self.graph, rows, self._clock), key=lambda edge: -len(edge.turns))
        return self._draw({node: 0}, edges[:_MOST_RELATIONS])

    def neighbours(self, node: int, degrees: int, limit: int) -> tuple[Picture, int]:
        """Also how many neighbours there are in all."""
        around = self._network.neighbourhood(node, degrees, limit)
        nodes = list(around.distances)
        pairs = [*around.ties, *self._network.pairs_among(nodes, _PAIRS_OF_NEIGHBOURS)]
        return self._draw(around.distances, self._edges(self._relations_among(nodes), pairs)), around.total

    def paths(self, start: int, goal: int, degrees: int, limit: int) -> list[Picture]:
        def step(pair: tuple[int, int]) -> Edge:
            relations = self._relations_among(pair)
            return max(self._edges(relations, [pair]), key=lambda edge: len(edge.turns))

        return [
            self._draw({node: distance for distance, node in enumerate(path)}, [*map(step, pairwise(path))])
            for path in self._network.paths(start, goal, degrees, limit)
        ]

    def picture(self, nodes: Sequence[int], every_edge: bool = False, with_speakers: bool = True) -> Picture:
        pairs = self._network.pairs_among(nodes, None if every_edge else _PAIRS_IN_A_PART)
        speaker = self.graph.ids.known([SPEAKER] if with_speakers else []).tolist()
        edges = self._edges(self._relations_among([*nodes, *speaker]), pairs)
        return self._draw(dict.fromkeys(nodes, 0), edges)

    @property
    def _network(self) -> Network:
        return self.graph.network(self._clock)

    def _clock(self, numbers: Integers) -> Integers:
        return self.history.said_at[self.history.rows_of(numbers)]

    def _turn(self, number: int) -> Turn:
        row = self.history.row_of(number)
        assert row is not None  # the graph and the history catch up from one snapshot
        return self.history.turns[row]

    def _relations_among(self, nodes: Sequence[int]) -> list[Edge]:
        table = self.graph.relations
        rows = table.find("subject", nodes)
        objects = table["object"][rows]
        return typed_edges(
            self.graph, rows[np.isin(objects, nodes) & (objects != table["subject"][rows])], self._clock
        )

    def _edges(self, relations: list[Edge], pairs: Iterable[tuple[int, int]]) -> list[Edge]:
        related = {frozenset((edge.subject, edge.object)) for edge in relations}
        return relations + self._network.edges([pair for pair in pairs if frozenset(pair) not in related])

    def _draw(self, distances: Mapping[int, int], edges: Sequence[Edge]) -> Picture:
        """Adds the entities at the edges' ends. An edge from "I" becomes one for each who said so."""
        entities = {node: self.show(node, distance) for node, distance in distances.items()}
        speakers: dict[str, ShownEntity] = {}
        shown = []
        for edge in edges:
            ends = (edge.subject, edge.object)
            for node in ends:
                if node not in entities and self.graph.mention_counts[node]:
                    entities[node] = self.show(node)
            subject, object = map(entities.get, ends)
            if subject and object:
                shown.append(self._date(subject.id, edge.predicate, object.id, edge.turns))
            elif all(node in entities or self.graph.ids.values[node] == SPEAKER for node in ends):
                for speaker, numbers in self._by_speaker(edge.turns).items():
                    speakers[speaker.id] = speaker
                    shown.append(
                        self._date((subject or speaker).id, edge.predicate, (object or speaker).id, numbers)
                    )
        return Picture([*entities.values(), *speakers.values()], shown)

    def _by_speaker(self, numbers: Integers) -> dict[ShownEntity, Integers]:
        said = defaultdict(list)
        for number, row in zip(numbers.tolist(), self.history.rows_of(numbers).tolist(), strict=True):
            said[speaker_of(self.history.turns[row])].append(number)
        return {speaker_entity(name): np.array(some) for name, some in said.items()}

    def _date(self, subject_id: str, predicate: str, object_id: str, numbers: Integers) -> ShownEdge:
        count = 1 if predicate == MENTIONED_WITH else _RELATION_SOURCES
        latest = [self._turn(number) for number in numbers[: -count - 1 : -1].tolist()]
        first = latest[-1] if len(numbers) <= count else self._turn(numbers.item(0))
        sources = tuple((turn.call_id, turn.id) for turn in latest)
        return ShownEdge(
            subject_id, predicate, object_id, len(numbers), first.said_at, latest[0].said_at, sources
        )


def speaker_of(turn: Turn) -> str:
    return turn.speaker or ("Agent" if turn.role == Role.AGENT else "Caller")


def speaker_entity(name: str) -> ShownEntity:
    return ShownEntity(f"speaker:{name}", name, "speaker")
