"""Forget's request, and the one target that it names."""

from sqlalchemy import Connection

from harkback.v1 import memory_pb2 as pb
from harkback_server.errors import InvalidInputError, NotFoundError
from harkback_server.forgetting import Target, forget, turns_that_mention
from harkback_server.journal.turns import list_turns, turns_between, turns_by_id, turns_by_number
from harkback_server.rpc import wire
from harkback_server.rpc.caller import Caller
from harkback_server.service import Service
from harkback_server.turns import NO_CALL, Turn, UserName

_MOST_LISTED = 1_000


def answer_forget(service: Service, request: pb.ForgetRequest, caller: Caller) -> pb.ForgetResponse:
    name = caller.user(request.user_id)
    request_id = wire.read_request_id(request.request_id, service.limits)
    gone = forget(service, name, _read_target(service, name, request, caller), request.dry_run, request_id)
    return pb.ForgetResponse(turn_count=len(gone), turns=wire.sources(gone[:_MOST_LISTED]))


def _read_target(service: Service, name: UserName, request: pb.ForgetRequest, caller: Caller) -> Target:
    limits = service.limits
    since, until = wire.read_time(request, "since"), wire.read_time(request, "until")
    in_call = bool(request.call_id or request.turn_ids or request.whole_call)
    in_span = since is not None or until is not None
    if [in_call, in_span, bool(request.note_ids), bool(request.entity_id)].count(True) != 1:
        raise InvalidInputError("name exactly one target: a call, note_ids, entity_id, or since and until")

    if in_span:
        if since is not None and until is not None and since >= until:
            raise InvalidInputError("must be after `since`", "until")
        return lambda connection, key: turns_between(connection, key, since, until)
    if request.entity_id:
        numbers = turns_that_mention(
            service, name, limits.id(request.entity_id, "entity_id"), lambda: caller.waiting
        )

        def its_turns(connection: Connection, key: int) -> list[Turn]:
            if not numbers:  # raised only here, since the retry of a success finds none either
                raise NotFoundError("the user has no entity with that id", "entity_id")
            return list(turns_by_number(connection, key, numbers).values())

        return its_turns
    if request.note_ids:
        call_id, ids = NO_CALL, wire.read_ids(request.note_ids, limits, "note_ids")
    else:
        call_id, ids = (
            limits.id(request.call_id, "call_id"),
            wire.read_ids(request.turn_ids, limits, "turn_ids"),
        )
        if bool(ids) == request.whole_call:
            raise InvalidInputError("give either turn_ids or whole_call, and not both", "turn_ids")
        if request.whole_call:
            return lambda connection, key: list(list_turns(connection, key, call_id))
    return lambda connection, key: list(turns_by_id(connection, key, call_id, ids).values())
