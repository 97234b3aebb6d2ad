"""GraphService."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from google.protobuf.struct_pb2 import ListValue, Struct

from harkback.v1 import graph_pb2 as pb
from harkback_graph.columns import Integers
from harkback_graph.cypher import CypherError, check_cypher
from harkback_graph.picture import Picture, as_graphml, as_json, central_entities, communities
from harkback_graph.search import find_entities, most_prominent
from harkback_server.access.grant import Scope
from harkback_server.errors import InvalidInputError, LimitReachedError
from harkback_server.graph.atlas import Atlas
from harkback_server.graph.copy import copy_graph
from harkback_server.graph.queries import query_copy
from harkback_server.graph.view import GraphView
from harkback_server.history.history import History
from harkback_server.journal.episodes import changed_episodes
from harkback_server.journal.users import find_user
from harkback_server.limits import required
from harkback_server.rpc.caller import Caller
from harkback_server.rpc.graph_messages import entity_message, graph_message, mention_message, mentioning_turn
from harkback_server.rpc.handlers import rpc
from harkback_server.rpc.wire import page, read_page_size, read_page_token

if TYPE_CHECKING:
    from harkback_server.service import Service

_ENTITIES = 50  # unless the request says
_RANKED_ENTITIES = 2000  # that communities and centrality are worked out among
_PIECE = 1 << 20  # bytes
_WRITERS = {
    pb.GRAPH_FORMAT_UNSPECIFIED: as_json,
    pb.GRAPH_FORMAT_JSON: as_json,
    pb.GRAPH_FORMAT_GRAPHML: as_graphml,
}


class GraphServicer:
    def __init__(self, service: "Service") -> None:
        self._service = service
        self._limits = service.settings.limits
        self._settings = service.settings.graph

    @rpc(Scope.READ)
    def list_mentions(self, request: pb.ListMentionsRequest, caller: Caller) -> pb.ListMentionsResponse:
        size, after = (
            read_page_size(request.page_size),
            read_page_token(request.page_token, tuple[int, int, int]),
        )
        self._limits.check("request_turns", request.turns, "turns")
        with self._atlas(request.user_id, caller) as atlas:
            node = self._resolve(atlas, request.entity) if request.entity else None
            numbers: Integers = atlas.history.numbers if node is None else atlas.graph.turns_of(node)
            if request.turns:
                named = atlas.numbers_of({(turn.call_id, turn.turn_id) for turn in request.turns})
                numbers = named if node is None else np.intersect1d(named, numbers)
            found = atlas.mentions(numbers, after or (), node, request.include_weak)
            taken, token = page(found, size, lambda each: (each[0].number, each[1].start, each[1].end))
        return pb.ListMentionsResponse(
            mentions=[mention_message(*each) for each in taken], next_page_token=token
        )

    @rpc(Scope.READ)
    def find_entities(self, request: pb.FindEntitiesRequest, caller: Caller) -> pb.FindEntitiesResponse:
        size, start = read_page_size(request.page_size), max(read_page_token(request.page_token, int) or 0, 0)
        self._limits.check("id_characters", request.query, "query")
        self._limits.check("request_turns", request.types, "types")
        with self._atlas(request.user_id, caller) as atlas:
            nodes = find_entities(atlas.graph, request.query, set(request.types), request.include_weak)
            places, token = page(range(start, len(nodes)), size, lambda place: place + 1)
            entities = [entity_message(atlas.show(int(nodes[place]))) for place in places]
        return pb.FindEntitiesResponse(entities=entities, next_page_token=token)

    @rpc(Scope.READ)
    def get_entity(self, request: pb.GetEntityRequest, caller: Caller) -> pb.GetEntityResponse:
        limit = self._count(request.turn_limit, 5, "turn_limit")
        with self._atlas(request.user_id, caller) as atlas:
            node = self._resolve(atlas, request.entity)
            turns = (mentioning_turn(*each) for each in atlas.timeline(node, newest_first=True))
            return pb.GetEntityResponse(
                entity=entity_message(atlas.show(node)),
                relations=graph_message(atlas.relations(node)),
                turns=page(turns, limit, lambda _: 0, pb.MentioningTurn.ByteSize)[0],
            )

    @rpc(Scope.READ)
    def get_timeline(self, request: pb.GetTimelineRequest, caller: Caller) -> pb.GetTimelineResponse:
        size, after = read_page_size(request.page_size), read_page_token(request.page_token, tuple[int, int])
        with self._atlas(request.user_id, caller) as atlas:
            timeline = atlas.timeline(self._resolve(atlas, request.entity), request.newest_first, after)
            turns = (((turn.said_at, turn.number), mentioning_turn(turn, found)) for turn, found in timeline)
            taken, token = page(turns, size, lambda each: each[0], lambda each: each[1].ByteSize())
        return pb.GetTimelineResponse(turns=[message for _, message in taken], next_page_token=token)

    @rpc(Scope.READ)
    def get_neighbours(self, request: pb.GetNeighboursRequest, caller: Caller) -> pb.GetNeighboursResponse:
        self._limits.check("hops", request.degrees, "degrees")
        limit = self._count(request.limit, _ENTITIES)
        with self._atlas(request.user_id, caller) as atlas:
            picture, total = atlas.neighbours(
                self._resolve(atlas, request.entity), request.degrees or 1, limit
            )
        return pb.GetNeighboursResponse(graph=graph_message(picture), total=total)

    @rpc(Scope.READ)
    def find_paths(self, request: pb.FindPathsRequest, caller: Caller) -> pb.FindPathsResponse:
        self._limits.check("hops", request.degrees, "degrees")
        limit = self._count(request.limit, 3)
        with self._atlas(request.user_id, caller) as atlas:
            start = self._resolve(atlas, request.from_entity, "from_entity")
            goal = self._resolve(atlas, request.to_entity, "to_entity")
            paths = atlas.paths(start, goal, request.degrees or 4, limit)
        return pb.FindPathsResponse(paths=map(graph_message, paths))

    @rpc(Scope.READ)
    def get_graph(self, request: pb.GetGraphRequest, caller: Caller) -> pb.GetGraphResponse:
        limit = self._count(request.limit, _ENTITIES)
        self._limits.check("memories", request.entity_ids, "entity_ids")
        with self._atlas(request.user_id, caller) as atlas:
            named = (atlas.graph.node(entity_id) for entity_id in dict.fromkeys(request.entity_ids))
            nodes = [node for node in named if node is not None]
            picture = atlas.picture(nodes if request.entity_ids else most_prominent(atlas.graph, limit))
            total = int(np.count_nonzero(atlas.graph.listed_counts))
        return pb.GetGraphResponse(graph=graph_message(picture), total=total)

    @rpc(Scope.READ)
    def list_communities(
        self, request: pb.ListCommunitiesRequest, caller: Caller
    ) -> pb.ListCommunitiesResponse:
        limit = self._count(request.limit, _ENTITIES)
        groups = communities(self._ranked_part(request.user_id, caller))[:limit]
        return pb.ListCommunitiesResponse(
            communities=[pb.Community(entities=map(entity_message, group)) for group in groups]
        )

    @rpc(Scope.READ)
    def list_central_entities(
        self, request: pb.ListCentralEntitiesRequest, caller: Caller
    ) -> pb.ListCentralEntitiesResponse:
        limit = self._count(request.limit, _ENTITIES)
        ranked = central_entities(self._ranked_part(request.user_id, caller))
        return pb.ListCentralEntitiesResponse(entities=map(entity_message, ranked[:limit]))

    @rpc(Scope.READ)
    def export_graph(
        self, request: pb.ExportGraphRequest, caller: Caller
    ) -> Iterator[pb.ExportGraphResponse]:
        if request.format not in _WRITERS:
            raise InvalidInputError(f"{request.format} is not a format", "format")
        if request.limit < 0:
            raise InvalidInputError("must not be negative", "limit")
        with self._atlas(request.user_id, caller) as atlas:
            if not request.limit:
                self._check_size(atlas, "give a `limit`")
            picture = atlas.picture(most_prominent(atlas.graph, request.limit or None), every_edge=True)
        document = _WRITERS[request.format](picture).encode()
        for start in range(0, len(document), _PIECE):
            yield pb.ExportGraphResponse(data=document[start : start + _PIECE])

    @rpc(Scope.READ)
    def query_graph(self, request: pb.QueryGraphRequest, caller: Caller) -> pb.QueryGraphResponse:
        self._limits.check("query_characters", required(request.cypher, "cypher"), "cypher")
        self._limits.check("turn_characters", request.parameters.ByteSize(), "parameters")
        try:
            check_cypher(request.cypher)
        except CypherError as error:
            raise InvalidInputError(str(error), "cypher") from None
        with self._atlas(request.user_id, caller) as atlas, self._service.journal.read() as connection:
            self._check_size(atlas, "use the other calls of GraphService")
            user = find_user(connection, caller.user(request.user_id))
            episodes = changed_episodes(connection, user.key, 0) if user else []
            tables = copy_graph(atlas, [episode for _, episode in episodes])
        parameters = {name: _parameter(value) for name, value in request.parameters.items()}
        result = query_copy(self._service.sandbox, self._settings, tables, request.cypher, parameters)
        columns = [pb.GraphColumn(name=name, type=kind) for name, kind in result.columns]
        response = pb.QueryGraphResponse(columns=columns, truncated=result.truncated)
        for row in result.rows:
            response.rows.add().extend(row)
        return response

    @contextmanager
    def _atlas(self, user_id: str, caller: Caller) -> Iterator[Atlas]:
        with self._service.working_sets.use(caller.user(user_id)) as working_set:
            if working_set is None:
                yield Atlas(GraphView(lambda _: None), History(width=1))
            else:
                yield Atlas(working_set.graph, working_set.history)

    def _resolve(self, atlas: Atlas, id_or_name: str, field: str = "entity") -> int:
        return atlas.resolve(self._limits.id(id_or_name.strip(), field), field)

    def _count(self, count: int, default: int, field: str = "limit") -> int:
        self._limits.check("memories", count, field)
        return count or default

    def _ranked_part(self, user_id: str, caller: Caller) -> Picture:
        with self._atlas(user_id, caller) as atlas:
            nodes = most_prominent(atlas.graph, _RANKED_ENTITIES)
            return atlas.picture(nodes, every_edge=True, with_speakers=False)

    def _check_size(self, atlas: Atlas, advice: str) -> None:
        count, most = int(atlas.graph.mention_counts.sum()), self._settings.whole_graph_mentions
        if count > most:
            raise LimitReachedError(
                f"{count:,} mentions are over the limit of {most:,} (graph.whole_graph_mentions); {advice}"
            )


def _parameter(value: object) -> Any:
    """A Struct has only doubles, and Cypher wants integers for LIMIT and the like."""
    match value:
        case float() if value.is_integer() and abs(value) <= 2**53:
            return int(value)
        case ListValue():
            return [_parameter(item) for item in value.items()]
        case Struct():
            return {name: _parameter(item) for name, item in value.items()}
    return value
