"""FactService."""

import uuid
from collections.abc import Callable, Sequence
from heapq import nsmallest

from sqlalchemy import Connection

from harkback.v1 import fact_pb2 as pb
from harkback_server.access.grant import Scope
from harkback_server.episodes.episode import Episode
from harkback_server.errors import InvalidInputError, NotFoundError
from harkback_server.facts import edits
from harkback_server.facts.brief import DEFAULT_BUDGET, write_brief
from harkback_server.facts.fact import Fact
from harkback_server.facts.settings import check_banks
from harkback_server.facts.statement import Statement
from harkback_server.history.history import History
from harkback_server.journal.requests import is_repeat
from harkback_server.journal.tokens import tokens_spent
from harkback_server.journal.users import ensure_user, find_user, latest_changes
from harkback_server.limits import required
from harkback_server.rpc import wire
from harkback_server.rpc.caller import Caller
from harkback_server.rpc.handlers import rpc
from harkback_server.rpc.lanes import Lane
from harkback_server.service import Service
from harkback_server.turns import NO_CALL, User, UserName, current_time

_LONGEST_FACT = 1_000
_MOST_TAGS = 32
_MOST_SOURCES = 100

_Edit = Callable[[Connection, User, Fact, list[Statement]], None]


class FactServicer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._limits = service.limits
        self._banks = service.settings.facts.banks

    @rpc(Scope.READ, Lane.LIVE)
    def brief(self, request: pb.BriefRequest, caller: Caller) -> pb.BriefResponse:
        name, now = caller.user(request.user_id), _time_or_now(request, "now")
        self._limits.check("id_characters", request.call_id, "call_id")
        if request.token_budget < 0:
            raise InvalidInputError("must not be negative", "token_budget")
        with self._service.working_sets.use(name) as known:
            if known is None:
                return pb.BriefResponse()
            budget = request.token_budget or DEFAULT_BUDGET
            brief = write_brief(
                known.history, known.facts, known.user.time_zone, now, budget, request.call_id
            )
            facts = [_fact_message(known.history, fact) for fact in brief.facts]
        return pb.BriefResponse(text=brief.text, facts=facts, tokens=brief.tokens)

    @rpc(Scope.READ)
    def list_facts(self, request: pb.ListFactsRequest, caller: Caller) -> pb.ListFactsResponse:
        name, size = caller.user(request.user_id), wire.read_page_size(request.page_size)
        banks, as_of = check_banks(request.banks, self._banks, "banks"), wire.read_time(request, "as_of")
        after = wire.read_page_token(request.page_token, tuple[int, str])
        with self._service.working_sets.use(name) as known:
            if known is None:
                return pb.ListFactsResponse()
            wanted = (
                (fact, _fact_message(known.history, fact))
                for fact in known.facts.ledger.facts(as_of, after)
                if (not banks or fact.bank in banks) and (request.include_past or fact.until is None)
            )
            facts, token = wire.page(
                wanted, size, lambda pair: (pair[0].since, pair[0].id), lambda pair: pair[1].ByteSize()
            )
        return pb.ListFactsResponse(facts=[message for _, message in facts], next_page_token=token)

    @rpc(Scope.WRITE, Lane.WRITE)
    def add_fact(self, request: pb.AddFactRequest, caller: Caller) -> pb.AddFactResponse:
        name, request_id = (
            caller.user(request.user_id),
            wire.read_request_id(request.request_id, self._limits),
        )
        self._check_writing(required(request.text.strip(), "text"), request.bank, request.tags)
        durable = request.durable if request.HasField("durable") else None
        since = _time_or_now(request, "since")
        writing = edits.Writing(
            request.text.strip(), since, request.bank, tuple(request.tags), durable, request.pinned
        )
        note_id = _note_id(request_id)
        with self._service.journal.write(name) as connection:
            if not is_repeat(connection, name, "fact", request_id):
                edits.write_fact(connection, ensure_user(connection, name), note_id, writing, self._banks)
        self._wake_indexer(name)
        return pb.AddFactResponse(fact=self._written(name, edits.written_id(note_id)))

    @rpc(Scope.WRITE, Lane.WRITE)
    def correct_fact(self, request: pb.CorrectFactRequest, caller: Caller) -> pb.CorrectFactResponse:
        name, text = caller.user(request.user_id), request.text.strip()
        self._check_writing(text, request.bank, request.tags)
        if not (text or request.bank or request.tags or request.HasField("durable")):
            raise InvalidInputError("set at least one of text, bank, tags and durable")
        note_id = _note_id(wire.read_request_id(request.request_id, self._limits))

        def correct(connection: Connection, user: User, fact: Fact, statements: list[Statement]) -> None:
            reworded = text not in ("", fact.text)
            tags = tuple(request.tags) or (() if reworded else fact.tags)
            durable = request.durable if request.HasField("durable") else fact.durable or None
            writing = edits.Writing(text, fact.since, request.bank or fact.bank, tags, durable, fact.pinned)
            if reworded:
                edits.correct(connection, user, statements, note_id, writing, self._banks)
            else:
                edits.relabel(connection, user, statements, writing)

        self._edit(name, request.fact_id, correct, request.request_id)
        return pb.CorrectFactResponse(fact=self._written(name, edits.written_id(note_id), request.fact_id))

    @rpc(Scope.WRITE, Lane.WRITE)
    def pin_fact(self, request: pb.PinFactRequest, caller: Caller) -> pb.PinFactResponse:
        name, pinned = caller.user(request.user_id), request.pinned or not request.HasField("pinned")
        self._edit(
            name, request.fact_id, lambda journal, user, _, said: edits.pin(journal, user, said, pinned)
        )
        return pb.PinFactResponse(fact=self._written(name, request.fact_id))

    @rpc(Scope.WRITE, Lane.WRITE)
    def delete_fact(self, request: pb.DeleteFactRequest, caller: Caller) -> pb.DeleteFactResponse:
        def delete(connection: Connection, user: User, _: Fact, statements: list[Statement]) -> None:
            edits.withdraw(connection, user, statements, corrected=False)

        request_id = wire.read_request_id(request.request_id, self._limits)
        self._edit(caller.user(request.user_id), request.fact_id, delete, request_id)
        return pb.DeleteFactResponse()

    @rpc(Scope.READ)
    def list_episodes(self, request: pb.ListEpisodesRequest, caller: Caller) -> pb.ListEpisodesResponse:
        name, size = caller.user(request.user_id), wire.read_page_size(request.page_size)
        self._limits.check("id_characters", request.call_id, "call_id")
        after = wire.read_page_token(request.page_token, tuple[int, int])
        with self._service.working_sets.use(name) as known:
            if known is None:
                return pb.ListEpisodesResponse()
            wanted = (
                episode
                for episode in known.facts.episodes.values()
                if episode.call_id != NO_CALL and request.call_id in ("", episode.call_id)
                if after is None or episode.first > after
            )
            episodes, token = wire.page(
                nsmallest(size + 1, wanted, lambda each: each.first), size, lambda each: each.first
            )
            messages = [_episode_message(known.history, episode) for episode in episodes]
        return pb.ListEpisodesResponse(episodes=messages, next_page_token=token)

    @rpc(Scope.READ)
    def list_banks(self, request: pb.ListBanksRequest, caller: Caller) -> pb.ListBanksResponse:
        return pb.ListBanksResponse(
            banks=[
                pb.Bank(
                    name=name,
                    description=bank.description,
                    half_life_days=bank.half_life_days,
                    floor=bank.floor,
                )
                for name, bank in self._banks.items()
            ]
        )

    @rpc(Scope.WRITE, Lane.WAIT)
    def distill(self, request: pb.DistillRequest, caller: Caller) -> pb.DistillResponse:
        service = self._service
        if request.again:
            caller.require(Scope.ADMIN)  # with an LLM, it pays for the whole history again
        with service.journal.read() as connection:
            targets = latest_changes(connection, caller.tenant)
            if user_id := request.user_id or caller.only_user:
                user = find_user(connection, caller.user(user_id))
                targets = {user.key: user.seq} if user else {}
        service.indexer.look_for_changes()
        service.indexer.wait_for(service.episodes, targets, lambda: caller.waiting)
        tally = service.distillation.settle(targets, request.again)
        with service.journal.read() as connection:
            total_tokens = tokens_spent(connection, caller.tenant)
        return pb.DistillResponse(
            episode_count=tally.episodes,
            waiting_count=tally.waiting,
            joined_count=tally.joined,
            tokens=tally.tokens,
            total_tokens=total_tokens,
        )

    def _check_writing(self, text: str, bank: str, tags: Sequence[str]) -> None:
        check_banks([bank] if bank else [], self._banks, "bank")
        wire.read_ids(tags, self._limits, "tags")
        for field, size, most in (("text", len(text), _LONGEST_FACT), ("tags", len(tags), _MOST_TAGS)):
            if size > most:
                raise InvalidInputError(f"{size:,} is over the limit of {most:,} for a fact", field)

    def _edit(self, name: UserName, fact_id: str, edit: _Edit, request_id: str = "") -> None:
        self._limits.id(fact_id, "fact_id")
        with self._service.working_sets.use(name) as known:
            fact = known.facts.ledger.find(fact_id) if known else None
            statements = known.facts.ledger.statements_of(fact) if known and fact else []
        with self._service.journal.write(name) as connection:
            if is_repeat(connection, name, f"edit:{fact_id}", request_id):
                return
            if not known or not fact:
                raise NotFoundError("the user has no such fact", "fact_id")
            edit(connection, known.user, fact, statements)
        self._wake_indexer(name)

    def _written(self, name: UserName, *fact_ids: str) -> pb.Fact:
        """The first of these that exists."""
        with self._service.working_sets.use(name) as known:
            for fact_id in fact_ids:
                if known and (fact := known.facts.ledger.find(fact_id)):
                    return _fact_message(known.history, fact)
        raise NotFoundError("the fact has been deleted since")

    def _wake_indexer(self, name: UserName) -> None:
        with self._service.journal.read() as connection:
            if user := find_user(connection, name):
                self._service.indexer.notify(user.key, user.seq)


