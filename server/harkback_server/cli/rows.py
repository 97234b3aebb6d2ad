"""Reads the rows of a JSON Lines, CSV or text file one at a time. A bad row costs only itself."""

import csv
import json
import re
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from harkback_server.errors import InvalidInputError

_DELIMITERS = ",;\t|"
_MOST_LINES_A_ROW = 1000
_LINES_BEFORE_HEADER = 20
_LONGEST_CELL = 1 << 22  # characters
_NOT_UTF8 = re.compile("[\ud800-\udfff\0]")


class FileFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    TEXT = "text"


_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".tsv": "csv"}


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    fields: dict[str, Any] = field(default_factory=dict)  # by `column_name`
    error: str = ""


def format_of(path: Path) -> FileFormat:
    return FileFormat(_SUFFIXES.get(path.suffix.lower(), "text"))


def open_rows(path: Path) -> TextIO:
    """ "-" is standard input. Bytes that are not UTF-8 come through marked, to spoil only their own row."""
    source = sys.stdin.fileno() if str(path) == "-" else path
    return open(source, encoding="utf-8-sig", errors="surrogateescape", newline="")  # noqa: PTH123


def column_name(name: str) -> str:
    return "_".join(name.casefold().split())


def read_rows(file: TextIO, format: FileFormat, columns: Sequence[str]) -> Iterator[Row]:
    """A CSV header must have one of `columns`, and is looked for at once. A line of text fills the first."""
    lines = enumerate(file, start=1)
    if format == FileFormat.CSV:
        rows = _csv_rows(lines, *_find_header(lines, columns))
    elif format == FileFormat.JSONL:
        rows = (_json_row(number, line, columns[0]) for number, line in lines if line.strip())
    else:
        rows = (Row(number, {columns[0]: line.rstrip("\r\n")}) for number, line in lines if line.strip())
    return map(_checked, rows)


def _checked(row: Row) -> Row:
    if _NOT_UTF8.search(
        json.dumps(row.fields, ensure_ascii=False).replace("\\\\", "").replace("\\u0000", "\0")
    ):
        return Row(row.line, error="has a NUL or bytes that are not UTF-8; save the file as UTF-8")
    return row


def _json_row(number: int, line: str, column: str) -> Row:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return Row(number, error="is not JSON; JSON Lines has one object on each line, in UTF-8")
    if isinstance(value, str):
        return Row(number, {column: value})
    if not isinstance(value, dict):
        return Row(number, error="is not a JSON object; JSON Lines has one object on each line")
    return Row(number, {column_name(name): cell for name, cell in value.items()})


def _find_header(lines: Iterator[tuple[int, str]], columns: Sequence[str]) -> tuple[list[str], str]:
    csv.field_size_limit(_LONGEST_CELL)
    for _, line in islice(lines, _LINES_BEFORE_HEADER):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            if set(header := [column_name(cell) for cell in cells]) & set(columns):
                return header, delimiter
    raise InvalidInputError(f"has no header in UTF-8 with a column named {' or '.join(columns)}")


def _csv_rows(lines: Iterator[tuple[int, str]], header: list[str], delimiter: str) -> Iterator[Row]:
    unread: deque[tuple[int, str]] = deque()
    record: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        # After a stray quote its lines are read again, so a bound keeps the work linear.
        while len(record) < _MOST_LINES_A_ROW and (
            numbered := unread.popleft() if unread else next(lines, None)
        ):
            record.append(numbered)
            yield numbered[1]

    while True:
        record.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True), None)
        except csv.Error:
            unread.extendleft(reversed(record[1:]))  # a stray quote must not swallow the rows after it
            yield Row(
                record[0][0],
                error=f"has a quote that is not closed within {_MOST_LINES_A_ROW:,} lines, or text after one",
            )
            continue
        if cells is None:
            return
        if any(cells[len(header) :]):
            yield Row(
                record[0][0], error=f"has more cells than the header; quote any text with a {delimiter!r}"
            )
        elif any(map(str.strip, cells)) and list(map(column_name, cells)) != header:
            yield Row(record[0][0], dict(zip(header, cells, strict=False)))
