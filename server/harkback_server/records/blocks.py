"""Records are kept as they were given, in compressed JSON arrays with `null` where one was removed.

A record's `rowid` is its block's number times `BLOCK_SIZE`, plus its place in the block.
"""

from collections.abc import Collection, Sequence
from typing import Any

import msgspec
import zstandard

from harkback_server.records import exact_json

# Large enough to compress eightfold, small enough to rewrite in a millisecond.
BLOCK_SIZE = 128

_GAP = msgspec.Raw(b"null")
_SPLITTER = msgspec.json.Decoder(list[msgspec.Raw])


def pack(records: Sequence[msgspec.Raw]) -> bytes:
    return zstandard.compress(msgspec.json.encode(records), 1)


def split(block: bytes) -> list[msgspec.Raw]:
    return _SPLITTER.decode(zstandard.decompress(block))


def unpack(block: bytes) -> list[dict[str, Any] | None]:
    records: list[dict[str, Any] | None] = exact_json.decode(zstandard.decompress(block))
    return records


def is_gap(record: msgspec.Raw) -> bool:
    return record == _GAP


def without(block: bytes, places: Collection[int]) -> bytes | None:
    """None if no record is left."""
    records = [_GAP if place in places else record for place, record in enumerate(split(block))]
    return None if all(map(is_gap, records)) else pack(records)
