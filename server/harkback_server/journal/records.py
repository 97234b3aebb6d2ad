"""Collections and their records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields, replace
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    ForeignKeyConstraint,
    Index,
    LargeBinary,
    Table,
    delete,
    select,
    update,
)

from harkback_server.journal.database import upsert
from harkback_server.journal.schema import AnyText, metadata, user_key_column, users
from harkback_server.journal.turns import in_lists
from harkback_server.journal.users import take_numbers
from harkback_server.records import blocks
from harkback_server.records.collection import Batch, Collection, Written, fold

_PARAMETERS_AT_ONCE = 5000
_POSTED = -1  # for the key of a pending transaction that has been replaced, and may not come back


def _in_a_collection() -> tuple[Column[int], Column[int], ForeignKeyConstraint]:
    return (
        user_key_column(),
        Column("collection", BigInteger, primary_key=True),
        ForeignKeyConstraint(
            ["user_key", "collection"], ["collections.user_key", "collections.number"], ondelete="CASCADE"
        ),
    )


collections = Table(
    "collections",
    metadata,
    user_key_column(),
    Column("number", BigInteger, primary_key=True),
    Column("name", AnyText, nullable=False),
    Column("key_field", AnyText),
    Column("is_plaid", Boolean, nullable=False),
    Column("notes", AnyText, nullable=False),
    Column("record_count", BigInteger, nullable=False),
    Column("block_count", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("phrases", LargeBinary),  # for Recall's hint; every write clears it, so it holds nothing removed
)

record_blocks = Table(
    "record_blocks",
    metadata,
    *_in_a_collection(),
    Column("number", BigInteger, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("data", LargeBinary),  # null once its last record is removed
    Index(None, "user_key", "collection", "revision"),
)

record_keys = Table(
    "record_keys",
    metadata,
    *_in_a_collection(),
    Column("digest", LargeBinary, primary_key=True),
    Column("position", BigInteger, nullable=False),  # the record's rowid, or _POSTED
    sqlite_with_rowid=False,
)

_DESCRIPTION = [collections.c[field.name] for field in fields(Collection)]


def list_collections(connection: Connection, user_key: int) -> list[Collection]:
    query = select(*_DESCRIPTION).where(collections.c.user_key == user_key).order_by(collections.c.name)
    return [Collection(*row) for row in connection.execute(query)]


def find_collection(connection: Connection, user_key: int, name: str) -> Collection | None:
    return next(
        (held for held in list_collections(connection, user_key) if fold(held.name) == fold(name)), None
    )


def next_revision(connection: Connection, user_key: int) -> int:
    """Every change to a user's records starts here."""
    revision = take_numbers(connection, user_key)[0]
    connection.execute(update(users).where(users.c.key == user_key).values(records_seq=revision))
    return revision


def store_batch(connection: Connection, user_key: int, collection: Collection, batch: Batch) -> Written:
    """`collection` may be new, and already carries the revision of this change."""
    first = collection.block_count * blocks.BLOCK_SIZE
    latest = {key: position for position, key in enumerate(batch.keys, first)}
    gone = {*batch.removed, *batch.replaced}
    held = _positions(connection, user_key, collection, {*latest, *gone}) if collection.block_count else {}
    gone |= {key for key, position in held.items() if position == _POSTED}
    held = {key: position for key, position in held.items() if position != _POSTED}
    removed = held.keys() & gone
    kept = {key: position for key, position in latest.items() if key not in gone}

    after = replace(
        collection,
        record_count=collection.record_count + len(kept) - len(held),
        block_count=collection.block_count + len(batch.blocks),
    )
    _save(connection, user_key, after)
    _save_blocks(connection, user_key, after, enumerate(batch.blocks, collection.block_count))
    _delete_keys(connection, user_key, after, removed)
    _save_keys(connection, user_key, after, kept | dict.fromkeys(batch.replaced, _POSTED))
    superseded = set(range(first, first + len(batch.keys))).difference(kept.values())
    _blank(connection, user_key, after, superseded.union(held.values()))
    return Written(after, stored=len(kept), removed=len(removed))


def delete_records(
    connection: Connection,
    user_key: int,
    collection: Collection,
    keys: Iterable[bytes],
    rowids: Iterable[int],
) -> int:
    held = _positions(connection, user_key, collection, keys)
    held |= _positions(connection, user_key, collection, rowids, by="position")
    held = {key: position for key, position in held.items() if position != _POSTED}
    if held:
        after = replace(
            collection,
            record_count=collection.record_count - len(held),
            revision=next_revision(connection, user_key),
        )
        _save(connection, user_key, after)
        _delete_keys(connection, user_key, after, held)
        _blank(connection, user_key, after, held.values())
    return len(held)


def drop_collection(connection: Connection, user_key: int, collection: Collection) -> None:
    next_revision(connection, user_key)
    connection.execute(delete(collections).where(_is(user_key, collection)))


