"""Turns a request about entities into a correction in the journal, and waits until it is applied."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from harkback_graph.entities import entity_id
from harkback_graph.linking.corrections import Anchor, Correction, Merge, Naming, Relink, Split
from harkback_graph.user_graph import UserGraph
from harkback_server.errors import InvalidInputError, NotFoundError
from harkback_server.journal.links import add_correction
from harkback_server.journal.requests import is_repeat
from harkback_server.journal.turns import turns_by_id
from harkback_server.journal.users import find_user
from harkback_server.turns import UserName

if TYPE_CHECKING:
    from harkback_server.service import Service

# A correction holds while any of the turns that it points at remains.
_ANCHORS = 64


@dataclass(frozen=True, slots=True)
class Place:
    call_id: str
    turn_id: str
    start: int
    end: int  # 0: anywhere in the turn


@dataclass(frozen=True)
class Corrector:
    """One request to correct a user's entities."""

    service: "Service"
    user: UserName
    request_id: str
    wanted: Callable[[], bool]  # whether the caller is still waiting

    def merge(self, ids: Sequence[str]) -> None:
        if len(set(ids)) < 2:
            raise InvalidInputError("needs two different entities", "entity_ids")
        self._apply(lambda graph: Merge(tuple(_anchors(graph, id, "entity_ids") for id in ids)))

    def name(self, id: str, text: str, is_name: bool) -> None:
        self._apply(lambda graph: Naming(_anchors(graph, id, "entity_id"), text, is_name))

    def split(self, id: str, places: Sequence[Place], text: str) -> int | None:
        """The new entity's id, or None for a repeated request."""
        if not places and not text:
            raise InvalidInputError("give the mentions to split off, or their text", "mentions")
        numbers = self._turn_numbers(places)

        def choose(graph: UserGraph) -> Split:
            by_turn: dict[int, list[Anchor]] = {}
            chosen: dict[Anchor, None] = {}
            rows = _mention_rows(graph, id, "entity_id")
            for row in rows:
                anchor = _anchor(graph, row)
                by_turn.setdefault(anchor.number, []).append(anchor)
                if text and graph.mention(row).text.casefold() == text.casefold():
                    chosen[anchor] = None
            if text and not chosen:
                raise NotFoundError("no mention of the entity has this text", "text")
            for index, (place, number) in enumerate(zip(places, numbers, strict=True)):
                found = [
                    one
                    for one in by_turn.get(number, ())
                    if not place.end or (one.start, one.end) == (place.start, place.end)
                ]
                if not found:
                    raise NotFoundError("is not a mention of the entity", f"mentions[{index}]")
                chosen |= dict.fromkeys(found)
            if len(chosen) == len(rows):
                raise InvalidInputError("that is every mention of the entity; leave at least one", "mentions")
            return Split(tuple(chosen))

        seq = self._apply(choose)
        return entity_id(seq, 0) if seq else None

    def relink(self) -> None:
        self._record(Relink())

    def _turn_numbers(self, places: Sequence[Place]) -> list[int]:
        """0 for a turn that is not stored."""
        with self.service.journal.read() as connection:
            user = find_user(connection, self.user)
            found = [
                turns_by_id(connection, user.key, one.call_id, [one.turn_id]) if user else {}
                for one in places
            ]
        return [next((turn.number for turn in turns.values()), 0) for turns in found]

    def _apply(self, make: Callable[[UserGraph], Correction]) -> int:
        """Gives the correction's sequence number, or 0 for a repeated request."""
        outcome: Correction | NotFoundError
        try:
            with self.service.working_sets.use(self.user) as working_set:
                outcome = make(working_set.graph if working_set else UserGraph())
        except NotFoundError as error:  # as it will be, if this request has been applied already
            outcome = error
        targets = self._record(outcome)
        self.service.indexer.wait_for(self.service.link, targets, self.wanted)
        return max(targets.values(), default=0)

    def _record(self, outcome: Correction | NotFoundError) -> dict[int, int]:
        with self.service.journal.write(self.user) as connection:
            if is_repeat(connection, self.user, "correct", self.request_id):
                return {}
            if isinstance(outcome, NotFoundError):
                raise outcome
            if (user := find_user(connection, self.user)) is None:
                return {}
            seq = add_correction(connection, user.key, outcome)
        self.service.indexer.notify(user.key, seq)
        return {user.key: seq}


def _mention_rows(graph: UserGraph, id: str, field: str) -> list[int]:
    if (node := graph.node(id)) is None:
        raise NotFoundError(f"the user has no entity with the id {id!r}", field)
    return sorted(graph.mentions.find("node", [node]).tolist())


def _anchor(graph: UserGraph, row: int) -> Anchor:
    mention = graph.mention(row)
    return Anchor(int(graph.mentions["turn"][row]), mention.start, mention.end)


def _anchors(graph: UserGraph, id: str, field: str) -> tuple[Anchor, ...]:
    """Mentions from all over the entity's history."""
    rows = _mention_rows(graph, id, field)
    spread = np.unique(np.linspace(0, len(rows) - 1, _ANCHORS).astype(int))
    return tuple(_anchor(graph, rows[place]) for place in spread)
