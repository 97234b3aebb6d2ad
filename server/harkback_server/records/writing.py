"""Puts a request's records in the journal."""

from collections import Counter
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from harkback_server.errors import InvalidInputError, LimitReachedError
from harkback_server.journal import records as stored
from harkback_server.records import plaid
from harkback_server.records.collection import Batch, Collection, Written, fold
from harkback_server.records.sql_text import printable

_LONGEST_NOTES = 4000


@dataclass(frozen=True, slots=True)
class Put:
    collection: str
    json: bytes
    key_field: str = ""
    notes: str | None = None  # None leaves them as they are
    request_id: str = ""

    def __post_init__(self) -> None:
        if fold(self.collection).startswith("sqlite_") or printable(self.collection) != self.collection:
            raise InvalidInputError("cannot start with sqlite_ or hold a control character", "collection")
        if not self.key_field.isprintable() or {*self.key_field} & {'"', "\\"}:
            raise InvalidInputError(
                "cannot hold a quotation mark, backslash or control character", "key_field"
            )
        if len(self.notes or "") > _LONGEST_NOTES:
            raise InvalidInputError(f"past the limit of {_LONGEST_NOTES:,} characters", "notes")


def key_field_for(put: Put, held: Collection | None) -> str | None:
    """None if the records are to decide."""
    if held is None or held.key_field is None:
        return put.key_field or None
    if put.key_field and put.key_field != held.key_field:
        current = repr(held.key_field) if held.key_field else "content"
        raise InvalidInputError(f"the collection is keyed by {current}; drop it to change that", "key_field")
    return held.key_field


def number_repeats(batch: Batch, seen: Counter[bytes]) -> Batch:
    """Two equal coffees on one statement are two records, and the same statement again adds none."""
    keys = list(batch.keys)
    for place in batch.keyless:
        seen[keys[place]] += 1
        keys[place] += str(seen[keys[place]]).encode()
    return replace(batch, keys=keys)


def store(connection: Connection, user_key: int, put: Put, batches: list[Batch], most: int) -> Written:
    """The first batch is the records, and a second the accounts of a Plaid response."""
    written = _store_one(connection, user_key, put.collection, batches[0], put.notes)
    for accounts in batches[1:]:
        name = plaid.accounts_collection(written.collection.name)
        held = stored.find_collection(connection, user_key, name)
        if held is None or held.key_field == plaid.ACCOUNT_KEY:  # else the name is taken by other records
            _store_one(connection, user_key, name, accounts, None)
    if len(stored.list_collections(connection, user_key)) > most:
        raise LimitReachedError(f"past the limit of {most} collections for a user", "collection")
    return written


def _store_one(connection: Connection, user_key: int, name: str, batch: Batch, notes: str | None) -> Written:
    revision = stored.next_revision(connection, user_key)
    held = stored.find_collection(connection, user_key, name) or Collection(revision, name)
    collection = replace(
        held,
        key_field=batch.key_field,
        is_plaid=held.is_plaid or batch.is_plaid,
        notes=held.notes if notes is None else notes,
        revision=revision,
    )
    return stored.store_batch(connection, user_key, collection, batch)
