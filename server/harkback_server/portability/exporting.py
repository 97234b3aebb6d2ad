"""Writes all that a user gave, and all that cannot be computed again."""

from collections.abc import Iterator
from typing import IO, Any, cast

import msgspec
from sqlalchemy import Connection

from harkback_server.concurrency.right_of_way import give_way
from harkback_server.errors import NotFoundError
from harkback_server.journal import episodes
from harkback_server.journal.calls import list_calls
from harkback_server.journal.database import Journal
from harkback_server.journal.links import read_corrections
from harkback_server.journal.progress import user_progress
from harkback_server.journal.records import list_collections, read_records
from harkback_server.journal.turns import read_changes, windows
from harkback_server.journal.users import find_user
from harkback_server.portability import lines
from harkback_server.turns import Turn, User, UserName

_AT_ONCE = 256


def export_user(journal: Journal, name: UserName, file: IO[bytes]) -> None:
    """As of one moment, whatever is written meanwhile."""
    encode = msgspec.json.Encoder().encode
    with journal.read() as connection:
        if (user := find_user(connection, name)) is None:
            raise NotFoundError("there is no such user", "user_id")
        for line in _lines(connection, user):
            give_way()
            file.write(encode(line) + b"\n")


def _lines(connection: Connection, user: User) -> Iterator[lines.Line]:
    grouped = user_progress(connection, user.key, episodes.STAGE)
    yield lines.UserLine(lines.FORMAT, user.name.id, user.time_zone, user.seq, grouped)
    for after, up_to in windows(0, user.seq, _AT_ONCE):
        yield from map(_turn_line, read_changes(connection, user.key, after, up_to).added)
    for call in list_calls(connection, user.key):
        yield lines.CallLine(call.id, call.ended)
    for number, correction in sorted(read_corrections(connection, user.key, 0, user.seq).items()):
        yield lines.CorrectionLine(number, correction)
    revision = 0
    while page := episodes.episode_changes(connection, user.key, revision, _AT_ONCE):
        revision = page[-1][0]
        stored = episodes.episodes_by_id(connection, user.key, [episode_id for _, episode_id, _ in page])
        yield from map(_episode_line, stored.values())
    for collection in list_collections(connection, user.key):
        yield lines.CollectionLine(
            collection.name, collection.key_field or "", collection.is_plaid, collection.notes
        )
        for record in read_records(connection, user.key, collection):
            yield lines.RecordLine(msgspec.Raw(record.translate(None, b"\r\n")))
    yield lines.EndLine()


def _turn_line(turn: Turn) -> lines.TurnLine:
    return lines.TurnLine(
        turn.number,
        turn.arrival,
        turn.call_id,
        turn.id,
        cast(Any, turn.role.name.lower()),
        lines.to_datetime(turn.said_at),
        turn.text,
        turn.speaker,
        turn.tags,
        dict(turn.metadata),
        turn.salience,
        turn.pinned,
        turn.interrupted,
    )


def _episode_line(stored: episodes.Stored) -> lines.EpisodeLine:
    episode = stored.episode
    facts = tuple(map(lines.FactLine.of, episode.statements))
    state = cast(Any, stored.state.name.lower())
    return lines.EpisodeLine(episode.call_id, episode.title, episode.turns, facts, episode.cues, state)
