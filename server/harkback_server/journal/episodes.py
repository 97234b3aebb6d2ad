"""Episodes, each in one row with its turns' cues and the statements drawn from it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import msgspec
from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Index,
    Integer,
    LargeBinary,
    Select,
    SmallInteger,
    Table,
    bindparam,
    func,
    select,
    tuple_,
    update,
)

from harkback_server.episodes.episode import Episode, Place
from harkback_server.journal.database import upsert
from harkback_server.journal.prepared import ALL_ROWS, Prepared
from harkback_server.journal.schema import AnyText, calls, metadata, progress, turns, user_key_column
from harkback_server.journal.turns import in_lists
from harkback_server.turns import NO_CALL

STAGE = "episodes"


class State(IntEnum):
    """What an episode waits for."""

    NOTHING = 0
    CONSOLIDATION = 1
    DISTILLING = 2
    GROUPING = 3  # it has lost a turn


episodes = Table(
    "episodes",
    metadata,
    user_key_column(),
    Column("id", BigInteger, primary_key=True),
    Column("revision", BigInteger, nullable=False),  # rises with each write of one user's episodes
    Column("state", SmallInteger, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("retry_at", BigInteger, nullable=False),
    # Null once the episode is gone. The row stays, to tell the working sets.
    Column("call_id", AnyText),
    Column("ended_at", BigInteger),
    Column("last_arrival", BigInteger),
    Column("data", LargeBinary),
    Index(None, "user_key", "revision"),
    Index(None, "user_key", "call_id", "ended_at", "last_arrival"),
    Index(None, "state", "user_key", "id"),
)


@dataclass(frozen=True, slots=True)
class Stored:
    episode: Episode
    state: State
    revision: int = 0
    failures: int = 0


_decode = msgspec.msgpack.Decoder(Episode).decode
_ITS_CALL = (calls.c.user_key == episodes.c.user_key, calls.c.id == episodes.c.call_id)
_WRITE = Prepared(upsert(episodes))
_END = tuple_(episodes.c.ended_at, episodes.c.last_arrival)
_STORED = select(episodes.c.data, episodes.c.state, episodes.c.revision, episodes.c.failures).where(
    episodes.c.user_key == bindparam("user_key")
)
_LATEST = Prepared(select(func.max(episodes.c.revision)).where(episodes.c.user_key == bindparam("user_key")))
_CHANGED = (
    select(episodes.c.revision, episodes.c.id, episodes.c.data)
    .where(episodes.c.user_key == bindparam("user_key"), episodes.c.revision > bindparam("after"))
    .order_by(episodes.c.revision)
    .limit(bindparam("most"))
)
_ANY_CHANGED = Prepared(_CHANGED)
_CHANGED_IN_CALLS = Prepared(_CHANGED.where(episodes.c.call_id != NO_CALL))
_SOME = episodes.c.id.in_(bindparam("some", expanding=True))
_BY_ID = Prepared(_STORED.where(episodes.c.data.is_not(None), _SOME))
_REVISIONS = Prepared(_STORED.with_only_columns(episodes.c.id, episodes.c.revision).where(_SOME))
_FROM, _TO = (tuple_(bindparam(f"{end}_time"), bindparam(f"{end}_arrival")) for end in ("from", "to"))
_OF_CALL = _STORED.where(episodes.c.call_id == bindparam("call_id"))
_FORWARDS = _OF_CALL.order_by(episodes.c.ended_at, episodes.c.last_arrival)
_BACKWARDS = _OF_CALL.order_by(episodes.c.ended_at.desc(), episodes.c.last_arrival.desc())
_EARLIER = Prepared(_BACKWARDS.where(_FROM > _END).limit(bindparam("margin")))
_WITHIN = Prepared(_FORWARDS.where(_FROM <= _END, _TO > _END))
_NEXT = Prepared(_FORWARDS.where(_TO <= _END).limit(1))


def write_episodes(
    connection: Connection, user_key: int, written: Iterable[Stored], gone: Iterable[int] = ()
) -> None:
    """Removes the episodes with the ids in `gone`, unless they are among those written."""
    blank = {"state": State.NOTHING, "call_id": None, "ended_at": None, "last_arrival": None, "data": None}
    rows: dict[int, dict[str, object]] = {id: dict(blank) for id in gone}
    for stored in written:
        episode = stored.episode
        rows[episode.id] = {
            "state": stored.state,
            "call_id": episode.call_id,
            "ended_at": episode.last[0],
            "last_arrival": episode.last[1],
            "data": msgspec.msgpack.encode(episode),
        }
    if rows:
        latest = _LATEST.scalar(connection, user_key=user_key) or 0
        for revision, (id, row) in enumerate(rows.items(), latest + 1):
            row |= {"user_key": user_key, "id": id, "revision": revision, "failures": 0, "retry_at": 0}
        _WRITE.write(connection, *rows.values())


def episode_changes(
    connection: Connection, user_key: int, after: int, limit: int = ALL_ROWS
) -> list[tuple[int, int, Episode | None]]:
    """The revision, the id and the episode, or None if it is gone."""
    rows = _ANY_CHANGED.rows(connection, user_key=user_key, after=after, most=limit)
    return [(revision, id, _decode(data) if data else None) for revision, id, data in rows]


def changed_episodes(
    connection: Connection, user_key: int, after_revision: int, limit: int = ALL_ROWS
) -> list[tuple[int, Episode]]:
    """Those of calls, by rising revision. Each replaces any earlier one that shares a turn with it."""
    rows = _CHANGED_IN_CALLS.rows(connection, user_key=user_key, after=after_revision, most=limit)
    return [(revision, _decode(data)) for revision, _, data in rows]


def episodes_by_id(connection: Connection, user_key: int, ids: Iterable[int]) -> dict[int, Stored]:
    found = (_stored(_BY_ID.rows(connection, user_key=user_key, some=some)) for some in in_lists(ids))
    return {stored.episode.id: stored for some in found for stored in some}


def unchanged(connection: Connection, user_key: int, read: Collection[Stored]) -> set[int]:
    """The ids of those that nothing has written to since they were read."""
    wanted = {stored.episode.id: stored.revision for stored in read}
    rows = (
        row for some in in_lists(wanted) for row in _REVISIONS.rows(connection, user_key=user_key, some=some)
    )
    return {id for id, revision in rows if wanted[id] == revision}


def episodes_around(
    connection: Connection, user_key: int, call_id: str, first: Place, last: Place, margin: int = 0
) -> list[Stored]:
    """In order, those that reach into a stretch of a call, the next one, and `margin` before."""
    stretch = {"user_key": user_key, "call_id": call_id, "from_time": first[0], "from_arrival": first[1]}
    stretch |= {"to_time": last[0], "to_arrival": last[1]}
    earlier = _EARLIER.rows(connection, **stretch, margin=margin)[::-1] if margin else ()
    return _stored([*earlier, *_WITHIN.rows(connection, **stretch), *_NEXT.rows(connection, **stretch)])


def shrink_episodes(connection: Connection, user_key: int, numbers: Collection[int]) -> None:
    """Call it just before these turns are deleted. All that was drawn from them goes at once."""
    places: dict[str, list[Place]] = {}
    query = select(turns.c.call_id, turns.c.said_at, turns.c.arrival).where(turns.c.user_key == user_key)
    for some in in_lists(numbers):
        for call_id, said_at, arrival in connection.execute(query.where(turns.c.number.in_(some))):
            places.setdefault(call_id, []).append((said_at, arrival))
    removed = set(numbers)
    touched = [
        stored.episode
        for call_id, found in places.items()
        for stored in episodes_around(connection, user_key, call_id, min(found), max(found))
        if not removed.isdisjoint(stored.episode.turns)
    ]
    left = [Stored(rest, State.GROUPING) for episode in touched if (rest := episode.without(removed))]
    write_episodes(connection, user_key, left, [episode.id for episode in touched])


def episodes_in_state(connection: Connection, user_key: int, state: State) -> list[Stored]:
    return _read(connection, user_key, _STORED.where(episodes.c.state == state))


def users_waiting(connection: Connection, state: State, due_at: int | None = None) -> list[int]:
    query = select(episodes.c.user_key).where(episodes.c.state == state).distinct()
    return list(connection.scalars(query if due_at is None else query.where(_is_due(due_at))))


def undistilled(
    connection: Connection, user_key: int, due_at: int | None, after: int, limit: int
) -> list[Stored]:
    """By id. With `due_at`, only those whose call has ended and that are not waiting to be tried again."""
    query = _STORED.where(episodes.c.state == State.DISTILLING, episodes.c.id > after)
    query = query.order_by(episodes.c.id).limit(limit)
    return _read(connection, user_key, query if due_at is None else query.where(_is_due(due_at)))


def quiet_calls(connection: Connection, heard_before: int, owner: int | None = None) -> list[tuple[int, str]]:
    """The user's key and the id of each open call with something to distil and no turn since then."""
    query = select(calls.c.user_key, calls.c.id).distinct().where(episodes.c.state == State.DISTILLING)
    query = query.where(*_ITS_CALL, calls.c.ended_seq.is_(None), calls.c.heard_at < heard_before)
    if owner is not None:
        query = query.where(episodes.c.user_key == owner)
    return [(user_key, call_id) for user_key, call_id in connection.execute(query)]


