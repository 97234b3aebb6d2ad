"""One LinkEntities stream. Pieces are parsed on all workers at once, a few ahead, and linked in order."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from harkback.v1 import core_pb2
from harkback.v1 import linking_pb2 as pb
from harkback_graph.entities import LISTED_CONFIDENCE, THING
from harkback_graph.linking.catalogue import CatalogueEntry
from harkback_server.access.grant import Scope
from harkback_server.entities.batch import Batch, Linked, StoringBatch
from harkback_server.errors import InvalidInputError
from harkback_server.rpc.caller import Caller
from harkback_server.rpc.lanes import Lane
from harkback_server.rpc.wire import read_turn
from harkback_server.turns import NO_CALL, Role, Turn

if TYPE_CHECKING:
    from harkback_server.service import Service

_PIECE_TURNS = 64
_PIECE_CHARACTERS = 10_000


@dataclass
class _Piece:
    results: list[pb.LinkedText] = field(default_factory=list)  # those with no error match `turns`
    turns: list[Turn] = field(default_factory=list)


class LinkStream:
    _batch: Batch | StoringBatch

    def __init__(
        self,
        service: "Service",
        caller: Caller,
        first: pb.LinkEntitiesRequest,
        rest: AsyncIterator[pb.LinkEntitiesRequest],
    ) -> None:
        self._service = service
        self._limits = service.settings.limits
        self._caller = caller
        self._first = first
        self._rest = rest
        self._count = 0  # of texts
        self._entries = 0
        # Bounded, so that a fast sender waits and memory stays flat. None ends it.
        self._ahead: asyncio.Queue[tuple[_Piece, asyncio.Task[list[bytes]]] | None]
        self._ahead = asyncio.Queue(service.workers.count + 1)

    async def __aenter__(self) -> Self:
        first, caller = self._first, self._caller
        if first.store:
            self._batch = StoringBatch(self._service, caller.user(first.user_id), lambda: caller.waiting)
        else:
            user = caller.user(first.user_id) if first.user_id else None
            self._batch = await caller.run(Lane.READ, Batch, self._service, user)
        self._reading = asyncio.create_task(self._read_all())
        return self

    async def __aexit__(self, *_error: object) -> None:
        tasks: list[asyncio.Task[object]] = [self._reading]
        while not self._ahead.empty():
            tasks += [waiting[1]] if (waiting := self._ahead.get_nowait()) else []
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def next_response(self) -> pb.LinkEntitiesResponse | None:
        if (waiting := await self._ahead.get()) is None:
            await self._reading  # raises what ended it, after the results that came before
            return None
        piece, parsing = waiting
        self._caller.require(Scope.WRITE if self._first.store else Scope.READ)
        return await self._caller.go_on(Lane.WAIT, self._finish, piece, await parsing)

    async def _read_all(self) -> None:
        try:
            await self._read(self._first)
            async for request in self._rest:
                await self._read(request)
        except Exception:
            await self._ahead.put(None)
            raise
        await self._ahead.put(None)

    async def _read(self, request: pb.LinkEntitiesRequest) -> None:
        self._limits.check("request_turns", request.turns, "turns")
        if request.catalogue:
            await self._caller.go_on(Lane.BULK, self._extend_catalogue, request)
        for piece in self._pieces(request):
            parsing = asyncio.create_task(self._caller.go_on(Lane.WAIT, self._batch.prepare, piece.turns))
            await self._ahead.put((piece, parsing))

    def _extend_catalogue(self, request: pb.LinkEntitiesRequest) -> None:
        if self._count:
            raise InvalidInputError("must come before the texts", "catalogue")
        entries = [
            CatalogueEntry(one.id, one.name, one.type or THING, tuple(one.aliases))
            for one in request.catalogue
        ]
        for index, entry in enumerate(entries, start=self._entries):
            texts = (entry.id, entry.name, entry.type, *entry.aliases)
            if not all(texts) or max(map(len, texts)) > self._limits.id_characters:
                for name, text in zip(chain(("id", "name", "type"), repeat("aliases")), texts, strict=False):
                    self._limits.id(text, f"catalogue[{index}].{name}")
        self._entries += len(entries)
        self._batch.extend_catalogue(entries)

    def _pieces(self, request: pb.LinkEntitiesRequest) -> Iterator[_Piece]:
        piece, characters = _Piece(), 0
        for message in request.turns:
            result = pb.LinkedText(index=self._count, id=message.id[: self._limits.id_characters])
            try:
                piece.turns.append(self._turn(message))
                result.id = piece.turns[-1].id
                characters += len(piece.turns[-1].text)
            except InvalidInputError as error:
                result.error = str(error)
            piece.results.append(result)
            self._count += 1
            if len(piece.results) == _PIECE_TURNS or characters >= _PIECE_CHARACTERS:
                yield piece
                piece, characters = _Piece(), 0
        if piece.results:
            yield piece

    def _turn(self, message: core_pb2.Turn) -> Turn:
        self._limits.check("id_characters", message.call_id, "call_id")
        turn = read_turn(message, message.call_id, self._limits)
        if not self._first.store:
            return turn
        # The same stream sent again stores nothing twice.
        digest = hashlib.sha256(b"%d:" % self._count + message.SerializeToString(deterministic=True))
        role = Role.NOTE if turn.call_id == NO_CALL else turn.role
        return replace(turn, id=turn.id or digest.hexdigest()[:24], role=role)

    def _finish(self, piece: _Piece, parses: list[bytes]) -> pb.LinkEntitiesResponse:
        accepted = [result for result in piece.results if not result.error]
        for result, linked in zip(accepted, self._batch.finish(piece.turns, parses), strict=True):
            self._fill(result, linked)
        return pb.LinkEntitiesResponse(results=piece.results)

    def _fill(self, result: pb.LinkedText, linked: Linked) -> None:
        turn, known = linked
        least = 0 if self._first.include_weak else LISTED_CONFIDENCE
        mentions = [mention for mention in turn.mentions if mention.confidence >= least]
        for mention in mentions:
            entity = known[mention.entity]
            result.mentions.add(
                start=mention.start,
                end=mention.end,
                text=mention.text,
                entity_id=entity.id,
                entity_name=entity.name,
                type=entity.type,
                confidence=mention.confidence,
                origin=pb.EntityOrigin.ValueType(entity.origin),
            )
        for relation in turn.relations:
            if relation.subject in known and relation.object in known:
                subject, target = known[relation.subject], known[relation.object]
                result.relations.add(subject_id=subject.id, predicate=relation.predicate, object_id=target.id)
