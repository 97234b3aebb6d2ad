"""What the models made of each turn, kept so that they run once."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection, bindparam, select

from harkback_server.journal.database import upsert
from harkback_server.journal.prepared import Prepared
from harkback_server.journal.schema import outputs, turns
from harkback_server.journal.turns import in_lists

_KEEP = Prepared(upsert(outputs))
_BETWEEN = Prepared(
    select(outputs.c.number, outputs.c.data)
    .where(
        outputs.c.user_key == bindparam("user_key"),
        outputs.c.model == bindparam("model"),
        outputs.c.number.between(bindparam("first"), bindparam("last")),
    )
    .order_by(outputs.c.number)
)
_STORED = Prepared(
    select(turns.c.number).where(
        turns.c.user_key == bindparam("user_key"), turns.c.number.in_(bindparam("some", expanding=True))
    )
)


def still_stored(connection: Connection, user_key: int, numbers: Iterable[int]) -> set[int]:
    """A turn may be forgotten while it is being worked on. Ask in the transaction that keeps the result."""
    return {
        number
        for some in in_lists(numbers)
        for number in _STORED.column(connection, user_key=user_key, some=some)
    }


def keep_outputs(connection: Connection, user_key: int, model: str, by_number: Mapping[int, bytes]) -> None:
    rows = [
        {"user_key": user_key, "number": number, "model": model, "data": by_number[number]}
        for number in sorted(still_stored(connection, user_key, by_number))
    ]
    _KEEP.write(connection, *rows)


def read_outputs(
    connection: Connection, user_key: int, model: str, after: int, up_to: int
) -> Sequence[tuple[int, bytes]]:
    """By rising turn number. A turn on which the model failed has none."""
    return _BETWEEN.rows(connection, user_key=user_key, model=model, first=after + 1, last=up_to)
