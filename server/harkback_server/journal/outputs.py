"""What the models made of each turn, kept so that they run once."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, bindparam, select

from harkback_server.journal.database import upsert
from harkback_server.journal.schema import outputs, turns
from harkback_server.journal.turns import in_lists

_KEEP = upsert(outputs)
_BETWEEN = (
    select(outputs.c.number, outputs.c.data)
    .where(
        outputs.c.user_key == bindparam("user_key"),
        outputs.c.model == bindparam("model"),
        outputs.c.number.between(bindparam("first"), bindparam("last")),
    )
    .order_by(outputs.c.number)
)
_STORED = select(turns.c.number).where(
    turns.c.user_key == bindparam("user_key"), turns.c.number.in_(bindparam("some", expanding=True))
)


def still_stored(connection: Connection, user_key: int, numbers: Iterable[int]) -> set[int]:
    """A turn may be forgotten while it is being worked on. Ask in the transaction that keeps the result."""
    return {
        number
        for some in in_lists(numbers)
        for number in connection.scalars(_STORED, {"user_key": user_key, "some": some})
    }


def keep_outputs(connection: Connection, user_key: int, model: str, by_number: Mapping[int, bytes]) -> None:
    rows = [
        {"user_key": user_key, "number": number, "model": model, "data": by_number[number]}
        for number in sorted(still_stored(connection, user_key, by_number))
    ]
    if rows:
        connection.execute(_KEEP, rows)


def read_outputs(
    connection: Connection, user_key: int, model: str, after: int, up_to: int
) -> list[tuple[int, bytes]]:
    """By rising turn number. A turn on which the model failed has none."""
    window = {"user_key": user_key, "model": model, "first": after + 1, "last": up_to}
    return [(number, data) for number, data in connection.execute(_BETWEEN, window).all()]
