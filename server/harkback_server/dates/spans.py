"""Stretches of time, and how near a moment comes to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from harkback_server.turns import DAY, SECOND

# Spelt out here because `calendar` and `strftime` follow the process's locale.
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

# Moments are held inside what `datetime` can show in every zone.
_EARLIEST, _LATEST = -62_135_000_000, 253_402_000_000


class Grain(IntEnum):
    """How exactly a time was put."""

    HOUR = 0
    DAY = 1
    WEEK = 2
    MONTH = 3
    SEASON = 4
    YEAR = 5


# The gap, by grain, at which a miss counts for half.
_SLACK = (DAY // 2, 2 * DAY, 4 * DAY, 10 * DAY, 15 * DAY, 30 * DAY)


@dataclass(frozen=True, slots=True)
class Span:
    """From `start` up to but not including `end`, in microseconds."""

    start: int
    end: int
    grain: Grain = Grain.DAY

    @classmethod
    def between(cls, start: int, end: int, time_zone: str) -> "Span":
        """With the grain that its ends suggest."""
        first, last = local_time(start, time_zone), local_time(end, time_zone)
        if first.hour > 1 or last.hour > 1:  # in some zones a day begins at 01:00 when the clocks change
            return cls(start, end, Grain.HOUR)
        if first.day > 1 or last.day > 1:
            return cls(start, end, Grain.DAY)
        return cls(start, end, Grain.YEAR if first.month == last.month == 1 else Grain.MONTH)

    @property
    def slack(self) -> int:
        return _SLACK[self.grain]


def local_time(moment: int, time_zone: str) -> datetime:
    return datetime.fromtimestamp(min(max(moment // SECOND, _EARLIEST), _LATEST), ZoneInfo(time_zone))


def closeness(
    spans: Sequence[Span], starts: NDArray[np.int64], ends: NDArray[np.int64] | None = None
) -> NDArray[np.float32]:
    """1 for each moment (or stretch, given `ends`) that touches a span, falling toward 0 with the gap.

    It falls half as fast after a span as before it, since things are told after they happen.
    """
    lasts = starts if ends is None else ends - 1
    best = np.zeros(len(starts), np.float32)
    for span in spans:
        gap = np.maximum(np.maximum(starts - (span.end - 1), 2 * (span.start - lasts)), 0)
        np.maximum(best, span.slack / (span.slack + gap), out=best, casting="same_kind")
    return best


def describe(span: Span, time_zone: str) -> str:
    """The span in words that stay true: "11 March 2021", "March 2021", "1 to 7 March 2021"."""
    first = local_time(span.start, time_zone)
    last = first if span.grain is Grain.HOUR else local_time(span.end, time_zone) - timedelta(seconds=1)
    depth = 1 if span.grain is Grain.YEAR else 2 if span.grain >= Grain.MONTH else 3
    start, end = ([str(day.day), MONTH_NAMES[day.month - 1], str(day.year)][-depth:] for day in (first, last))
    if start == end:
        return " ".join(end)
    shared = next(
        count for count in (2, 1, 0) if count < depth and start[depth - count :] == end[depth - count :]
    )
    return f"{' '.join(start[: depth - shared])} to {' '.join(end)}"
