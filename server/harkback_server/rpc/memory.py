"""MemoryService."""

import hashlib

from msgspec.structs import replace

from harkback.v1 import core_pb2
from harkback.v1 import memory_pb2 as pb
from harkback_server import remembering
from harkback_server.access.grant import Scope
from harkback_server.concurrency.right_of_way import give_way
from harkback_server.errors import InvalidInputError, NotFoundError
from harkback_server.journal.calls import list_calls
from harkback_server.journal.turns import list_turns, turns_before, turns_by_id
from harkback_server.journal.users import find_user
from harkback_server.limits import known_time_zone
from harkback_server.rpc import wire
from harkback_server.rpc.caller import Caller
from harkback_server.rpc.forget import answer_forget
from harkback_server.rpc.handlers import rpc
from harkback_server.rpc.lanes import Lane
from harkback_server.rpc.recall import answer_recall
from harkback_server.service import Service
from harkback_server.turns import NO_CALL, Turn

_MOST_LIVE_TURNS = 32  # a larger write is an import, and keeps out of the live calls' lane
_NEIGHBOURS = 3


class MemoryServicer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._limits = service.limits

    @rpc(Scope.WRITE)
    async def remember(self, request: pb.RememberRequest, caller: Caller) -> pb.RememberResponse:
        self._limits.check("request_turns", request.turns, "turns")
        lane = Lane.WRITE if len(request.turns) <= _MOST_LIVE_TURNS else Lane.BULK
        return await caller.run(lane, self._remember, request, caller)

    @rpc(Scope.WRITE, Lane.WRITE)
    def end_call(self, request: pb.EndCallRequest, caller: Caller) -> pb.EndCallResponse:
        name, call_id = caller.user(request.user_id), self._limits.id(request.call_id, "call_id")
        remembering.end_call(
            self._service, name, call_id, wire.read_request_id(request.request_id, self._limits)
        )
        return pb.EndCallResponse()

    @rpc(Scope.WRITE, Lane.WRITE)
    def add_note(self, request: pb.AddNoteRequest, caller: Caller) -> pb.AddNoteResponse:
        name = caller.user(request.user_id)
        message = core_pb2.Turn(
            id=request.id or _digest(request),
            role=core_pb2.ROLE_NOTE,
            text=request.text,
            said_at=request.said_at if request.HasField("said_at") else None,
            tags=request.tags,
            metadata=request.metadata,
            salience=request.salience,
            pinned=request.pinned,
        )
        note = wire.read_turn(message, NO_CALL, self._limits)
        request_id = wire.read_request_id(request.request_id, self._limits)
        remembering.remember(self._service, name, NO_CALL, [note], request_id=request_id)
        return pb.AddNoteResponse(id=note.id)

    @rpc(Scope.READ, Lane.LIVE)
    def recall(self, request: pb.RecallRequest, caller: Caller) -> pb.RecallResponse:
        return answer_recall(self._service, request, caller)

    @rpc(Scope.READ, Lane.LIVE)
    def read_around(self, request: pb.ReadAroundRequest, caller: Caller) -> pb.ReadAroundResponse:
        name, turn_id = caller.user(request.user_id), self._limits.id(request.turn_id, "turn_id")
        self._limits.check("id_characters", request.call_id, "call_id")
        before = request.before if request.HasField("before") else _NEIGHBOURS
        after = request.after if request.HasField("after") else _NEIGHBOURS
        self._limits.check("memories", before, "before")
        self._limits.check("memories", after, "after")
        with self._service.journal.read() as connection:
            user = find_user(connection, name)
            turn = user and turns_by_id(connection, user.key, request.call_id, [turn_id]).get(turn_id)
            if not user or not turn:
                raise NotFoundError("the user has no such turn in that call", "turn_id")
            turns = [*turns_before(connection, user.key, turn, before), turn]
            if turn.call_id != NO_CALL:
                turns += list_turns(connection, user.key, turn.call_id, (turn.said_at, turn.arrival), after)
        return pb.ReadAroundResponse(turns=map(wire.turn_message, turns))

    @rpc(Scope.READ)
    def list_turns(self, request: pb.ListTurnsRequest, caller: Caller) -> pb.ListTurnsResponse:
        name, size = caller.user(request.user_id), wire.read_page_size(request.page_size)
        self._limits.check("id_characters", request.call_id, "call_id")
        after = wire.read_page_token(request.page_token, tuple[int, int])
        with self._service.journal.read() as connection:
            if (user := find_user(connection, name)) is None:
                return pb.ListTurnsResponse()
            found = list_turns(connection, user.key, request.call_id or None, after, size + 1)
            turns, token = wire.page(
                ((turn, wire.turn_message(turn)) for turn in found),
                size,
                place=lambda pair: (pair[0].said_at, pair[0].arrival),
                weight=lambda pair: pair[1].ByteSize(),
            )
        return pb.ListTurnsResponse(turns=[message for _, message in turns], next_page_token=token)

    @rpc(Scope.READ)
    def list_calls(self, request: pb.ListCallsRequest, caller: Caller) -> pb.ListCallsResponse:
        name, size = caller.user(request.user_id), wire.read_page_size(request.page_size)
        after = wire.read_page_token(request.page_token, tuple[int, str])
        with self._service.journal.read() as connection:
            user = find_user(connection, name)
            found = list_calls(connection, user.key, after, size + 1) if user else []
        calls, token = wire.page(found, size, lambda call: (call.started_at, call.id))
        messages = [
            core_pb2.Call(
                id=call.id,
                started_at=wire.timestamp(call.started_at),
                last_said_at=wire.timestamp(call.last_said_at),
                turn_count=call.turn_count,
                ended=call.ended,
            )
            for call in calls
        ]
        return pb.ListCallsResponse(calls=messages, next_page_token=token)

    @rpc(Scope.WRITE, Lane.BULK)
    def forget(self, request: pb.ForgetRequest, caller: Caller) -> pb.ForgetResponse:
        return answer_forget(self._service, request, caller)

    def _remember(self, request: pb.RememberRequest, caller: Caller) -> pb.RememberResponse:
        name, call_id = caller.user(request.user_id), self._limits.id(request.call_id, "call_id")
        time_zone = known_time_zone(request.time_zone)
        request_id = wire.read_request_id(request.request_id, self._limits)
        if not request.turns:
            raise InvalidInputError("is required", "turns")
        turns: list[Turn] = []
        for place, message in enumerate(request.turns):
            turns.append(wire.read_turn(message, call_id, self._limits, f"turns[{place}]."))
            if place % 64 == 63:
                give_way()
        if not all(turn.id for turn in turns):
            digest = _digest(request)
            turns = [turn if turn.id else replace(turn, id=f"{digest}-{n}") for n, turn in enumerate(turns)]
        changed = remembering.remember(self._service, name, call_id, turns, time_zone, request_id)
        return pb.RememberResponse(turn_ids=[turn.id for turn in turns], changed_count=changed)


def _digest(request: pb.RememberRequest | pb.AddNoteRequest) -> str:
    return hashlib.blake2b(request.SerializeToString(deterministic=True), digest_size=10).hexdigest()
