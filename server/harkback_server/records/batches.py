"""Checks a request's JSON, finds each record's key and packs the records. Runs in a child process."""

import itertools
from collections.abc import Sequence
from decimal import Decimal
from hashlib import blake2b
from operator import attrgetter
from typing import Any

import msgspec

from harkback_server.errors import InvalidInputError
from harkback_server.records import blocks, exact_json, plaid
from harkback_server.records.collection import Batch

_USUAL_KEYS = (plaid.KEY, "id")
_LONGEST_INTEGER = 4300  # digits; Python refuses to read more
_EXPECTED = "expected an array of objects, or a Plaid /transactions/get or /transactions/sync response"


def key_digest(key: str) -> bytes:
    return _digest(key.encode(), b"key")


def read_batches(
    text: bytes, key_field: str | None, demand_key: bool, nesting: int, most: int
) -> list[Batch]:
    """The records, and then the accounts if a Plaid response lists any.

    With no `key_field` the records decide it. With `demand_key`, a record without one is an error.
    """
    try:
        if len(text) > 2 * most:
            _count_records(text, most)
        top = msgspec.json.decode(text, type=list[msgspec.Raw] | plaid.Response)
        if isinstance(top, list):
            return [_batch(top, key_field, demand_key, nesting)]
        if not top.is_one:
            raise InvalidInputError(_EXPECTED, "json")
        if key_field not in (None, plaid.KEY):
            other = repr(key_field) if key_field else "their content"
            raise InvalidInputError(f"Plaid records are keyed by {plaid.KEY}, not by {other}", "collection")
        batches = [_batch(top.records, plaid.KEY, True, nesting, response=top)]
        if top.accounts:
            batches.append(_batch(top.accounts, plaid.ACCOUNT_KEY, False, nesting))
        return batches
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"{_EXPECTED}: {error}", "json") from None
    except msgspec.DecodeError as error:
        raise InvalidInputError(f"not valid JSON: {error}", "json") from None
    except RecursionError:
        raise _too_deep(nesting) from None


def _count_records(text: bytes, most: int) -> None:
    """Stops at the first record too many, however many follow."""
    count = itertools.count(1)

    class Counted(msgspec.Struct, gc=False):
        def __post_init__(self) -> None:
            if next(count) > most:
                raise InvalidInputError(f"it has more records than the limit of {most:,} a request", "json")

    lists = [(name, list[Counted] | None, None) for name in plaid.Response.__struct_fields__]
    msgspec.json.decode(text, type=list[Counted] | msgspec.defstruct("Response", lists))


def _batch(
    records: list[msgspec.Raw],
    key_field: str | None,
    demand_key: bool,
    nesting: int,
    response: plaid.Response | None = None,
) -> Batch:
    for place, record in enumerate(records):
        _check(bytes(record), place, nesting)
    is_plaid = response is not None or (bool(records) and plaid.is_transaction(exact_json.decode(records[0])))
    if key_field is None and records:
        key_field = plaid.KEY if is_plaid else _usual_key(records)
    names = [key_field, plaid.PENDING_KEY] if key_field == plaid.KEY else [key_field or ""]
    given, *pending = _read_fields(records, names) if key_field else [[None] * len(records)]
    keyless = [place for place, key in enumerate(given) if key is None]
    if keyless and demand_key:
        raise InvalidInputError(
            f"record {keyless[0] + 1} has no text or number in its key field {key_field!r}", "json"
        )
    return Batch(
        key_field=key_field,
        is_plaid=is_plaid,
        blocks=[
            blocks.pack(records[start : start + blocks.BLOCK_SIZE])
            for start in range(0, len(records), blocks.BLOCK_SIZE)
        ],
        keys=[
            _content_digest(record) if key is None else key_digest(key)
            for key, record in zip(given, records, strict=True)
        ],
        keyless=keyless,
        replaced=[
            key_digest(key)
            for keys in pending
            for key, own in zip(keys, given, strict=True)
            if key is not None and key != own
        ],
        removed=[key_digest(gone.transaction_id) for gone in (response.removed or () if response else ())],
    )


def _check(record: bytes, place: int, nesting: int) -> None:
    """Refuses whatever could not be loaded later. Only a record that might be at fault is decoded."""
    if not record.startswith(b"{"):
        raise InvalidInputError(f"record {place + 1} is not an object; {_EXPECTED}", "json")
    if len(record) > _LONGEST_INTEGER or record.count(b"{") + record.count(b"[") > nesting:
        level: list[Any] = [exact_json.decode(record)]
        for _ in range(nesting):
            inside = (item for outer in level for item in (outer.values() if type(outer) is dict else outer))
            level = [item for item in inside if type(item) in (dict, list)]
        if level:
            raise _too_deep(nesting)


def _too_deep(nesting: int) -> InvalidInputError:
    return InvalidInputError(f"a record is nested past the limit of {nesting} levels", "json")


def _usual_key(records: Sequence[msgspec.Raw]) -> str:
    """A field that repeats is no key, whatever its name: taking it for one would drop records."""
    for name, keys in zip(_USUAL_KEYS, _read_fields(records, _USUAL_KEYS), strict=True):
        if len(set(keys) - {None}) == len(records):
            return name
    return ""


def _read_fields(records: Sequence[msgspec.Raw], names: Sequence[str]) -> list[list[str | None]]:
    """Each field's values as keys. The rest of a record is skipped, which is many times faster."""
    fields = {f"field_{place}": name for place, name in enumerate(names)}
    only = msgspec.defstruct("Only", [(field, object, None) for field in fields], rename=fields, gc=False)
    read = list(map(msgspec.json.Decoder(only, float_hook=exact_json.read_fraction).decode, records))
    return [list(map(_key_text, map(attrgetter(field), read))) for field in fields]


def _key_text(value: object) -> str | None:
    if type(value) is str or value is None:
        return value or None
    if type(value) is float and value.is_integer():
        value = int(value)
    return str(value) if type(value) in (int, float, Decimal) else None


def _content_digest(record: msgspec.Raw) -> bytes:
    return _digest(exact_json.canonical(exact_json.decode(record)), b"content")


def _digest(data: bytes, kind: bytes) -> bytes:
    return blake2b(data, digest_size=16, person=kind).digest()
