"""Users and their turns, as every stage sees them."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import msgspec

DEFAULT_TENANT = "default"
STAGING_TENANT = ""  # no key belongs to it; it hides a user who is being imported

# A note is stored as a turn. It belongs to no call, and no caller can send this id.
NO_CALL = ""

# Times are whole microseconds since the Unix epoch.
SECOND = 1_000_000
DAY = 86_400 * SECOND

# The `said_at` of a turn sent without one, until the journal dates it.
UNDATED = -(2**63)


def current_time() -> int:
    return time.time_ns() // 1000


class Role(IntEnum):
    """The numbers are those of the protocol and of the journal."""

    UNSPECIFIED = 0
    USER = 1
    AGENT = 2
    TOOL = 3
    NOTE = 4


@dataclass(frozen=True, slots=True)
class UserName:
    """Who a request is about. The same id under two tenants is two people."""

    tenant: str
    id: str


@dataclass(frozen=True, slots=True)
class User:
    """A stored user, at one moment of their journal."""

    name: UserName
    key: int  # never used again, so a deleted user's leftovers cannot reach a new user of that name
    time_zone: str  # IANA
    seq: int  # the number of the user's latest change
    version: int = 0  # also rises when something is derived from those changes
    records_seq: int = 0  # rises with each change to the user's records


class Turn(msgspec.Struct, frozen=True, gc=False):
    """Not a dataclass: a user's whole history is loaded as these, which would take ten times as long."""

    call_id: str
    id: str
    text: str
    said_at: int
    role: Role = Role.USER
    speaker: str = ""
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, str] = {}
    salience: float = 1.0
    pinned: bool = False
    interrupted: bool = False
    # Set by the journal. `number` names this wording among the user's changes: a correction removes
    # it and takes a new one. `arrival` is the first number, which keeps the turn's place in its call.
    number: int = 0
    arrival: int = 0

    @property
    def by_agent(self) -> bool:
        """Or by one of its tools."""
        return self.role in (Role.AGENT, Role.TOOL)


@dataclass(frozen=True, slots=True)
class Changes:
    """What happened to a user at the sequence numbers above `after`, up to and with `up_to`."""

    after: int
    up_to: int
    added: list[Turn]  # by rising number; those removed since are left out
    removed: list[int]  # turn numbers, some perhaps never seen as added
    ended_calls: list[str]


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    started_at: int
    last_said_at: int
    turn_count: int
    ended: bool
