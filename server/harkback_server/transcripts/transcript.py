"""What every reader returns: a transcript as its file divides it, before roles and dates are settled."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from enum import StrEnum

# A moment, a distance from the start of the call, or a time of day on the call's date.
Stamp = datetime | timedelta | time


class TranscriptError(ValueError):
    """The transcript cannot be read as it is. The message names the cause."""


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


@dataclass(frozen=True, slots=True)
class Utterance:
    text: str
    speaker: str = ""
    start: Stamp | None = None
    end: Stamp | None = None
    role: str = ""  # the file's own word, where it has one beside the speaker
    id: str = ""
    interrupted: bool = False
    opens_turn: bool = False  # the file marks a change of speaker here, without a name


@dataclass(frozen=True, slots=True)
class Transcript:
    format: str
    utterances: Sequence[Utterance]
    id: str = ""  # only an id that names this call everywhere; "1" in a table does not
    started_at: datetime | None = None
    transcribed_at: datetime | None = None
    fragmented: bool = False  # the utterances are cues, segments or words rather than turns
    user_id: str = ""
    time_zone: str = ""

    def first_moment(self) -> datetime | None:
        """The first time that is a whole date."""
        return next((each.start for each in self.utterances if isinstance(each.start, datetime)), None)
