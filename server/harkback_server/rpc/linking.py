"""LinkingService."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from harkback.v1 import linking_pb2 as pb
from harkback_graph.text.words import key_of
from harkback_server.access.grant import Scope
from harkback_server.entities.correcting import Corrector, Place
from harkback_server.errors import InvalidInputError
from harkback_server.rpc.caller import Caller
from harkback_server.rpc.handlers import rpc
from harkback_server.rpc.lanes import Lane
from harkback_server.rpc.link_stream import LinkStream
from harkback_server.rpc.wire import read_request_id

if TYPE_CHECKING:
    from harkback_server.service import Service


class LinkingServicer:
    def __init__(self, service: "Service") -> None:
        self._service = service
        self._limits = service.settings.limits

    @rpc(Scope.WRITE, Lane.WAIT)
    def merge_entities(self, request: pb.MergeEntitiesRequest, caller: Caller) -> pb.MergeEntitiesResponse:
        self._limits.check("memories", request.entity_ids, "entity_ids")
        ids = [self._limits.id(id, "entity_ids") for id in request.entity_ids]
        self._corrector(request.user_id, request.request_id, caller).merge(ids)
        return pb.MergeEntitiesResponse(entity_id=ids[0])

    @rpc(Scope.WRITE, Lane.WAIT)
    def split_entity(self, request: pb.SplitEntityRequest, caller: Caller) -> pb.SplitEntityResponse:
        self._limits.check("request_turns", request.mentions, "mentions")
        self._limits.check("query_characters", request.text, "text")
        places = [Place(one.call_id, one.turn_id, one.start, one.end) for one in request.mentions]
        corrector = self._corrector(request.user_id, request.request_id, caller)
        new = corrector.split(self._limits.id(request.entity_id, "entity_id"), places, request.text)
        return pb.SplitEntityResponse(entity_id=str(new or ""))

    @rpc(Scope.WRITE, Lane.WAIT)
    def rename_entity(self, request: pb.RenameEntityRequest, caller: Caller) -> pb.RenameEntityResponse:
        corrector = self._corrector(request.user_id, request.request_id, caller)
        corrector.name(
            self._limits.id(request.entity_id, "entity_id"), self._name(request.name, "name"), True
        )
        return pb.RenameEntityResponse()

    @rpc(Scope.WRITE, Lane.WAIT)
    def add_alias(self, request: pb.AddAliasRequest, caller: Caller) -> pb.AddAliasResponse:
        corrector = self._corrector(request.user_id, request.request_id, caller)
        corrector.name(
            self._limits.id(request.entity_id, "entity_id"), self._name(request.alias, "alias"), False
        )
        return pb.AddAliasResponse()

    @rpc(Scope.WRITE, Lane.WRITE)
    def relink(self, request: pb.RelinkRequest, caller: Caller) -> pb.RelinkResponse:
        self._corrector(request.user_id, "", caller).relink()
        return pb.RelinkResponse()

    @rpc(Scope.READ)
    async def link_entities(
        self, requests: AsyncIterator[pb.LinkEntitiesRequest], caller: Caller
    ) -> AsyncIterator[pb.LinkEntitiesResponse]:
        requests = aiter(requests)
        if (first := await anext(requests, None)) is None:
            return
        async with LinkStream(self._service, caller, first, requests) as stream:
            while response := await stream.next_response():
                yield response

    def _corrector(self, user_id: str, request_id: str, caller: Caller) -> Corrector:
        request_id = read_request_id(request_id, self._limits)
        return Corrector(self._service, caller.user(user_id), request_id, lambda: caller.waiting)

    def _name(self, text: str, field: str) -> str:
        if not key_of(self._limits.id(text, field)):
            raise InvalidInputError("must have a letter or a digit", field)
        return " ".join(text.split())
