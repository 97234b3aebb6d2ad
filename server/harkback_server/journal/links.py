"""Each turn's linked mentions, and the corrections that users made to them."""

from collections.abc import Iterable, Mapping

import msgspec
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Index,
    LargeBinary,
    Table,
    bindparam,
    delete,
    func,
    insert,
    select,
)

from harkback_graph.entities import LinkedTurn, unpack_links
from harkback_graph.linking.corrections import Correction
from harkback_server.journal.database import upsert
from harkback_server.journal.outputs import still_stored
from harkback_server.journal.prepared import ALL_ROWS, Prepared
from harkback_server.journal.schema import belongs_to_turn, metadata, removals, user_key_column
from harkback_server.journal.turns import in_lists
from harkback_server.journal.users import take_numbers

turn_links = Table(
    "turn_links",
    metadata,
    user_key_column(),
    Column("number", BigInteger, primary_key=True),
    Column("revision", BigInteger, nullable=False),  # rises with every row written for the user
    Column("merged_at", BigInteger, nullable=False),  # the last later turn that changed this row, or 0
    Column("data", LargeBinary, nullable=False),
    belongs_to_turn(),
    Index(None, "user_key", "revision"),
)

# Kept apart from the rows, since the newest of them may be forgotten.
link_revisions = Table(
    "link_revisions", metadata, user_key_column(), Column("revision", BigInteger, nullable=False)
)

link_corrections = Table(
    "link_corrections",
    metadata,
    user_key_column(),
    Column("seq", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

_CORRECTION: msgspec.json.Decoder[Correction] = msgspec.json.Decoder(Correction)
_OF_USER = turn_links.c.user_key == bindparam("user_key")
_REVISION = Prepared(
    select(link_revisions.c.revision).where(link_revisions.c.user_key == bindparam("user_key"))
)
_BY_NUMBER = Prepared(
    select(turn_links.c.number, turn_links.c.data).where(
        _OF_USER, turn_links.c.number.in_(bindparam("some", expanding=True))
    )
)
_CORRECTIONS = Prepared(
    select(link_corrections.c.seq, link_corrections.c.data).where(
        link_corrections.c.user_key == bindparam("user_key"),
        link_corrections.c.seq.between(bindparam("first"), bindparam("last")),
    )
)
_CHANGED = Prepared(
    select(turn_links.c.revision, turn_links.c.data)
    .where(_OF_USER, turn_links.c.revision > bindparam("after"))
    .order_by(turn_links.c.revision)
    .limit(bindparam("most"))
)
_BETWEEN = Prepared(
    select(turn_links.c.data)
    .where(_OF_USER, turn_links.c.number.between(bindparam("first"), bindparam("last")))
    .order_by(turn_links.c.number)
)
_KEEP = Prepared(upsert(turn_links))
_KEEP_REVISION = Prepared(upsert(link_revisions))


def links_revision(connection: Connection, user_key: int) -> int:
    return _REVISION.scalar(connection, user_key=user_key) or 0


def changed_links(
    connection: Connection, user_key: int, after_revision: int, limit: int = ALL_ROWS
) -> list[tuple[int, LinkedTurn]]:
    """By rising revision. A turn that the reader already holds is replaced."""
    rows = _CHANGED.rows(connection, user_key=user_key, after=after_revision, most=limit)
    return [(revision, unpack_links(data)) for revision, data in rows]


def links_between(connection: Connection, user_key: int, after: int, up_to: int) -> list[LinkedTurn]:
    """By rising turn number."""
    return list(
        map(unpack_links, _BETWEEN.column(connection, user_key=user_key, first=after + 1, last=up_to))
    )


def packed_links(connection: Connection, user_key: int, numbers: Iterable[int]) -> dict[int, bytes]:
    return {
        number: data
        for some in in_lists(numbers)
        for number, data in _BY_NUMBER.rows(connection, user_key=user_key, some=some)
    }


def keep_links(connection: Connection, user_key: int, by_number: Mapping[int, tuple[int, bytes]]) -> None:
    """Each turn comes with its `merged_at`."""
    revision = links_revision(connection, user_key)
    rows = [
        {"user_key": user_key, "number": number, "revision": revision + count}
        | dict(zip(("merged_at", "data"), by_number[number], strict=True))
        for count, number in enumerate(sorted(still_stored(connection, user_key, by_number)), start=1)
    ]
    if rows:
        _KEEP.write(connection, *rows)
        _KEEP_REVISION.write(connection, {"user_key": user_key, "revision": revision + len(rows)})


def first_turn_affected(connection: Connection, user_key: int, removed_after: int) -> int | None:
    """The earliest turn whose links may owe something to a turn removed since that sequence number."""
    first: int | None = connection.scalar(
        select(func.min(removals.c.number)).where(
            removals.c.user_key == user_key, removals.c.seq > removed_after
        )
    )
    while first is not None:
        merged = select(func.min(turn_links.c.number)).where(_OF_USER, turn_links.c.merged_at >= first)
        earlier = connection.scalar(merged, {"user_key": user_key})
        if earlier is None or earlier >= first:
            break
        first = earlier
    return first


def add_correction(connection: Connection, user_key: int, correction: Correction) -> int:
    """Gives its sequence number."""
    seq = take_numbers(connection, user_key)[0]
    insert_correction(connection, user_key, seq, correction)
    return seq


def insert_correction(connection: Connection, user_key: int, seq: int, correction: Correction) -> None:
    data = msgspec.json.encode(correction)
    connection.execute(insert(link_corrections).values(user_key=user_key, seq=seq, data=data))


def read_corrections(connection: Connection, user_key: int, after: int, up_to: int) -> dict[int, Correction]:
    rows = _CORRECTIONS.rows(connection, user_key=user_key, first=after + 1, last=up_to)
    return {seq: _CORRECTION.decode(data) for seq, data in rows}


def drop_corrections(connection: Connection, user_key: int, seqs: Iterable[int]) -> None:
    for some in in_lists(seqs):
        gone = delete(link_corrections).where(
            link_corrections.c.user_key == user_key, link_corrections.c.seq.in_(some)
        )
        connection.execute(gone)
