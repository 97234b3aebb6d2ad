"""Links a stream of texts in two steps: `prepare` may run on several pieces at once, `finish` in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import groupby
from typing import TYPE_CHECKING

import msgspec

from harkback_graph.entities import SPEAKER, THING, Form, LinkedTurn, Mention, entity_id, unpack_links
from harkback_graph.linking.catalogue import Catalogue, CatalogueEntry
from harkback_graph.linking.linker import Linker
from harkback_graph.mentions.parsed import unpack_parse
from harkback_server.concurrency.right_of_way import give_way
from harkback_server.entities.parsing import parse_turns
from harkback_server.entities.stage import restore_linker, utterance_of
from harkback_server.errors import InvalidInputError
from harkback_server.journal.links import packed_links
from harkback_server.journal.turns import turns_by_id
from harkback_server.journal.users import find_user
from harkback_server.remembering import remember
from harkback_server.turns import Turn, UserName

if TYPE_CHECKING:
    from harkback_server.service import Service


class Origin(IntEnum):
    """The numbers are those of the protocol."""

    BATCH = 1
    USER = 2
    CATALOGUE = 3


@dataclass(frozen=True, slots=True)
class Known:
    """What a result says of an entity."""

    id: str
    name: str
    type: str
    origin: Origin


Linked = tuple[LinkedTurn, dict[int, Known]]

_THE_SPEAKER = Known("speaker", "", "person", Origin.BATCH)


class Batch:
    """Against a user's entities, a catalogue, or nothing. It stores nothing."""

    def __init__(self, service: "Service", user: UserName | None) -> None:
        self._service = service
        self._user = user
        self._catalogue = Catalogue()
        self._linker = Linker(catalogue=self._catalogue)
        self._new: dict[int, tuple[Known, Form]] = {}  # with the form of the mention that gave its name
        with service.journal.read() as connection:
            stored = find_user(connection, user) if user else None
        self._number = stored.seq if stored else 0
        self._first_new = entity_id(self._number + 1, 0)
        if stored:
            restore_linker(self._linker, service.journal, stored.key, stored.seq, service.link.stopping)

    def extend_catalogue(self, entries: Sequence[CatalogueEntry]) -> None:
        most = self._service.settings.entities.catalogue_names
        if self._user:
            raise InvalidInputError("link against a user or a catalogue, not both", "catalogue")
        for entry in entries:
            give_way()
            self._catalogue.add(entry)
            if len(self._catalogue) > most:
                raise InvalidInputError(f"has over {most:,} names (entities.catalogue_names)", "catalogue")

    def prepare(self, turns: Sequence[Turn]) -> list[bytes]:
        return self._service.workers.run(parse_turns, self._service.settings.entities, turns)

    def finish(self, turns: Sequence[Turn], parses: Sequence[bytes]) -> list[Linked]:
        linked = []
        for turn, parse in zip(turns, parses, strict=True):
            give_way()
            self._number += 1
            linked.append(
                self._linker.link(
                    utterance_of(msgspec.structs.replace(turn, number=self._number)), unpack_parse(parse)
                )
            )
        stored = _stored_entities(self._service, self._user, linked, below=self._first_new)
        return [
            (
                turn,
                {SPEAKER: _THE_SPEAKER}
                | {one.entity: stored.get(one.entity) or self._describe(one) for one in turn.mentions},
            )
            for turn in linked
        ]

    def _describe(self, mention: Mention) -> Known:
        if entry := self._catalogue.entry(mention.entity):
            return Known(entry.id, entry.name, entry.type, Origin.CATALOGUE)
        new = Known(f"batch-{len(self._new) + 1}", mention.text, mention.type, Origin.BATCH)
        known, form = self._new.get(mention.entity, (new, mention.form))
        if mention.form < form:
            known, form = replace(known, name=mention.text), mention.form
        if mention.type != THING and (known.type == THING or not mention.guessed):
            known = replace(known, type=mention.type)
        self._new[mention.entity] = known, form
        return known


class StoringBatch:
    """Stores the texts, and reports the links that the indexer gives them."""

    def __init__(self, service: "Service", user: UserName, wanted: Callable[[], bool]) -> None:
        self._service = service
        self._user = user
        self._wanted = wanted

    def extend_catalogue(self, entries: Sequence[CatalogueEntry]) -> None:
        raise InvalidInputError("stored texts link against their user, not a catalogue", "catalogue")

    def prepare(self, turns: Sequence[Turn]) -> list[bytes]:
        return []  # the indexer parses them, and they must be stored in order

    def finish(self, turns: Sequence[Turn], parses: Sequence[bytes]) -> list[Linked]:
        service = self._service
        calls = [(call_id, list(some)) for call_id, some in groupby(turns, lambda turn: turn.call_id)]
        for call_id, some in calls:
            remember(service, self._user, call_id, some)
        with service.journal.read() as connection:
            user = find_user(connection, self._user)
        if user is None:  # deleted meanwhile
            return [(LinkedTurn(0), {})] * len(turns)
        service.indexer.wait_for(service.link, {user.key: user.seq}, self._wanted)
        numbers = []
        with service.journal.read() as connection:
            for call_id, some in calls:
                found = turns_by_id(connection, user.key, call_id, [turn.id for turn in some])
                numbers += [found[turn.id].number if turn.id in found else 0 for turn in some]
            packed = packed_links(connection, user.key, numbers)
        linked = [unpack_links(packed[number]) if number in packed else LinkedTurn(0) for number in numbers]
        stored = {SPEAKER: _THE_SPEAKER} | _stored_entities(
            service, self._user, linked, entity_id(user.seq + 1, 0)
        )
        return [(turn, stored) for turn in linked]


def _stored_entities(
    service: "Service", user: UserName | None, turns: Sequence[LinkedTurn], below: int
) -> dict[int, Known]:
    """Those of the mentioned entities that the user's graph has. Ids from `below` up are the batch's own."""
    if user is None:
        return {}
    mentions = {one.entity: one for turn in turns for one in turn.mentions if one.entity < below}
    known = {}
    with service.working_sets.use(user) as working_set:
        for id, mention in mentions.items():
            node = working_set.graph.node(id) if working_set else None
            entity = working_set.graph.entity(node) if working_set and node is not None else None
            name, type = (entity.name, entity.type) if entity else (mention.text, mention.type)
            known[id] = Known(str(id), name, type, Origin.USER)
    return known
