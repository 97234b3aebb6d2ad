"""Printing. Users' text reaches a terminal as text, never as its control codes."""

import json
import re
import sys
from collections.abc import Callable, Iterable
from datetime import UTC
from typing import TypeVar

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

M = TypeVar("M", bound=Message)

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def show(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show_json(message: Message) -> None:
    """One line, with the protocol's field names."""
    from google.protobuf.json_format import MessageToDict

    fields = MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    print(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(fields, ensure_ascii=False)))


def show_table(header: list[str], rows: list[list[object]]) -> None:
    cells = [header, *([" ".join(printable(str(cell)).split()) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header) - 1)]
    for row in cells:
        print("  ".join([*map(str.ljust, row, widths), row[-1]]).rstrip())


def show_list(
    items: Iterable[M], as_json: bool, header: list[str], cells: Callable[[M], list[object]]
) -> None:
    if as_json:
        for item in items:
            show_json(item)
    else:
        show_table(header, [cells(item) for item in items])


def minute(time: Timestamp) -> str:
    """In this machine's time zone."""
    return f"{time.ToDatetime(UTC).astimezone():%Y-%m-%d %H:%M}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
