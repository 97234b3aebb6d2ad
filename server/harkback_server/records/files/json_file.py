"""Finds the records in JSON or JSON Lines, without decoding their values."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec

from harkback_server.errors import InvalidInputError
from harkback_server.records import plaid


def read_json(text: str, field: str, tell: Callable[[str], None]) -> Iterator[msgspec.Raw | plaid.Response]:
    documents = _documents(text.encode())
    if field or (len(documents) == 1 and _starts(documents[0], b"{") and not _as_plaid(documents[0])):
        documents = [_unwrap(document, field, tell) for document in documents]
    count = 0
    for document in documents:
        for item in _items(document) if _starts(document, b"[") else [document]:
            count += 1
            if not _starts(item, b"{"):
                raise InvalidInputError(f"item {count} is not a JSON object")
            yield _as_plaid(item) or item


def _documents(data: bytes) -> list[msgspec.Raw]:
    try:
        return msgspec.json.Decoder(msgspec.Raw).decode_lines(data)
    except msgspec.DecodeError as error:
        problem, _, offset = str(error).rstrip(")").partition(" (byte ")
        line = data.count(b"\n", 0, int(offset or len(data.rstrip()))) + 1
        raise InvalidInputError(f"line {line}: {problem}") from None
    except RecursionError:
        raise InvalidInputError("the JSON is nested too deeply") from None


def _unwrap(document: msgspec.Raw, field: str, tell: Callable[[str], None]) -> msgspec.Raw:
    """An API's answer, such as {"data": [...], "total": 3}, or else one record."""
    fields = msgspec.json.decode(document, type=dict[str, msgspec.Raw]) if _starts(document, b"{") else {}
    if field:
        if field not in fields:
            raise InvalidInputError(f"--field {field} is not a field of the top-level object")
        return fields[field]
    if {"error_code", "error_type"} <= fields.keys():
        raise InvalidInputError(f"this is an error from Plaid: {bytes(fields['error_code']).decode()[:80]}")
    arrays = [
        name
        for name, value in fields.items()
        if _starts(value, b"[") and any(_starts(item, b"{") for item in _items(value)[:1])
    ]
    if not arrays or fields.keys() & {"id", plaid.KEY}:
        return document
    if len(arrays) > 1:
        raise InvalidInputError(f"the records could be in any of {arrays}; say which with --field")
    tell(f"the records are those in the field {arrays[0]!r}")
    return fields[arrays[0]]


def _as_plaid(item: msgspec.Raw) -> plaid.Response | None:
    with suppress(msgspec.ValidationError):
        response = msgspec.json.decode(item, type=plaid.Response)
        if response.records:
            first = msgspec.json.decode(response.records[0], type=dict[str, msgspec.Raw])
            return response if plaid.KEY in first else None
        is_sync = response.added is not None and response.removed is not None
        return response if is_sync or (response.is_one and response.accounts is not None) else None
    return None


def _items(array: msgspec.Raw) -> list[msgspec.Raw]:
    return msgspec.json.decode(array, type=list[msgspec.Raw])


def _starts(value: msgspec.Raw, mark: bytes) -> bool:
    return memoryview(value)[:1] == mark
