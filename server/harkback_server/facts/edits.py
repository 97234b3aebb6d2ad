"""Adding, correcting, pinning and deleting facts. Each runs within one transaction of the journal."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

import msgspec
from sqlalchemy import Connection

from harkback_server.episodes.episode import Episode
from harkback_server.errors import NotFoundError
from harkback_server.facts.cues import find_cues
from harkback_server.facts.distilling import sort_into_bank
from harkback_server.facts.kinds import kind_of
from harkback_server.facts.meaning import make_statement
from harkback_server.facts.settings import Bank
from harkback_server.facts.statement import Draft, Statement
from harkback_server.facts.wording import in_first_person, name_of
from harkback_server.journal.calls import remove_turns, store_turns
from harkback_server.journal.episodes import State, Stored, episodes_around, write_episodes
from harkback_server.journal.turns import turns_by_id, turns_by_number
from harkback_server.journal.users import request_erasure, touch
from harkback_server.turns import NO_CALL, Role, Turn, User, current_time


@dataclass(frozen=True, slots=True)
class Writing:
    """A fact given through the API. What is left empty is chosen from its text."""

    text: str
    said_at: int
    bank: str = ""
    tags: tuple[str, ...] = ()
    durable: bool | None = None
    pinned: bool = False
    speaker: str = ""


def write_fact(connection: Connection, user: User, note_id: str, writing: Writing, banks: Mapping[str, Bank]) -> Statement:
    """Its source is a note, through which Recall finds it as it finds any turn."""
    note = Turn(NO_CALL, note_id, writing.text, writing.said_at, Role.NOTE, writing.speaker)
    store_turns(connection, user.key, NO_CALL, [note])
    note = turns_by_id(connection, user.key, NO_CALL, [note_id])[note_id]

    claim = in_first_person(writing.text, name_of(writing.speaker))
    kind = kind_of(claim)
    draft = sort_into_bank(Draft(writing.text, claim, (note.number,), kind.bank if kind else "identity"), banks)
    draft = replace(
        draft,
        bank=writing.bank or draft.bank,
        tags=writing.tags or (kind.tags if kind else ()),
        durable=bool(kind and kind.durable) if writing.durable is None else writing.durable,
    )
    statement = msgspec.structs.replace(make_statement(draft, note, user.time_zone), written=True, pinned=writing.pinned)
    place = (note.said_at, note.arrival)
    cues = {note.number: find_cues(replace(note, text=claim))}
    episode = Episode(NO_CALL, (note.number,), "", place, place, cues, (statement,))
    write_episodes(connection, user.key, [Stored(episode, State.NOTHING)])
    return statement


def pin(connection: Connection, user: User, statements: Collection[Statement], pinned: bool) -> None:
    _amend(connection, user, statements, lambda each: msgspec.structs.replace(each, pinned=pinned))


def withdraw(connection: Connection, user: User, statements: Collection[Statement], corrected: bool) -> None:
    """A distilled statement stays, marked, so that it is not distilled again. A written one goes with its note."""
    now = current_time()
    _amend(connection, user, statements, lambda each: msgspec.structs.replace(each, withdrawn_at=now, corrected=corrected))
    if notes := turns_by_number(connection, user.key, [each.sources[0] for each in statements if each.written]):
        remove_turns(connection, user.key, notes.values())
        request_erasure(connection, user.key)


def _amend(
    connection: Connection, user: User, statements: Collection[Statement], change: Callable[[Statement], Statement]
) -> None:
    ids = {each.id for each in statements}
    holding: dict[int, Stored] = {}
    for turn in turns_by_number(connection, user.key, [each.sources[0] for each in statements]).values():
        place = (turn.said_at, turn.arrival)
        for stored in episodes_around(connection, user.key, turn.call_id, place, place):
            if any(each.id in ids and each.withdrawn_at is None for each in stored.episode.statements):
                holding[stored.episode.id] = stored
    if not holding:
        raise NotFoundError("the fact has just been forgotten or changed; list the facts again", "fact_id")
    amended = [
        replace(stored, episode=stored.episode.with_statements(change(each) if each.id in ids else each for each in stored.episode.statements))
        for stored in holding.values()
    ]
    write_episodes(connection, user.key, amended)
    touch(connection, user.key)