def _time_or_now(request: pb.BriefRequest | pb.AddFactRequest, field: str) -> int:
    time = wire.read_time(request, field)
    return current_time() if time is None else time


def _note_id(request_id: str) -> str:
    """The same for a retry of one request."""
    return f"fact-{(uuid.uuid5(uuid.NAMESPACE_OID, request_id) if request_id else uuid.uuid4()).hex}"


def _fact_message(history: History, fact: Fact) -> pb.Fact:
    rows = map(history.row_of, fact.sources[:_MOST_SOURCES])
    return pb.Fact(
        id=fact.id,
        text=fact.text,
        bank=fact.bank,
        tags=fact.tags,
        durable=fact.durable,
        pinned=fact.pinned,
        written=fact.written,
        sources=wire.sources(history.turns[row] for row in rows if row is not None),
        since=wire.timestamp(fact.since),
        last_said_at=wire.timestamp(fact.last_said_at),
        until=wire.timestamp(fact.until),
    )


def _episode_message(history: History, episode: Episode) -> pb.Episode:
    return pb.Episode(
        id=str(episode.id),
        call_id=episode.call_id,
        title=episode.title,
        turn_ids=[history.turns[row].id for row in history.rows_of(episode.turns).tolist() if row >= 0],
        started_at=wire.timestamp(episode.started_at),
        ended_at=wire.timestamp(episode.ended_at),
    )
