"""Turns and times as a program gives them."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from google.protobuf.timestamp_pb2 import Timestamp

from harkback.v1 import core_pb2

RoleName = Literal["user", "agent", "assistant", "tool", "note"]

_ROLES = {
    "user": core_pb2.ROLE_USER,
    "agent": core_pb2.ROLE_AGENT,
    "assistant": core_pb2.ROLE_AGENT,
    "tool": core_pb2.ROLE_TOOL,
    "note": core_pb2.ROLE_NOTE,
}


@dataclass(frozen=True)
class Turn:
    """One thing said in a call."""

    text: str
    role: RoleName = "user"
    speaker: str = ""
    said_at: datetime | None = None
    """By default the time of arrival. A time without a zone is this machine's local time."""
    id: str = ""
    """Unique within the call; by default a new one. A different turn under the same id corrects it."""
    tags: Sequence[str] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)
    salience: float = 1.0
    """A positive factor on its score."""
    pinned: bool = False
    """It does not decay."""
    interrupted: bool = False
    """The speaker was cut off."""


# A string is a turn of the caller's. A message is one that the service returned.
TurnLike = Turn | str | core_pb2.Turn


def turn_message(turn: TurnLike) -> core_pb2.Turn:
    if isinstance(turn, core_pb2.Turn):
        return turn
    if isinstance(turn, str):
        turn = Turn(turn)
    if not isinstance(turn, Turn):
        raise TypeError(f"a turn is a harkback.Turn or a string, not {type(turn).__name__}")
    return core_pb2.Turn(
        id=turn.id or new_id(),
        role=role_number(turn.role),
        speaker=turn.speaker,
        text=turn.text,
        said_at=timestamp(turn.said_at),
        tags=strings(turn.tags),
        metadata=turn.metadata,
        salience=turn.salience,
        pinned=turn.pinned,
        interrupted=turn.interrupted,
    )


def role_number(role: str) -> core_pb2.Role.ValueType:
    if role not in _ROLES:
        raise ValueError(f"a role is one of {', '.join(_ROLES)}, not {role!r}")
    return _ROLES[role]


def timestamp(time: datetime | None) -> Timestamp | None:
    if time is None:
        return None
    message = Timestamp()
    message.FromDatetime(time.astimezone(UTC))
    return message


def strings(values: Iterable[str]) -> list[str]:
    """A lone string is one value, and not its letters."""
    return [values] if isinstance(values, str) else list(values)


def new_id() -> str:
    return uuid.uuid4().hex
