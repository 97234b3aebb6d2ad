"""The limits on a request. Past one, it is refused whole, with the field and the limit named."""

import math
from collections.abc import Mapping, Sequence, Sized
from functools import cache
from zoneinfo import available_timezones

from pydantic import Field

from harkback_server.errors import InvalidInputError
from harkback_server.settings_group import SettingsGroup
from harkback_server.turns import NO_CALL, SECOND, UNDATED, Role, Turn

_YEAR_1900, _YEAR_2200 = -2_208_988_800 * SECOND, 7_258_118_400 * SECOND
_time_zones = cache(available_timezones)


class Limits(SettingsGroup):
    id_characters: int = Field(default=256, ge=1)
    """An id, a speaker, a tag or a metadata key."""
    turn_characters: int = Field(default=200_000, ge=1)
    """The text of a turn or note, and also its tags and metadata together."""
    query_characters: int = Field(default=8_000, ge=1)
    """A query or a topic."""
    request_mib: int = Field(default=32, ge=1, le=2047)
    """One request, or one message of a stream."""
    request_turns: int = Field(default=10_000, ge=1)
    """Turns in one request, or the items of any other list in it. A request may have 50 times as many
    fields in all."""
    topics: int = Field(default=16, ge=1)
    """Topics in one `Recall`."""
    hops: int = Field(default=6, ge=0)
    """The most `hops`."""
    memories: int = Field(default=1_000, ge=1)
    """The largest `limit` of a `Recall`."""
    requests_per_second: float = Field(default=5_000, gt=0)
    """For each tenant on each node. More are told when to retry."""
    waiting_requests: int = Field(default=512, ge=1)
    """Requests of one tenant and one kind that may wait for a thread. More are told when to retry."""

    def check(self, limit: str, amount: int | Sized, field: str) -> None:
        """`limit` is the name of one of the settings above."""
        most = getattr(self, limit)
        if (size := amount if isinstance(amount, int) else len(amount)) > most:
            raise InvalidInputError(f"{size:,} is over the limit of {most:,} (limits.{limit})", field)
        if size < 0:
            raise InvalidInputError("must not be negative", field)

    def id(self, value: str, field: str) -> str:
        """A required id."""
        self.check("id_characters", required(value, field), field)
        return value

    def check_turn(self, turn: Turn, within: str = "") -> None:
        """`within` is the path to the turn, such as "turns[3].", for errors."""
        self.check("turn_characters", required(turn.text, within + "text"), within + "text")
        for field in ("id", "call_id", "speaker"):
            self.check("id_characters", getattr(turn, field), within + field)
        if not (math.isfinite(turn.salience) and turn.salience > 0):
            raise InvalidInputError("must be a positive number", within + "salience")
        if turn.role is Role.NOTE and turn.call_id != NO_CALL:
            raise InvalidInputError("a note belongs to no call; use AddNote", within + "role")
        if turn.said_at != UNDATED:
            plausible_time(turn.said_at, within + "said_at")
        self.check_labels(turn.tags, turn.metadata, within)

    def check_labels(self, tags: Sequence[str], metadata: Mapping[str, str], within: str) -> None:
        if tags or metadata:
            self.check("request_turns", len(tags) + len(metadata), within + "tags")
            for field, names in (("tags", tags), ("metadata", metadata)):
                self.check("id_characters", max(map(len, names), default=0), within + field)
            size = sum(map(len, [*tags, *metadata, *metadata.values()]))
            self.check("turn_characters", size, within + "metadata")


def plausible_time(time: int, field: str) -> int:
    """This also catches milliseconds that were sent as seconds."""
    if not _YEAR_1900 <= time < _YEAR_2200:
        raise InvalidInputError("must be between the years 1900 and 2199", field)
    return time


def known_time_zone(name: str) -> str:
    if name and name not in _time_zones():
        raise InvalidInputError("is not an IANA time zone, such as Europe/Dublin", "time_zone")
    return name


def required(value: str, field: str) -> str:
    if not value:
        raise InvalidInputError("is required", field)
    return value
