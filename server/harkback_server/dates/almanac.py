"""The user's calendar: its weeks, months, seasons and holidays, on the wall clock of their time zone."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from functools import cache
from importlib import resources

from dateutil.easter import easter

from harkback_server.dates.spans import Grain, Span
from harkback_server.turns import SECOND


class Anchor(Enum):
    """What fixes a period in time."""

    CALENDAR = auto()  # "March 2023"
    NOW = auto()  # "yesterday"
    YEARLY = auto()  # "in March": the year is a guess
    SHORT_CYCLE = auto()  # "on Tuesday", "on the 3rd": the week or month is a guess


@dataclass(frozen=True, slots=True)
class Period:
    """Arithmetic on these is wall-clock arithmetic, so a day across a clock change is 23 or 25 hours."""

    start: datetime
    end: datetime
    grain: Grain
    anchor: Anchor = Anchor.NOW

    def span(self) -> Span:
        return Span(int(self.start.timestamp()) * SECOND, int(self.end.timestamp()) * SECOND, self.grain)


@dataclass(frozen=True, slots=True)
class Recurring:
    """Something that comes round. `within` gives it in the year, month or week that holds a moment."""

    cycle: Grain
    within: Callable[[datetime], Period]


_MONTHS_IN = {Grain.MONTH: 1, Grain.SEASON: 3, Grain.YEAR: 12}

# Hours from the day's midnight. A night runs into the next day.
PARTS_OF_DAY = {
    "morning": (0, 12),
    "lunchtime": (11, 15),
    "afternoon": (12, 18),
    "evening": (17, 24),
    "night": (17, 29),
}

# The month in which each begins, north of the equator.
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}


def days(first: datetime, count: int = 1) -> Period:
    start = first.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    return Period(start, start + timedelta(count), Grain.DAY if count <= 3 else Grain.WEEK)


def _first_of_month(moment: datetime, months_on: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months_on, 12)
    return datetime(year, month + 1, 1, tzinfo=moment.tzinfo)


def whole(grain: Grain, moment: datetime, shift: int = 0) -> Period:
    """The day, week (from Monday), month, quarter or year that holds `moment`, or one `shift` away."""
    if grain is Grain.DAY:
        return days(moment + timedelta(shift))
    if grain is Grain.WEEK:
        return days(moment + timedelta(7 * shift - moment.weekday()), 7)
    length = _MONTHS_IN[grain]
    start = _first_of_month(moment, length * shift - (moment.month - 1) % length)
    return Period(start, _first_of_month(start, length), grain)


def moved(moment: datetime, grain: Grain, count: int) -> datetime:
    """The same time `count` days, weeks, months or years on; the last day of a month that is too short."""
    if grain <= Grain.WEEK:
        return moment + timedelta(count * (7 if grain is Grain.WEEK else 1))
    month = whole(Grain.MONTH, moment, count * _MONTHS_IN[grain])
    return moment.replace(
        month.start.year, month.start.month, min(moment.day, (month.end - month.start).days)
    )


def part_of_day(day: Period, part: str) -> Period:
    start, end = (day.start + timedelta(hours=hour) for hour in PARTS_OF_DAY[part])
    return Period(start, end, Grain.HOUR, day.anchor)


def weekday(number: int, length: int = 1) -> Recurring:
    return Recurring(Grain.WEEK, lambda moment: days(moment + timedelta(number - moment.weekday()), length))


def month(number: int) -> Recurring:
    return Recurring(Grain.YEAR, lambda moment: whole(Grain.MONTH, moment, number - moment.month))


def day_of_month(day: int) -> Recurring:
    return Recurring(Grain.MONTH, lambda moment: days(moment.replace(day=day)))


def day_of_year(month: int, day: int, length: int = 1) -> Recurring:
    return Recurring(Grain.YEAR, lambda moment: days(moment.replace(month=month, day=day), length))


def season(name: str) -> Recurring:
    """A season that crosses the new year belongs to the year in which it ends."""

    def within(moment: datetime) -> Period:
        first = (SEASONS[name] + (6 if region(moment).southern else 0)) % 12
        start = _first_of_month(moment, first - moment.month)
        return Period(start, _first_of_month(start, 3), Grain.SEASON)

    return Recurring(Grain.YEAR, within)


def _weekday_from(month: int, day: int, number: int) -> Recurring:
    def within(moment: datetime) -> Period:
        earliest = moment.replace(month=month, day=day)
        return days(earliest + timedelta((number - earliest.weekday()) % 7))

    return Recurring(Grain.YEAR, within)


def _from_easter(shift: int, length: int = 1) -> Recurring:
    def within(moment: datetime) -> Period:
        sunday = easter(moment.year)
        return days(moment.replace(month=sunday.month, day=sunday.day) + timedelta(shift), length)

    return Recurring(Grain.YEAR, within)


def _thanksgiving(moment: datetime) -> Period:
    rule = _weekday_from(10, 8, 0) if region(moment).country == "CA" else _weekday_from(11, 22, 3)
    return rule.within(moment)


_NEW_YEAR = Recurring(Grain.YEAR, lambda moment: days(whole(Grain.YEAR, moment).start - timedelta(1), 2))

HOLIDAYS = {
    "christmas": day_of_year(12, 24, 3),
    "xmas": day_of_year(12, 24, 3),
    "christmas eve": day_of_year(12, 24),
    "christmas day": day_of_year(12, 25),
    "boxing day": day_of_year(12, 26),
    "new year": _NEW_YEAR,
    "new years": _NEW_YEAR,
    "new years eve": day_of_year(12, 31),
    "hogmanay": day_of_year(12, 31),
    "new years day": day_of_year(1, 1),
    "valentines": day_of_year(2, 14),
    "valentines day": day_of_year(2, 14),
    "st patricks day": day_of_year(3, 17),
    "good friday": _from_easter(-2),
    "easter": _from_easter(-2, 4),
    "easter sunday": _from_easter(0),
    "easter monday": _from_easter(1),
    "memorial day": _weekday_from(5, 25, 0),
    "labor day": _weekday_from(9, 1, 0),
    "halloween": day_of_year(10, 31),
    "thanksgiving": Recurring(Grain.YEAR, _thanksgiving),
}


@dataclass(frozen=True, slots=True)
class Region:
    country: str = ""
    southern: bool = False


def region(moment: datetime) -> Region:
    """Where the moment's time zone lies, which settles seasons and the order of 3/4/2023."""
    return _regions().get(str(moment.tzinfo), Region())


@cache
def _regions() -> dict[str, Region]:
    table = resources.files("tzdata.zoneinfo").joinpath("zone.tab").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    return {row[2]: Region(row[0], row[1].startswith("-")) for row in rows}