def put_off(connection: Connection, user_key: int, id: int, failures: int, retry_at: int) -> None:
    mine = (episodes.c.user_key == user_key, episodes.c.id == id)
    connection.execute(update(episodes).where(*mine).values(failures=failures, retry_at=retry_at))


def change_state(connection: Connection, user_key: int, old: Sequence[State], new: State) -> None:
    theirs = (episodes.c.user_key == user_key, episodes.c.state.in_(old), episodes.c.data.is_not(None))
    connection.execute(update(episodes).where(*theirs).values(state=new))


def _is_due(now: int) -> ColumnElement[bool]:
    grouped = select(progress.c.seq).where(progress.c.user_key == calls.c.user_key, progress.c.stage == STAGE)
    unfinished = calls.c.ended_seq.is_(None) | (calls.c.ended_seq > grouped.scalar_subquery())
    return (episodes.c.retry_at <= now) & ~select(calls.c.id).where(*_ITS_CALL, unfinished).exists()


def _read(connection: Connection, user_key: int, query: Select[bytes, int, int, int]) -> list[Stored]:
    return _stored(connection.execute(query, {"user_key": user_key}))


def _stored(rows: Iterable[Any]) -> list[Stored]:
    return [
        Stored(_decode(data), State(state), revision, failures) for data, state, revision, failures in rows
    ]
