"""Times, turns and pages, between their messages and the service's own types."""

import base64
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import msgspec
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from harkback.v1 import core_pb2
from harkback_server.errors import InvalidInputError
from harkback_server.limits import Limits, plausible_time
from harkback_server.turns import SECOND, UNDATED, Role, Turn

T = TypeVar("T")

_DEFAULT_PAGE, _LARGEST_PAGE = 100, 1_000


def read_time(message: Message, field: str, within: str = "") -> int | None:
    """The message's timestamp field of that name, if it is set."""
    if not message.HasField(field):
        return None
    time: Timestamp = getattr(message, field)
    return plausible_time(time.seconds * SECOND + time.nanos // 1000, within + field)


def timestamp(time: int | None) -> Timestamp | None:
    return None if time is None else Timestamp(seconds=time // SECOND, nanos=time % SECOND * 1000)


def read_request_id(request_id: str, limits: Limits) -> str:
    limits.check("id_characters", request_id, "request_id")
    return request_id


def read_ids(ids: Sequence[str], limits: Limits, field: str) -> Sequence[str]:
    limits.check("request_turns", ids, field)
    return [limits.id(each, field) for each in ids]


def read_role(number: int, field: str) -> Role:
    if number not in core_pb2.Role.values():
        raise InvalidInputError(f"{number} is not a role", field)
    return Role(number or Role.USER)


def read_turn(message: core_pb2.Turn, call_id: str, limits: Limits, within: str = "") -> Turn:
    """`within` is the path to the message, such as "turns[3].", for errors."""
    said_at = read_time(message, "said_at", within)
    limits.check(
        "request_turns", len(message.tags) + len(message.metadata), within + "tags"
    )  # before copying them
    turn = Turn(
        call_id,
        message.id,
        message.text,
        UNDATED if said_at is None else said_at,
        read_role(message.role, within + "role"),
        message.speaker,
        tuple(message.tags),
        dict(sorted(message.metadata.items())),
        message.salience or 1.0,
        message.pinned,
        message.interrupted,
    )
    limits.check_turn(turn, within)
    return turn


def turn_message(turn: Turn) -> core_pb2.Turn:
    return core_pb2.Turn(
        id=turn.id,
        role=role_number(turn.role),
        speaker=turn.speaker,
        text=turn.text,
        said_at=timestamp(turn.said_at),
        tags=turn.tags,
        metadata=turn.metadata,
        salience=turn.salience,
        pinned=turn.pinned,
        interrupted=turn.interrupted,
        call_id=turn.call_id,
    )


def role_number(role: Role) -> core_pb2.Role.ValueType:
    return core_pb2.Role.ValueType(role.value)


def sources(turns: Iterable[Turn]) -> list[core_pb2.Source]:
    return [core_pb2.Source(call_id=turn.call_id, turn_id=turn.id) for turn in turns]


def read_page_size(size: int) -> int:
    if size < 0:
        raise InvalidInputError("must not be negative", "page_size")
    return min(size or _DEFAULT_PAGE, _LARGEST_PAGE)


def read_page_token(token: str, shape: type[T]) -> T | None:
    """The place that `page` wrote, which has this type."""
    try:
        place = msgspec.json.decode(base64.urlsafe_b64decode(token), type=shape) if token else None
    except (ValueError, msgspec.DecodeError):
        raise InvalidInputError("is not a token from the previous page", "page_token") from None
    if any(
        isinstance(part, int) and abs(part) >= 2**63
        for part in (place if isinstance(place, tuple) else [place])
    ):
        raise InvalidInputError("is not a token from the previous page", "page_token")
    return place


def page(
    items: Iterable[T], size: int, place: Callable[[T], object], weight: Callable[[T], int] = lambda _: 0
) -> tuple[list[T], str]:
    """Up to `size` of the items, and the token for the rest. Give it at least one more than `size`.

    `weight` is an item's size in bytes: a page stays under the 4 MiB that gRPC clients accept by default.
    """
    taken: list[T] = []
    room = 3 << 20
    for item in items:
        room -= weight(item)
        if len(taken) == size or (room < 0 and taken):
            return taken, base64.urlsafe_b64encode(msgspec.json.encode(place(taken[-1]))).decode()
        taken.append(item)
    return taken, ""