def changed_blocks(
    connection: Connection, user_key: int, collection: Collection, after: int = 0
) -> list[tuple[int, bytes | None]]:
    """The blocks written or rewritten since a revision, by number."""
    query = select(record_blocks.c.number, record_blocks.c.data).where(
        _within(record_blocks, user_key, collection), record_blocks.c.revision > after
    )
    return sorted((number, data) for number, data in connection.execute(query))


def read_records(connection: Connection, user_key: int, collection: Collection) -> Iterator[bytes]:
    """Each record's JSON as it was given, for an export."""
    for _, block in changed_blocks(connection, user_key, collection):
        yield from (bytes(raw) for raw in (blocks.split(block) if block else ()) if not blocks.is_gap(raw))


def read_phrases(connection: Connection, user_key: int) -> dict[int, bytes | None]:
    """By collection number. None where a write has cleared them."""
    query = select(collections.c.number, collections.c.phrases).where(collections.c.user_key == user_key)
    return dict(connection.execute(query.order_by(collections.c.number)).all())


def lacking_phrases(connection: Connection, user_key: int) -> list[int]:
    cleared = (collections.c.user_key == user_key) & collections.c.phrases.is_(None)
    return list(connection.scalars(select(collections.c.number).where(cleared)))


def store_phrases(connection: Connection, user_key: int, collection: Collection, phrases: bytes) -> None:
    """Does nothing if the collection has changed since they were drawn from it."""
    unchanged = _is(user_key, collection) & (collections.c.revision == collection.revision)
    connection.execute(update(collections).where(unchanged).values(phrases=phrases))


def _save(connection: Connection, user_key: int, collection: Collection) -> None:
    connection.execute(upsert(collections), asdict(collection) | {"user_key": user_key, "phrases": None})


def _save_blocks(
    connection: Connection,
    user_key: int,
    collection: Collection,
    numbered: Iterable[tuple[int, bytes | None]],
) -> None:
    common = {"user_key": user_key, "collection": collection.number, "revision": collection.revision}
    if rows := [common | {"number": number, "data": data} for number, data in numbered]:
        connection.execute(upsert(record_blocks), rows)


def _save_keys(connection: Connection, user_key: int, collection: Collection, keys: dict[bytes, int]) -> None:
    if keys:
        connection.exec_driver_sql(
            f"INSERT INTO record_keys (user_key, collection, digest, position) "
            f"VALUES ({_marks(connection, 4)}) "
            "ON CONFLICT (user_key, collection, digest) DO UPDATE SET position = excluded.position",
            [(user_key, collection.number, key, keys[key]) for key in sorted(keys)],
        )


def _positions(
    connection: Connection, user_key: int, collection: Collection, values: Iterable[Any], by: str = "digest"
) -> dict[bytes, int]:
    found: dict[bytes, int] = {}
    for some in in_lists(sorted(values), _PARAMETERS_AT_ONCE):
        query = (
            f"SELECT digest, position FROM record_keys WHERE user_key = {user_key:d} "
            f"AND collection = {collection.number:d} AND {by} IN ({_marks(connection, len(some))})"
        )
        found.update(connection.exec_driver_sql(query, tuple(some)).all())
    return found


def _marks(connection: Connection, count: int) -> str:
    """Keys go straight to the driver, as preparing them for it would double the time of a load."""
    return ", ".join(["?" if connection.dialect.paramstyle == "qmark" else "%s"] * count)


def _delete_keys(
    connection: Connection, user_key: int, collection: Collection, keys: Iterable[bytes]
) -> None:
    for some in in_lists(sorted(keys), _PARAMETERS_AT_ONCE):
        among = _within(record_keys, user_key, collection) & record_keys.c.digest.in_(some)
        connection.execute(delete(record_keys).where(among))


def _blank(connection: Connection, user_key: int, collection: Collection, positions: Iterable[int]) -> None:
    places: defaultdict[int, set[int]] = defaultdict(set)
    for position in positions:
        places[position // blocks.BLOCK_SIZE].add(position % blocks.BLOCK_SIZE)
    query = select(record_blocks.c.number, record_blocks.c.data)
    for some in in_lists(sorted(places), _PARAMETERS_AT_ONCE):
        among = _within(record_blocks, user_key, collection) & record_blocks.c.number.in_(some)
        held = connection.execute(query.where(among)).all()
        rewritten = ((number, blocks.without(data, places[number])) for number, data in held)
        _save_blocks(connection, user_key, collection, rewritten)


def _is(user_key: int, collection: Collection) -> ColumnElement[bool]:
    return (collections.c.user_key == user_key) & (collections.c.number == collection.number)


def _within(table: Table, user_key: int, collection: Collection) -> ColumnElement[bool]:
    return (table.c.user_key == user_key) & (table.c.collection == collection.number)
