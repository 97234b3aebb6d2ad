"""Reading turns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Connection, bindparam, func, literal, select, tuple_

from harkback_server.journal.prepared import Prepared
from harkback_server.journal.schema import calls, removals, turns
from harkback_server.turns import NO_CALL, Changes, Role, Turn

T = TypeVar("T")

_LABELS = msgspec.json.Decoder(tuple[tuple[str, ...], dict[str, str]])
_NO_LABELS: tuple[tuple[str, ...], dict[str, str]] = ((), {})
_ROLES = tuple(Role)
_PLACE = tuple_(turns.c.said_at, turns.c.arrival)

_OF_USER = select(turns).where(turns.c.user_key == bindparam("user_key"))
_BY_NUMBER = Prepared(_OF_USER.where(turns.c.number.in_(bindparam("some", expanding=True))))
_BY_ID = Prepared(
    _OF_USER.where(turns.c.call_id == bindparam("call_id"), turns.c.id.in_(bindparam("some", expanding=True)))
)
_BEFORE = Prepared(
    _OF_USER.where(
        turns.c.call_id == bindparam("call_id"), tuple_(bindparam("said_at"), bindparam("arrival")) > _PLACE
    )
    .order_by(turns.c.said_at.desc(), turns.c.arrival.desc())
    .limit(bindparam("count"))
)
_ADDED = Prepared(
    _OF_USER.where(turns.c.number.between(bindparam("first"), bindparam("last"))).order_by(turns.c.number)
)
_REMOVED = Prepared(
    select(removals.c.number).where(
        removals.c.user_key == bindparam("user_key"),
        removals.c.seq.between(bindparam("first"), bindparam("last")),
    )
)
_ENDED = Prepared(
    select(calls.c.id).where(
        calls.c.user_key == bindparam("user_key"),
        calls.c.ended_seq.between(bindparam("first"), bindparam("last")),
    )
)


def read_changes(connection: Connection, user_key: int, after: int, up_to: int) -> Changes:
    window = {"user_key": user_key, "first": after + 1, "last": up_to}
    strings: dict[str, str] = {}
    return Changes(
        after,
        up_to,
        added=[_turn(row, strings.setdefault) for row in _ADDED.rows(connection, **window)],
        removed=removed_numbers(connection, user_key, after, up_to),
        ended_calls=_ENDED.column(connection, **window),
    )


def removed_numbers(connection: Connection, user_key: int, after: int, up_to: int) -> list[int]:
    return _REMOVED.column(connection, user_key=user_key, first=after + 1, last=up_to)


def count_turns(connection: Connection, user_key: int) -> int:
    return connection.execute(select(func.count()).where(turns.c.user_key == user_key)).scalar_one()


def turns_between(
    connection: Connection, user_key: int, since: int | None, until: int | None, limit: int | None = None
) -> list[Turn]:
    query = _OF_USER.order_by(turns.c.said_at, turns.c.arrival).limit(limit)
    if since is not None:
        query = query.where(turns.c.said_at >= since)
    if until is not None:
        query = query.where(turns.c.said_at < until)
    return [_turn(row) for row in connection.execute(query, {"user_key": user_key})]


def turns_by_number(connection: Connection, user_key: int, numbers: Iterable[int]) -> dict[int, Turn]:
    """Those that are still stored."""
    return {
        turn.number: turn
        for some in in_lists(numbers)
        for turn in map(_turn, _BY_NUMBER.rows(connection, user_key=user_key, some=some))
    }


def turns_by_id(connection: Connection, user_key: int, call_id: str, ids: Iterable[str]) -> dict[str, Turn]:
    return {
        turn.id: turn
        for some in in_lists(ids)
        for turn in map(_turn, _BY_ID.rows(connection, user_key=user_key, call_id=call_id, some=some))
    }


def list_turns(
    connection: Connection,
    user_key: int,
    call_id: str | None = None,
    after: tuple[int, int] | None = None,
    limit: int | None = None,
) -> Iterator[Turn]:
    """In the order they were said. `after` is the `said_at` and `arrival` of the last one seen."""
    query = _OF_USER.order_by(turns.c.said_at, turns.c.arrival).limit(limit)
    if call_id is not None:
        query = query.where(turns.c.call_id == call_id)
    if after is not None:
        query = query.where(_place(*after) < _PLACE)
    with connection.execute(query, {"user_key": user_key}) as rows:
        yield from map(_turn, rows)


def turns_before(connection: Connection, user_key: int, turn: Turn, count: int) -> list[Turn]:
    """The last `count` turns of its call before this one, in order."""
    if turn.call_id == NO_CALL:
        return []
    place = {"user_key": user_key, "call_id": turn.call_id, "said_at": turn.said_at, "arrival": turn.arrival}
    return [_turn(row) for row in _BEFORE.rows(connection, **place, count=count)][::-1]


def windows(after: int, up_to: int, size: int) -> Iterator[tuple[int, int]]:
    """A stretch of a user's sequence, in pieces of the same form."""
    return ((start, min(start + size, up_to)) for start in range(after, up_to, size))


def in_lists(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Pieces short enough for an SQL `IN` list."""
    remaining = iter(values)
    while some := list(islice(remaining, size)):
        yield some


def turn_row(user_key: int, turn: Turn) -> dict[str, object]:
    labelled = turn.tags or turn.metadata
    return {
        "user_key": user_key,
        "labels": msgspec.json.encode((turn.tags, dict(turn.metadata))) if labelled else None,
        **{name: getattr(turn, name) for name in _PLAIN_COLUMNS},
    }


_PLAIN_COLUMNS = [column.name for column in turns.c if column.name not in ("user_key", "labels")]


def _place(said_at: int, arrival: int) -> ColumnElement[Any]:
    return tuple_(literal(said_at), literal(arrival))


def _turn(row: Sequence[Any], shared: Callable[[str, str], str] = lambda text, _: text) -> Turn:
    """`shared` lets many turns hold one copy of a call's id or a speaker's name."""
    _, number, arrival, call, turn_id, said_at, role, speaker, salience, pinned, cut, labels, text = row
    tags, metadata = _LABELS.decode(labels) if labels else _NO_LABELS
    return Turn(
        shared(call, call),
        turn_id,
        text,
        said_at,
        _ROLES[role],
        shared(speaker, speaker),
        tags,
        metadata,
        salience,
        bool(pinned),
        bool(cut),
        number,
        arrival,
    )
