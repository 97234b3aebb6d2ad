"""The calls of FactService."""

from collections.abc import Iterable
from datetime import datetime

from harkback.exchange import NO_DEADLINE, Exchange, Listing, many, single
from harkback.turns import new_id, strings, timestamp
from harkback.v1 import fact_pb2 as pb


class FactCalls:
    @single
    def brief(
        self,
        user_id: str,
        *,
        token_budget: int = 0,
        now: datetime | None = None,
        call_id: str = "",
        timeout: float | None = None,
    ) -> Exchange[pb.BriefResponse]:
        """What to know as a call starts: `.text` is for the prompt. It also speeds up the first recall."""
        request = pb.BriefRequest(
            user_id=user_id, token_budget=token_budget, now=timestamp(now), call_id=call_id
        )
        return Exchange(request, pb.BriefResponse, timeout)

    @many
    def list_facts(
        self,
        user_id: str,
        *,
        banks: Iterable[str] = (),
        include_past: bool = False,
        as_of: datetime | None = None,
        timeout: float | None = None,
    ) -> Listing[pb.Fact]:
        """Oldest first."""
        request = pb.ListFactsRequest(
            user_id=user_id,
            banks=strings(banks),
            include_past=include_past,
            as_of=timestamp(as_of),
            page_size=1000,
        )
        return Listing(Exchange(request, pb.ListFactsResponse, timeout), lambda page: page.facts)

    @single
    def add_fact(
        self,
        user_id: str,
        text: str,
        *,
        bank: str = "",
        tags: Iterable[str] = (),
        durable: bool | None = None,
        pinned: bool = False,
        since: datetime | None = None,
        timeout: float | None = None,
    ) -> Exchange[pb.AddFactResponse]:
        """Stores a fact that was not said in a call. What is left out is chosen from the text."""
        request = pb.AddFactRequest(
            user_id=user_id,
            text=text,
            bank=bank,
            tags=strings(tags),
            durable=durable,
            pinned=pinned,
            since=timestamp(since),
            request_id=new_id(),
        )
        return Exchange(request, pb.AddFactResponse, timeout)

    @single
    def correct_fact(
        self,
        user_id: str,
        fact_id: str,
        text: str = "",
        *,
        bank: str = "",
        tags: Iterable[str] = (),
        durable: bool | None = None,
        timeout: float | None = None,
    ) -> Exchange[pb.CorrectFactResponse]:
        """Changes what is given. New text gives the fact a new id. Distillation does not undo it."""
        request = pb.CorrectFactRequest(
            user_id=user_id,
            fact_id=fact_id,
            text=text,
            bank=bank,
            tags=strings(tags),
            durable=durable,
            request_id=new_id(),
        )
        return Exchange(request, pb.CorrectFactResponse, timeout)

    @single
    def pin_fact(
        self, user_id: str, fact_id: str, pinned: bool = True, *, timeout: float | None = None
    ) -> Exchange[pb.PinFactResponse]:
        """A pinned fact does not decay, and has the first claim on the brief."""
        request = pb.PinFactRequest(user_id=user_id, fact_id=fact_id, pinned=pinned)
        return Exchange(request, pb.PinFactResponse, timeout)

    @single
    def delete_fact(
        self, user_id: str, fact_id: str, *, timeout: float | None = None
    ) -> Exchange[pb.DeleteFactResponse]:
        """The turns that it was drawn from stay: `forget` removes those."""
        return Exchange(
            pb.DeleteFactRequest(user_id=user_id, fact_id=fact_id, request_id=new_id()),
            pb.DeleteFactResponse,
            timeout,
        )

    @many
    def list_episodes(
        self, user_id: str, call_id: str = "", *, timeout: float | None = None
    ) -> Listing[pb.Episode]:
        """Oldest first."""
        request = pb.ListEpisodesRequest(user_id=user_id, call_id=call_id, page_size=1000)
        return Listing(Exchange(request, pb.ListEpisodesResponse, timeout), lambda page: page.episodes)

    @single
    def list_banks(self, *, timeout: float | None = None) -> Exchange[pb.ListBanksResponse]:
        return Exchange(pb.ListBanksRequest(), pb.ListBanksResponse, timeout)

    @single
    def distill(
        self, user_id: str = "", *, again: bool = False, timeout: float = NO_DEADLINE
    ) -> Exchange[pb.DistillResponse]:
        """Runs the nightly pass now, for one user or all. `again` redoes what is done, and keeps edits."""
        return Exchange(pb.DistillRequest(user_id=user_id, again=again), pb.DistillResponse, timeout)
