"""The lines of an export. Turns keep their numbers, by which facts and corrections point at them."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

import msgspec
from msgspec.structs import astuple, replace

from harkback_graph.linking.corrections import Correction
from harkback_server.facts.statement import Meaning, Statement

FORMAT = 1

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

Number = Annotated[int, msgspec.Meta(ge=1, lt=2**40)]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**40)]
Microseconds = Annotated[int, msgspec.Meta(gt=-6 * 10**16, lt=25 * 10**16)]  # what a date can hold
Time = Annotated[datetime, msgspec.Meta(tz=True)]


class UserLine(msgspec.Struct, tag="user"):
    harkback_export: int
    id: str
    time_zone: str
    last_number: Count
    episodes_up_to: Count


class TurnLine(msgspec.Struct, tag="turn", omit_defaults=True):
    number: Number
    arrival: Number
    call_id: str
    id: str
    role: Literal["user", "agent", "tool", "note"]
    said_at: Time
    text: str
    speaker: str = ""
    tags: tuple[str, ...] = ()
    metadata: dict[str, str] = {}
    salience: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    pinned: bool = False
    interrupted: bool = False


class CallLine(msgspec.Struct, tag="call"):
    id: str
    ended: bool


class CorrectionLine(msgspec.Struct, tag="entity_correction"):
    number: Number
    correction: Correction


class _NamedMeaning(Meaning, frozen=True, array_like=False):
    pass


class FactLine(Statement, frozen=True, array_like=False, omit_defaults=True):
    """The same fields, written with their names."""

    said_at: Microseconds
    true_at: Microseconds
    meaning: _NamedMeaning
    withdrawn_at: Microseconds | None = None

    @classmethod
    def of(cls, statement: Statement) -> "FactLine":
        return replace(cls(*astuple(statement)), meaning=_NamedMeaning(*astuple(statement.meaning)))

    def statement(self) -> Statement:
        return replace(Statement(*astuple(self)), meaning=Meaning(*astuple(self.meaning)))


class EpisodeLine(msgspec.Struct, tag="episode"):
    call_id: str
    title: str
    turns: Annotated[tuple[Number, ...], msgspec.Meta(min_length=1)]
    facts: tuple[FactLine, ...]
    cues: dict[int, tuple[str, ...]]
    waiting_for: Literal["nothing", "consolidation", "distilling", "grouping"]


class CollectionLine(msgspec.Struct, tag="collection"):
    name: str
    key_field: str
    is_plaid: bool
    notes: str


class RecordLine(msgspec.Struct, tag="record"):
    record: msgspec.Raw  # as it was given, so that no number is rounded


class EndLine(msgspec.Struct, tag="end"):
    """Without it, a file that was cut short would pass for a smaller history."""


Line = UserLine | TurnLine | CallLine | CorrectionLine | EpisodeLine | CollectionLine | RecordLine | EndLine


def to_datetime(time: int) -> datetime:
    return _EPOCH + time * _MICROSECOND


def from_datetime(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND
