"""Adding, correcting, pinning and deleting facts. Each runs within one transaction of the journal."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec
from sqlalchemy import Connection

from harkback_server.episodes.episode import Episode
from harkback_server.errors import NotFoundError
from harkback_server.facts.cues import find_cues
from harkback_server.facts.distilling import sort_into_bank
from harkback_server.facts.kinds import kind_of
from harkback_server.facts.meaning import digest, make_statement
from harkback_server.facts.settings import Bank
from harkback_server.facts.statement import Draft, Statement
from harkback_server.facts.wording import in_first_person, name_of
from harkback_server.journal.calls import remove_turns, store_turns
from harkback_server.journal.episodes import State, Stored, episodes_around, write_episodes
from harkback_server.journal.erasures import request_erasure
from harkback_server.journal.turns import turns_by_id, turns_by_number
from harkback_server.journal.users import touch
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
    attributes: tuple[str, ...] = ()  # those that it gives a value for, if its words do not show that


def write_fact(
    connection: Connection, user: User, note_id: str, writing: Writing, banks: Mapping[str, Bank]
) -> None:
    """Its source is a note, through which Recall finds it as it finds any turn."""
    note = Turn(NO_CALL, note_id, writing.text, writing.said_at, Role.NOTE, writing.speaker)
    store_turns(connection, user.key, NO_CALL, [note])
    note = turns_by_id(connection, user.key, NO_CALL, [note_id])[note_id]

    claim = in_first_person(writing.text, name_of(writing.speaker))
    kind = kind_of(claim)
    draft = sort_into_bank(
        Draft(writing.text, claim, (note.number,), kind.bank if kind else "identity"), banks
    )
    draft = replace(
        draft,
        bank=writing.bank or draft.bank,
        tags=writing.tags or (kind.tags if kind else ()),
        durable=bool(kind and kind.durable) if writing.durable is None else writing.durable,
    )
    statement = msgspec.structs.replace(
        make_statement(draft, note, user.time_zone),
        id=written_id(note_id),
        written=True,
        pinned=writing.pinned,
    )
    if writing.attributes and not (statement.meaning.values or statement.meaning.negated):
        meaning = msgspec.structs.replace(
            statement.meaning, values=dict.fromkeys(writing.attributes, statement.meaning.words)
        )
        statement = msgspec.structs.replace(statement, meaning=meaning)
    place = (note.said_at, note.arrival)
    cues = {note.number: find_cues(msgspec.structs.replace(note, text=claim))}
    episode = Episode(NO_CALL, (note.number,), "", place, place, cues, (statement,))
    write_episodes(connection, user.key, [Stored(episode, State.NOTHING)])


def written_id(note_id: str) -> str:
    return digest(note_id)


def correct(
    connection: Connection,
    user: User,
    statements: Sequence[Statement],
    note_id: str,
    writing: Writing,
    banks: Mapping[str, Bank],
) -> None:
    """The correction takes the fact's place in time, so that a later change still replaces it."""
    sources = turns_by_number(connection, user.key, statements[0].sources[:1])
    withdraw(connection, user, statements, corrected=True)
    speaker = next((turn.speaker for turn in sources.values()), "")
    write_fact(
        connection,
        user,
        note_id,
        replace(writing, speaker=speaker, attributes=tuple(statements[0].meaning.values)),
        banks,
    )


def relabel(connection: Connection, user: User, statements: Collection[Statement], labels: Writing) -> None:
    """The words stay with their turns, and go when those are forgotten."""
    fields = {"bank": labels.bank, "tags": labels.tags, "durable": bool(labels.durable), "relabelled": True}
    _amend(connection, user, statements, lambda each: msgspec.structs.replace(each, **fields))


def pin(connection: Connection, user: User, statements: Collection[Statement], pinned: bool) -> None:
    _amend(connection, user, statements, lambda each: msgspec.structs.replace(each, pinned=pinned))


def withdraw(connection: Connection, user: User, statements: Collection[Statement], corrected: bool) -> None:
    """A distilled statement is marked, so that it cannot return. A written one goes with its note."""
    now = current_time()
    _amend(
        connection,
        user,
        statements,
        lambda each: msgspec.structs.replace(each, withdrawn_at=now, corrected=corrected),
    )
    if notes := turns_by_number(
        connection, user.key, [each.sources[0] for each in statements if each.written]
    ):
        remove_turns(connection, user.key, notes.values())
        request_erasure(connection, user.key)


def _amend(
    connection: Connection,
    user: User,
    statements: Collection[Statement],
    change: Callable[[Statement], Statement],
) -> None:
    touch(connection, user.key)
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
        replace(
            stored,
            episode=stored.episode.with_statements(
                change(each) if each.id in ids else each for each in stored.episode.statements
            ),
        )
        for stored in holding.values()
    ]
    write_episodes(connection, user.key, amended)
