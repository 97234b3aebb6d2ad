"""The units of time, and the parts of a period that people name."""

from datetime import timedelta

from harkback_server.dates import almanac
from harkback_server.dates.almanac import PARTS_OF_DAY, Period, days, whole
from harkback_server.dates.names import read_name
from harkback_server.dates.spans import Grain
from harkback_server.dates.words import Words

# Each is so many of a grain.
_SINGULAR_UNITS = {
    "day": (Grain.DAY, 1),
    "night": (Grain.DAY, 1),
    "week": (Grain.WEEK, 1),
    "fortnight": (Grain.WEEK, 2),
    "month": (Grain.MONTH, 1),
    "quarter": (Grain.SEASON, 1),
    "year": (Grain.YEAR, 1),
    "decade": (Grain.YEAR, 10),
}
UNITS = _SINGULAR_UNITS | {f"{name}s": unit for name, unit in _SINGULAR_UNITS.items()}
# Each is a share of the period that follows it.
SHARES = {
    **dict.fromkeys(("early", "start", "beginning"), (0, 1 / 3)),
    **dict.fromkeys(("mid", "middle"), (1 / 3, 2 / 3)),
    **dict.fromkeys(("late", "end"), (2 / 3, 1)),
    **dict.fromkeys(("earlier", "later"), (0, 1)),
}


def _share(period: Period, start: float, end: float) -> Period:
    length = (period.end - period.start).days
    if period.grain <= Grain.DAY or end - start == 1:
        return period
    if period.grain is Grain.YEAR:
        first, last = (whole(Grain.MONTH, period.start, round(12 * share)).start for share in (start, end))
        return Period(first, last, Grain.SEASON)
    return days(period.start + timedelta(round(length * start)), round(length * end) - round(length * start))


def named_part(period: Period, word: str) -> Period | None:
    """ "The end of", "the evening of", "the weekend of"; None if the period has no such part."""
    if word in SHARES:
        return _share(period, *SHARES[word])
    if word in PARTS_OF_DAY:
        return almanac.part_of_day(period, word) if period.grain is Grain.DAY else None
    if word == "weekend":
        return almanac.weekday(5, 2).within(period.start)
    grain = UNITS[word][0]
    return whole(grain, period.start) if grain >= period.grain else None


def nth_part(period: Period, nth: int, word: str) -> Period | None:
    """ "The first half of", "the second Tuesday of". An `nth` of -1 is the last."""
    if period.grain < Grain.MONTH:
        return None
    if word == "half":
        return _share(period, 0, 0.5) if nth == 1 else _share(period, 0.5, 1)
    edge, steps = (period.start, nth - 1) if nth > 0 else (period.end, -1)
    if word in ("day", "month", "quarter"):
        return whole(UNITS[word][0], edge, steps)
    week = days(edge + timedelta(7 * steps), 7)
    if word == "week":
        return week
    named = read_name(Words(word), 0)
    if not named or named[0].cycle is not Grain.WEEK:
        return None
    day = named[0].within(week.start)
    return day if day.start >= week.start else named[0].within(week.end)
