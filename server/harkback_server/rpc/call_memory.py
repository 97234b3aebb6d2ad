"""The reads and writes of one call's stream, which knows what the agent's prompt holds already."""

from collections import deque
from dataclasses import dataclass

from harkback.v1 import call_pb2 as pb
from harkback.v1 import fact_pb2, memory_pb2
from harkback_server import remembering
from harkback_server.access.grant import Scope
from harkback_server.journal.turns import turns_before
from harkback_server.journal.users import find_user
from harkback_server.limits import known_time_zone
from harkback_server.rpc import wire
from harkback_server.rpc.caller import Caller
from harkback_server.rpc.fact import FactServicer
from harkback_server.rpc.lanes import Lane
from harkback_server.rpc.recall import answer_recall, read_question
from harkback_server.service import Service
from harkback_server.turns import Turn

_TURNS_IN_PROMPT = 50
_TURNS_FOR_FOLLOW_UPS = 4
_END_OF_TIME = 2**62


@dataclass(frozen=True, slots=True)
class Recalled:
    response: memory_pb2.RecallResponse
    memory_state: tuple[int, int] | None = None  # of the user, before an early recall


class CallMemory:
    def __init__(self, service: Service, caller: Caller, start: pb.CallStart) -> None:
        self._service = service
        self._caller = caller
        self._start = start
        caller.user(start.user_id)
        service.limits.id(start.call_id, "call_id")
        known_time_zone(start.time_zone)
        start.options.query = "any"  # so that a bad option is refused now, and not at every transcript
        read_question(start.options, service, deadline=None)
        service.limits.check("memories", start.turns_in_prompt, "turns_in_prompt")
        in_prompt = start.turns_in_prompt if start.HasField("turns_in_prompt") else _TURNS_IN_PROMPT
        self._ids_in_prompt: deque[str] = deque(maxlen=in_prompt)
        self._recent_turns: deque[Turn] = deque(maxlen=_TURNS_FOR_FOLLOW_UPS)
        self._brief = fact_pb2.BriefResponse()

    @property
    def brief(self) -> str:
        return self._brief.text

    async def load(self) -> None:
        """Takes up the call where an earlier stream left it, and brings the user into memory."""
        for turn in await self._caller.run(Lane.READ, self._stored_turns):
            self._note(turn)
        await self.refresh_brief()

    async def refresh_brief(self) -> None:
        self._brief = await self._caller.go_on(Lane.READ, self._write_brief)

    async def recall(self, text: str, final: bool) -> Recalled:
        request = memory_pb2.RecallRequest(time_zone=self._start.time_zone)
        request.MergeFrom(self._start.options)
        request.user_id, request.query = self._start.user_id, text
        request.ClearField("recent_turns")
        for turn in self._recent_turns:
            request.recent_turns.add(text=turn.text, role=wire.role_number(turn.role), speaker=turn.speaker)
        for turn_id in self._ids_in_prompt:
            request.known_turns.add(call_id=self._start.call_id, turn_id=turn_id)
        request.known_fact_ids.extend(fact.id for fact in self._brief.facts)
        # Interim transcripts can fill all spare time. With right of way they would starve the indexer.
        return await self._caller.run(Lane.LIVE if final else Lane.READ, self._recall, request, final)

    async def still_holds(self, early: Recalled) -> bool:
        return early.memory_state == await self._caller.go_on(Lane.LIVE, self._memory_state)

    def accept(self, message: pb.CallTurn) -> Turn:
        """From here on, the turn is left out of every recall."""
        limits = self._service.limits
        self._caller.require(Scope.WRITE)
        limits.id(message.turn.id, "turn.id")
        wire.read_request_id(message.request_id, limits)
        turn = wire.read_turn(message.turn, self._start.call_id, limits, "turn.")
        self._note(turn)
        return turn

    async def store(self, turn: Turn, request_id: str) -> None:
        name, time_zone = self._caller.user(self._start.user_id), self._start.time_zone
        await self._caller.run(
            Lane.WRITE, remembering.remember, self._service, name, turn.call_id, [turn], time_zone, request_id
        )

    async def end(self, message: pb.CallEnd) -> None:
        self._caller.require(Scope.WRITE)
        name, call_id = self._caller.user(self._start.user_id), self._start.call_id
        request_id = wire.read_request_id(message.request_id, self._service.limits)
        await self._caller.run(Lane.WRITE, remembering.end_call, self._service, name, call_id, request_id)

    def _note(self, turn: Turn) -> None:
        if turn.id not in self._ids_in_prompt:
            self._ids_in_prompt.append(turn.id)
            self._recent_turns.append(turn)

    def _stored_turns(self) -> list[Turn]:
        after_the_last = Turn(self._start.call_id, "", "", said_at=_END_OF_TIME)
        count = max(self._ids_in_prompt.maxlen or 0, _TURNS_FOR_FOLLOW_UPS)
        with self._service.journal.read() as connection:
            user = find_user(connection, self._caller.user(self._start.user_id))
            return turns_before(connection, user.key, after_the_last, count) if user else []

    def _write_brief(self) -> fact_pb2.BriefResponse:
        start = self._start
        request = fact_pb2.BriefRequest(
            user_id=start.user_id,
            call_id=start.call_id,
            token_budget=start.brief_token_budget,
            now=start.options.now if start.options.HasField("now") else None,
        )
        # Written even if it is not wanted, since that is what loads the user ahead of the next recall.
        brief = FactServicer(self._service).brief(request, self._caller)
        is_wanted = start.brief_token_budget or not start.HasField("brief_token_budget")
        return brief if is_wanted else fact_pb2.BriefResponse()

    def _recall(self, request: memory_pb2.RecallRequest, final: bool) -> Recalled:
        state = None if final else self._memory_state()
        return Recalled(answer_recall(self._service, request, self._caller), state)

    def _memory_state(self) -> tuple[int, int] | None:
        with self._service.journal.read() as connection:
            user = find_user(connection, self._caller.user(self._start.user_id))
        return (user.key, user.version) if user else None
