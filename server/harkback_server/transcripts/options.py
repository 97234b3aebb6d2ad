"""What a transcript may leave unsaid."""

from dataclasses import dataclass
from datetime import datetime

from harkback_server.transcripts.transcript import DateOrder


@dataclass(frozen=True, slots=True)
class ReadOptions:
    at: datetime | None = None
    """When the call began. Used only for a transcript that carries no date."""

    time_zone: str = ""
    """The IANA zone of times that name none; UTC if empty. It is also kept as the user's zone."""

    callers: tuple[str, ...] = ()
    """The labels under which the caller speaks. Other speakers become the agent, unless `agents` is given."""

    agents: tuple[str, ...] = ()
    """The labels under which the agent speaks, besides the usual ones such as "Agent" and "AI"."""

    date_order: DateOrder | None = None
    """How to read 01/02/2024 when no other date in the transcript settles it."""

    encoding: str = "utf-8"

    prose: bool = False
    """Take text as it stands, without looking for speakers or times."""
