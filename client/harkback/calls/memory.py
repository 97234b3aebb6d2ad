"""The calls of MemoryService."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal

from harkback.exchange import Exchange, Listing, many, single
from harkback.turns import RoleName, Turn, TurnLike, new_id, role_number, strings, timestamp, turn_message
from harkback.v1 import core_pb2
from harkback.v1 import memory_pb2 as pb

ShapeName = Literal["turn", "episode", "fact"]
DecayName = Literal["bounded", "multiply", "blend", "none"]


class MemoryCalls:
    @single
    def remember(
        self,
        user_id: str,
        call_id: str,
        turns: TurnLike | Iterable[TurnLike],
        *,
        time_zone: str = "",
        request_id: str = "",
        timeout: float | None = None,
    ) -> Exchange[pb.RememberResponse]:
        """Stores turns of a call, and returns once they are on the disk. A string is the caller's turn."""
        request = pb.RememberRequest(
            user_id=user_id,
            call_id=call_id,
            time_zone=time_zone,
            turns=map(turn_message, [turns] if isinstance(turns, Turn | str | core_pb2.Turn) else turns),
            request_id=request_id or new_id(),
        )
        return Exchange(request, pb.RememberResponse, timeout)

    @single
    def end_call(
        self, user_id: str, call_id: str, *, timeout: float | None = None
    ) -> Exchange[pb.EndCallResponse]:
        """Says that a call is over, so that its facts are distilled."""
        request = pb.EndCallRequest(user_id=user_id, call_id=call_id, request_id=new_id())
        return Exchange(request, pb.EndCallResponse, timeout)

    @single
    def add_note(
        self,
        user_id: str,
        text: str,
        *,
        tags: Iterable[str] = (),
        metadata: Mapping[str, str] | None = None,
        id: str = "",
        said_at: datetime | None = None,
        salience: float = 1.0,
        pinned: bool = False,
        timeout: float | None = None,
    ) -> Exchange[pb.AddNoteResponse]:
        """Stores a text that has no conversation around it. New text under the same `id` corrects it."""
        request = pb.AddNoteRequest(
            user_id=user_id,
            text=text,
            tags=strings(tags),
            metadata=metadata,
            id=id or new_id(),
            said_at=timestamp(said_at),
            salience=salience,
            pinned=pinned,
            request_id=new_id(),
        )
        return Exchange(request, pb.AddNoteResponse, timeout)

    @single
    def recall(
        self,
        user_id: str,
        query: str,
        *,
        now: datetime | None = None,
        limit: int = 0,
        token_budget: int = 0,
        hops: int | None = None,
        min_confidence: float | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        call_ids: Iterable[str] = (),
        roles: Iterable[RoleName] = (),
        tags: Iterable[str] = (),
        metadata: Mapping[str, str] | None = None,
        explain: bool = False,
        recent_turns: Iterable[TurnLike] = (),
        topics: Iterable[str] = (),
        decay: DecayName | pb.Decay | None = None,
        rerank: bool | None = None,
        shapes: Iterable[ShapeName] = (),
        banks: Iterable[str] = (),
        as_of: datetime | None = None,
        known_turns: Iterable[core_pb2.Source] = (),
        known_fact_ids: Iterable[str] = (),
        time_zone: str = "",
        timeout: float | None = None,
    ) -> Exchange[pb.RecallResponse]:
        """The memories that bear on a query; `.context` is ready for a prompt.

        Each option is the field of that name in `RecallRequest` or its `Filter`.
        """
        request = pb.RecallRequest(
            user_id=user_id,
            query=query,
            now=timestamp(now),
            limit=limit,
            token_budget=token_budget,
            hops=hops,
            min_confidence=min_confidence,
            filter=pb.Filter(
                since=timestamp(since),
                until=timestamp(until),
                call_ids=strings(call_ids),
                roles=map(role_number, strings(roles)),
                tags=strings(tags),
                metadata=metadata,
            ),
            explain=explain,
            recent_turns=map(turn_message, recent_turns),
            topics=strings(topics),
            decay=pb.Decay(mode=pb.DecayMode.Value(f"DECAY_MODE_{decay.upper()}"))
            if isinstance(decay, str)
            else decay,
            rerank=rerank,
            shapes=[pb.Shape.Value(f"SHAPE_{shape.upper()}") for shape in strings(shapes)],
            banks=strings(banks),
            as_of=timestamp(as_of),
            known_turns=known_turns,
            known_fact_ids=strings(known_fact_ids),
            time_zone=time_zone,
        )
        return Exchange(request, pb.RecallResponse, timeout)

    @single
    def read_around(
        self,
        user_id: str,
        call_id: str,
        turn_id: str,
        *,
        before: int | None = None,
        after: int | None = None,
        timeout: float | None = None,
    ) -> Exchange[pb.ReadAroundResponse]:
        """A turn with its neighbours, three on each side by default."""
        request = pb.ReadAroundRequest(
            user_id=user_id, call_id=call_id, turn_id=turn_id, before=before, after=after
        )
        return Exchange(request, pb.ReadAroundResponse, timeout)

    @many
    def list_turns(
        self, user_id: str, call_id: str = "", *, page_size: int = 1000, timeout: float | None = None
    ) -> Listing[core_pb2.Turn]:
        """The turns of a call, or every turn and note, in the order that they were said."""
        request = pb.ListTurnsRequest(user_id=user_id, call_id=call_id, page_size=page_size)
        return Listing(Exchange(request, pb.ListTurnsResponse, timeout), lambda page: page.turns)

    @many
    def list_calls(self, user_id: str, *, timeout: float | None = None) -> Listing[core_pb2.Call]:
        """Oldest first."""
        request = pb.ListCallsRequest(user_id=user_id, page_size=1000)
        return Listing(Exchange(request, pb.ListCallsResponse, timeout), lambda page: page.calls)

    @single
    def forget(
        self,
        user_id: str,
        *,
        call_id: str = "",
        turn_ids: Iterable[str] = (),
        whole_call: bool = False,
        note_ids: Iterable[str] = (),
        entity_id: str = "",
        since: datetime | None = None,
        until: datetime | None = None,
        dry_run: bool = False,
        timeout: float | None = None,
    ) -> Exchange[pb.ForgetResponse]:
        """Removes one target: turns of a call, a whole call, notes, an entity's turns or a span of time."""
        request = pb.ForgetRequest(
            user_id=user_id,
            call_id=call_id,
            turn_ids=strings(turn_ids),
            whole_call=whole_call,
            note_ids=strings(note_ids),
            entity_id=entity_id,
            since=timestamp(since),
            until=timestamp(until),
            dry_run=dry_run,
            request_id=new_id(),
        )
        return Exchange(request, pb.ForgetResponse, timeout)
