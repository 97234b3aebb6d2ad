"""A file, as the JSON texts of as many requests as it takes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import msgspec

from harkback_server.errors import InvalidInputError
from harkback_server.records import exact_json, plaid
from harkback_server.records.files.csv_file import column_name, read_csv
from harkback_server.records.files.json_file import read_json
from harkback_server.records.files.options import FileOptions

_REQUEST_BYTES = 8 << 20
_REQUEST_RECORDS = 20_000


@dataclass(frozen=True, slots=True)
class RecordFile:
    batches: list[bytes]
    key_field: str


def read_file(path: Path, options: FileOptions, tell: Callable[[str], None]) -> RecordFile:
    """Reads all of it first, so that a fault anywhere stores nothing."""
    try:
        text = path.read_text(options.encoding)
    except UnicodeError:
        raise InvalidInputError(
            f"it is not {options.encoding.removesuffix('-sig')} text. Save it as UTF-8, "
            "or give its encoding, such as --encoding cp1252 or --encoding utf-16"
        ) from None
    except LookupError:
        raise InvalidInputError(f"--encoding {options.encoding} is not a known encoding") from None
    if "\0" in text:
        raise InvalidInputError("it has NUL bytes, so it is binary or needs --encoding utf-16-le")
    if not text.strip():
        raise InvalidInputError("it is empty")
    items: Iterable[msgspec.Raw | plaid.Response]
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or (
        suffix not in (".csv", ".tsv") and text.lstrip()[0] in "[{"
    ):
        items, key = read_json(text, options.field, tell), options.key
    else:
        key = column_name(options.key)
        items = (msgspec.Raw(exact_json.encode(record)) for record in read_csv(text, options, tell))
    return RecordFile([msgspec.json.encode(request) for request in _requests(items)] or [b"[]"], key)


def _requests(items: Iterable[msgspec.Raw | plaid.Response]) -> Iterator[object]:
    for _, run in groupby(items, type):
        records = []
        for item in run:
            if isinstance(item, plaid.Response):
                *earlier, last = list(_slices(item.records)) or [[]]
                yield from (plaid.Response(added=some) for some in earlier)
                yield plaid.Response(added=last, removed=item.removed, accounts=item.accounts)
            else:
                records.append(item)
        yield from _slices(records)


def _slices(records: list[msgspec.Raw]) -> Iterator[list[msgspec.Raw]]:
    start = size = 0
    for end, record in enumerate(records):
        if size and (size + len(record) > _REQUEST_BYTES or end - start == _REQUEST_RECORDS):
            yield records[start:end]
            start, size = end, 0
        size += len(record)
    if size:
        yield records[start:]
