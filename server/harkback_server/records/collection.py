"""Collections and batches of records, as the journal and the child processes exchange them."""

import string
from dataclasses import dataclass

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def fold(name: str) -> str:
    """Two names are one to SQLite when they fold alike."""
    return name.translate(_ASCII_LOWER)


@dataclass(frozen=True, slots=True)
class Collection:
    number: int  # from the user's sequence, so a new collection of an old name is told apart
    name: str
    key_field: str | None = None  # None until the first records decide it; "" when content is the key
    is_plaid: bool = False
    notes: str = ""
    record_count: int = 0
    block_count: int = 0
    revision: int = 0  # the user's sequence number at its latest change


@dataclass(frozen=True, slots=True)
class Batch:
    """The records of one request, packed for the journal. Keys are digests."""

    key_field: str | None
    is_plaid: bool
    blocks: list[bytes]
    keys: list[bytes]  # one a record, in order
    keyless: list[int]  # the places of records whose key is a digest of their content
    replaced: list[bytes]  # pending transactions whose posted ones are among the records
    removed: list[bytes]


@dataclass(frozen=True, slots=True)
class Written:
    collection: Collection
    stored: int = 0
    removed: int = 0
