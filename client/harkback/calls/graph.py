"""The calls of GraphService. Wherever one takes an entity, it takes an id or a name."""

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, cast

from harkback.exchange import Exchange, Listing, many, single
from harkback.turns import strings
from harkback.v1 import core_pb2
from harkback.v1 import graph_pb2 as pb

if TYPE_CHECKING:
    import networkx

FormatName = Literal["json", "graphml"]
_FORMATS = {"json": pb.GRAPH_FORMAT_JSON, "graphml": pb.GRAPH_FORMAT_GRAPHML}


class GraphCalls:
    @many
    def list_mentions(
        self,
        user_id: str,
        *,
        entity: str = "",
        call_id: str = "",
        include_weak: bool = False,
        timeout: float | None = None,
    ) -> Listing[pb.Mention]:
        """In the order in which their turns were stored. `include_weak` adds everyday nouns."""
        request = pb.ListMentionsRequest(
            user_id=user_id,
            entity=entity,
            turns=[core_pb2.Source(call_id=call_id)] if call_id else [],
            include_weak=include_weak,
            page_size=1000,
        )
        return Listing(Exchange(request, pb.ListMentionsResponse, timeout), lambda page: page.mentions)

    @many
    def find_entities(
        self,
        user_id: str,
        query: str = "",
        *,
        types: Iterable[str] = (),
        include_weak: bool = False,
        timeout: float | None = None,
    ) -> Listing[pb.Entity]:
        """By name, alias or description, the best match first. Without a query, the most mentioned first."""
        request = pb.FindEntitiesRequest(
            user_id=user_id, query=query, types=strings(types), include_weak=include_weak
        )
        return Listing(Exchange(request, pb.FindEntitiesResponse, timeout), lambda page: page.entities)

    @single
    def get_entity(
        self, user_id: str, entity: str, *, turn_limit: int = 5, timeout: float | None = None
    ) -> Exchange[pb.GetEntityResponse]:
        """An entity with its relations and the latest turns that mention it."""
        request = pb.GetEntityRequest(user_id=user_id, entity=entity, turn_limit=turn_limit)
        return Exchange(request, pb.GetEntityResponse, timeout)

    @many
    def timeline(
        self, user_id: str, entity: str, *, newest_first: bool = False, timeout: float | None = None
    ) -> Listing[pb.MentioningTurn]:
        """Every turn that mentions an entity, by the time at which it was said."""
        request = pb.GetTimelineRequest(user_id=user_id, entity=entity, newest_first=newest_first)
        return Listing(Exchange(request, pb.GetTimelineResponse, timeout), lambda page: page.turns)

    @single
    def neighbours(
        self, user_id: str, entity: str, *, degrees: int = 1, limit: int = 50, timeout: float | None = None
    ) -> Exchange[pb.GetNeighboursResponse]:
        """The entities within `degrees` of one, nearest first, and the edges among them."""
        request = pb.GetNeighboursRequest(user_id=user_id, entity=entity, degrees=degrees, limit=limit)
        return Exchange(request, pb.GetNeighboursResponse, timeout)

    @single
    def find_paths(
        self,
        user_id: str,
        from_entity: str,
        to_entity: str,
        *,
        degrees: int = 4,
        limit: int = 3,
        timeout: float | None = None,
    ) -> Exchange[pb.FindPathsResponse]:
        """How two entities are connected, the shortest path first."""
        request = pb.FindPathsRequest(
            user_id=user_id, from_entity=from_entity, to_entity=to_entity, degrees=degrees, limit=limit
        )
        return Exchange(request, pb.FindPathsResponse, timeout)

    @single
    def get_graph(
        self, user_id: str, *, limit: int = 50, entity_ids: Iterable[str] = (), timeout: float | None = None
    ) -> Exchange[pb.GetGraphResponse]:
        """The most prominent entities, or those given, with their main edges."""
        request = pb.GetGraphRequest(user_id=user_id, limit=limit, entity_ids=strings(entity_ids))
        return Exchange(request, pb.GetGraphResponse, timeout)

    @single
    def communities(
        self, user_id: str, *, limit: int = 50, timeout: float | None = None
    ) -> Exchange[pb.ListCommunitiesResponse]:
        """Groups of entities that come up together, the largest first."""
        request = pb.ListCommunitiesRequest(user_id=user_id, limit=limit)
        return Exchange(request, pb.ListCommunitiesResponse, timeout)

    @single
    def central_entities(
        self, user_id: str, *, limit: int = 50, timeout: float | None = None
    ) -> Exchange[pb.ListCentralEntitiesResponse]:
        """By PageRank."""
        request = pb.ListCentralEntitiesRequest(user_id=user_id, limit=limit)
        return Exchange(request, pb.ListCentralEntitiesResponse, timeout)

    @many
    def export_graph(
        self, user_id: str, format: FormatName = "json", *, limit: int = 0, timeout: float | None = 300
    ) -> Listing[bytes]:
        """The pieces of a document. `to_networkx` takes those of the JSON one."""
        request = pb.ExportGraphRequest(user_id=user_id, format=_FORMATS[format], limit=limit)
        return Listing(Exchange(request, pb.ExportGraphResponse, timeout), lambda piece: [piece.data])

    @single
    def query_graph(
        self,
        user_id: str,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float | None = None,
    ) -> Exchange[pb.QueryGraphResponse]:
        """Runs one read-only Cypher query. Give values as `parameters`, and name them as `$name`."""
        request = pb.QueryGraphRequest(user_id=user_id, cypher=cypher)
        request.parameters.update(parameters or {})
        return Exchange(request, pb.QueryGraphResponse, timeout)


def to_networkx(export: Iterable[bytes]) -> "networkx.MultiDiGraph[str]":
    """`to_networkx(client.export_graph(user_id))`. It needs the networkx package."""
    import networkx

    graph = networkx.node_link_graph(json.loads(b"".join(export)), edges="edges")
    return cast("networkx.MultiDiGraph[str]", graph)
