"""Writing calls and their turns, and listing the calls."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace
from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    delete,
    func,
    insert,
    literal,
    select,
    tuple_,
    update,
)

from harkback_server.journal.database import upsert
from harkback_server.journal.episodes import shrink_episodes
from harkback_server.journal.prepared import Prepared
from harkback_server.journal.schema import calls, removals, turns
from harkback_server.journal.turns import in_lists, turn_row, turns_by_id
from harkback_server.journal.users import take_numbers
from harkback_server.turns import NO_CALL, UNDATED, Call, Turn, current_time

_IN_CALL = (turns.c.user_key == bindparam("owner"), turns.c.call_id == bindparam("call"))
_STARTED_AT = select(func.min(turns.c.said_at)).where(*_IN_CALL).scalar_subquery()
_THE_CALL = (calls.c.user_key == bindparam("owner"), calls.c.id == bindparam("call"))
_HEAR = Prepared(
    upsert(calls).values(
        user_key=bindparam("owner"), id=bindparam("call"), started_at=_STARTED_AT, heard_at=bindparam("now")
    )
)
_END = Prepared(update(calls).where(*_THE_CALL).values(ended_seq=bindparam("seq")))
_IF_OPEN = Prepared(select(calls.c.id).where(*_THE_CALL, calls.c.ended_seq.is_(None)))
_INSERT_TURNS = Prepared(insert(turns))


def store_turns(connection: Connection, user_key: int, call_id: str, sent: Sequence[Turn]) -> range:
    """Adds new turns and corrects changed ones. Returns the numbers that they took."""
    latest = {turn.id: turn for turn in sent}
    stored = turns_by_id(connection, user_key, call_id, latest)
    now = current_time()
    changed: list[Turn] = []
    for turn in latest.values():
        old = stored.get(turn.id)
        if turn.said_at == UNDATED:
            turn = replace(turn, said_at=old.said_at if old else now)
        if old:
            turn = replace(turn, number=old.number, arrival=old.arrival)
        if turn != old:
            changed.append(turn)
    if not changed:
        return range(0)

    _remove(connection, user_key, [turn.number for turn in changed if turn.number])
    numbers = take_numbers(connection, user_key, len(changed))
    numbered = [
        replace(turn, number=number, arrival=turn.arrival or number)
        for turn, number in zip(changed, numbers, strict=True)
    ]
    insert_turns(connection, user_key, numbered)
    return numbers


def insert_turns(connection: Connection, user_key: int, numbered: Sequence[Turn]) -> None:
    _INSERT_TURNS.write(connection, *(turn_row(user_key, turn) for turn in numbered))
    for call_id in {turn.call_id for turn in numbered} - {NO_CALL}:
        _HEAR.write(connection, {"owner": user_key, "call": call_id, "now": current_time()})


def mark_ended(connection: Connection, user_key: int, seq_by_call: Mapping[str, int]) -> None:
    for call_id, seq in seq_by_call.items():
        _END.write(connection, {"owner": user_key, "call": call_id, "seq": seq})


def end_call(connection: Connection, user_key: int, call_id: str) -> int:
    """Returns the number that the change took: 0 for a call that is unknown or has ended."""
    if not _IF_OPEN.rows(connection, owner=user_key, call=call_id):
        return 0
    [seq] = take_numbers(connection, user_key)
    mark_ended(connection, user_key, {call_id: seq})
    return seq


def remove_turns(connection: Connection, user_key: int, doomed: Collection[Turn]) -> None:
    """A call goes with its last turn."""
    _remove(connection, user_key, [turn.number for turn in doomed])
    touched = [{"owner": user_key, "call": call_id} for call_id in {turn.call_id for turn in doomed}]
    if touched:
        connection.execute(delete(calls).where(*_THE_CALL, _STARTED_AT.is_(None)), touched)
        connection.execute(update(calls).where(*_THE_CALL).values(started_at=_STARTED_AT), touched)


def list_calls(
    connection: Connection, user_key: int, after: tuple[int, str] | None = None, limit: int | None = None
) -> list[Call]:
    """Oldest first. `after` is the `started_at` and `id` of the last one seen."""

    def over_its_turns(value: ColumnElement[int]) -> ColumnElement[int]:
        return (
            select(value).where(turns.c.user_key == user_key, turns.c.call_id == calls.c.id).scalar_subquery()
        )

    query = (
        select(
            calls.c.id,
            calls.c.started_at,
            over_its_turns(func.max(turns.c.said_at)),
            over_its_turns(func.count()),
            calls.c.ended_seq.is_not(None),
        )
        .where(calls.c.user_key == user_key)
        .order_by(calls.c.started_at, calls.c.id)
        .limit(limit)
    )
    if after is not None:
        query = query.where(
            tuple_(calls.c.started_at, calls.c.id)
            > tuple_(literal(after[0]), literal(after[1], calls.c.id.type))
        )
    return [Call(*row) for row in connection.execute(query)]


def _remove(connection: Connection, user_key: int, numbers: Sequence[int]) -> None:
    for some in in_lists(numbers):
        shrink_episodes(connection, user_key, some)
        connection.execute(delete(turns).where(turns.c.user_key == user_key, turns.c.number.in_(some)))
        places = take_numbers(connection, user_key, len(some))
        connection.execute(
            insert(removals),
            [{"user_key": user_key, "seq": seq, "number": n} for seq, n in zip(places, some, strict=True)],
        )
