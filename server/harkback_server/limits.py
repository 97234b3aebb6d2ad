"""The limits on a request. Past one, it is refused whole, with the field and the limit named."""

from collections.abc import Sized

from pydantic import Field

from harkback_server.errors import InvalidInputError
from harkback_server.options import SettingsGroup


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
    """Turns, or ids of turns, in one request."""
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


def required(value: str, field: str) -> str:
    if not value:
        raise InvalidInputError("is required", field)
    return value
