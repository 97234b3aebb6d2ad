"""Reads one period from words: "last Tuesday", "three weeks ago", "the first week of March 2023"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from itertools import islice

from harkback_server.dates import almanac
from harkback_server.dates.almanac import PARTS_OF_DAY, SEASONS, Anchor, Period, Recurring, days, moved, whole
from harkback_server.dates.names import HOLIDAY_OPENERS, MONTHS, WEEKDAYS, read_name, read_plural_name
from harkback_server.dates.parts import SHARES, UNITS, named_part, nth_part
from harkback_server.dates.spans import Grain
from harkback_server.dates.words import CARDINALS, ORDINALS, PUNCTUATION, VAGUE_COUNTS, Words, vocabulary

MINUTES_IN = {"minute": 1, "minutes": 1, "mins": 1, "hour": 60, "hours": 60}
NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
SHIFTS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1, "coming": 1}
NAMES = frozenset({*MONTHS, *WEEKDAYS, *SEASONS, *PARTS_OF_DAY, *NEAR_DAYS, "weekend", "tonight"})
OPENERS = frozenset(
    {*NAMES, *UNITS, *HOLIDAY_OPENERS, *SHARES, *SHIFTS, *CARDINALS, *ORDINALS, *VAGUE_COUNTS}
    | vocabulary("a an half other final yesterdays todays tomorrows")
)
_OWNERS = vocabulary("my our your his her their its")
_AFTER_A_DAY = PUNCTUATION | vocabulary("and at or so but i we to through until last this next")
_NUMERIC_DATE = re.compile(r"(\d+)[-/.](\d+)[-/.](\d+)")
_DEEPEST = 3  # "the day before the end of last month"

Reading = tuple[Period, int]  # and the place of the word after it


class Lean(Enum):
    """Which occurrence a bare "Tuesday" or "in March" means."""

    PAST = auto()
    FUTURE = auto()
    NEAREST = auto()


@dataclass(frozen=True, slots=True)
class Reader:
    """Raises ValueError or OverflowError for a date that does not exist."""

    words: Words
    now: datetime
    lean: Lean
    rewind: int = 0  # occurrences to go back beyond the likeliest, where that is a guess
    depth: int = 0

    def period(self, place: int) -> Reading | None:
        if self.depth > _DEEPEST:
            return None
        place = self.words.skip(place, "the")
        if self.words[place] not in OPENERS and not self.words[place][:1].isdigit():
            return None
        for rule in (
            self._offset,
            self._part,
            self._near,
            self._counted,
            self._shifted,
            self._named,
            self._dated,
        ):
            if reading := rule(place):
                return self._narrowed(*reading)
        return None

    def _narrowed(self, period: Period, after: int) -> Reading:
        """What follows may pick a part: "last year in March", "last week on Tuesday", "Tuesday night"."""
        words = self.words
        at = words.skip(after + 1, "the")
        named = words[after] in ("in", "on", "at") and (read_name(words, at) or self._day_of_month(at))
        if named and named[0].cycle is period.grain and not words.year(words.skip(named[1], ",")):
            period, after = replace(named[0].within(period.start), anchor=period.anchor), named[1]
        part = words.skip(after, "in", "the", "at")
        if period.grain is Grain.DAY and words[part] in PARTS_OF_DAY:
            return almanac.part_of_day(period, words[part]), part + 1
        return period, after

    def _inner(self, place: int) -> Reading | None:
        return Reader(self.words, self.now, self.lean, self.rewind, self.depth + 1).period(place)

    def _offset(self, place: int) -> Reading | None:
        """ "The week before last", "two days after Christmas", "the Sunday before 25 May"."""
        words = self.words
        _, count, at = words.count(place) or (1, 1, place)
        unit, named = UNITS.get(words[at]), read_name(words, at)
        link = named[1] if named else at + 1
        if (
            unit and words[link] in ("last", "past", "ago") and words[link + 1] in WEEKDAYS
        ):  # "a week last Friday"
            day = self._nth(almanac.weekday(WEEKDAYS[words[link + 1]]), -1)
            return (
                (days(day.start - timedelta(7 * count * unit[1])), link + 2)
                if unit[0] is Grain.WEEK
                else None
            )
        if words[link] not in ("before", "after") or not (unit or named):
            return None
        sign = -1 if words[link] == "before" else 1
        base = self._inner(link + 1)
        if not base and words[link + 1] == ("last" if sign < 0 else "next"):
            if named:
                return self._nth(named[0], 2 * sign), link + 2
            base = whole(UNITS[words[at]][0], self.now, sign), link + 2
        if not base:
            return None
        edge = base[0].start if sign < 0 else base[0].end - timedelta(seconds=1)
        if named:
            period = replace(self, now=edge)._nth(named[0], sign)
        else:
            grain, size = UNITS[words[at]]
            period = whole(grain, edge, sign * count * size)
            if grain is Grain.WEEK:
                period = days(edge + timedelta(sign * (7 * count * size - 3) - 3), 7)
            elif words[at] == "night":
                period = almanac.part_of_day(period, "night")
        return replace(period, anchor=base[0].anchor), base[1]

    def _part(self, place: int) -> Reading | None:
        """ "Early March", "the end of last year", "the second week of May", "the evening of 7 July"."""
        words = self.words
        word = words[place]
        nth = (-1, place + 1) if word in ("last", "final") else words.ordinal(place)
        if word in SHARES:
            after = words.skip(place + 1, "on", "of", "in")
        elif nth and words[nth[1] + 1] in ("of", "in"):
            word, after = words[nth[1]], nth[1] + 2
        elif words[place + 1] == "of" and (
            word in PARTS_OF_DAY or word in ("week", "weekend", "month", "year")
        ):
            after = place + 2
        else:
            return None
        if not (base := self._whole_of(after)):
            return None
        period = nth_part(base[0], nth[0], word) if nth else named_part(base[0], word)
        return (replace(period, anchor=base[0].anchor), base[1]) if period else None

    def _whole_of(self, place: int) -> Reading | None:
        if self.words[place] == "the" and self.words[place + 1] in ("week", "month", "year"):
            return self._inner(place) or (whole(UNITS[self.words[place + 1]][0], self.now), place + 2)
        return self._inner(place)

    def _near(self, place: int) -> Reading | None:
        """ "Yesterday", "last night", "this morning", "the other day", "this time last year"."""
        word, following, before = self.words[place], self.words[place + 1], self.words[place - 1]
        today = days(self.now)
        if (day := word.removesuffix("s")) in NEAR_DAYS:
            return whole(Grain.DAY, self.now, NEAR_DAYS[day]), place + 1
        if word == "tonight" or (word == "this" and following.removesuffix("s") in PARTS_OF_DAY):
            part = "night" if word == "tonight" else following.removesuffix("s")
            # In the small hours, the evening that is spoken of in the past is the one just gone.
            gone = self.now.hour < 5 and self.lean is Lean.PAST and part != "morning"
            day_meant = whole(Grain.DAY, self.now, -1) if gone else today
            return almanac.part_of_day(day_meant, part), place + 1 + (word == "this")
        if word == "last" and following in ("night", "nights", "evening") and self._is_deictic(place):
            return almanac.part_of_day(whole(Grain.DAY, self.now, -1), "night"), place + 2
        if (before, word) == ("the", "other") and following in ("day", "night"):
            return days(self.now - timedelta(7), 7), place + 2
        if (word, following, self.words[place + 2]) == ("this", "time", "last"):
            unit = UNITS.get(self.words[place + 3])
            if unit and unit[0] > Grain.DAY:
                reach = {Grain.WEEK: 0, Grain.MONTH: 3}.get(unit[0], 14)
                return days(moved(self.now, unit[0], -1) - timedelta(reach), 2 * reach + 1), place + 4
        return None

    def _is_deictic(self, place: int) -> bool:
        """False for "my last year at school" and "the last night"; true for "my last month's trip"."""
        before = self.words[place - 1]
        return self.words[place + 1].endswith("s") or (before not in _OWNERS and before != "the")

    def _counted(self, place: int) -> Reading | None:
        """ "Three weeks ago", "a few days back", "two summers ago", "in ten days"."""
        words = self.words
        halved = words[place] == "half"
        if not (counted := words.count(place + halved)):
            return None
        least, most, at = counted
        and_a_half = [words[at + 1], words[at + 2], words[at + 3]] == ["and", "a", "half"]
        if words[at] in UNITS and not and_a_half and (rest := self._smaller_part(words.skip(at + 1, "and"))):
            grain, size = UNITS[words[at]]  # "two years and five months ago"
            earlier = replace(self, now=moved(self.now, grain, -least * size), depth=self.depth + 1)
            return earlier.period(rest)
        after = words.skip(at + 1 + 3 * and_a_half, "or", "so")
        if words[after] in ("ago", "back"):
            sign, after = -1, after + 1
        elif (words[after], words[after + 1]) == ("from", "now"):
            sign, after = 1, after + 2
        elif words[place - 1] == "in" and self.lean is Lean.FUTURE:
            sign, after = 1, words.skip(at + 1, "time")
        else:
            return None
        if words[at] in MINUTES_IN:
            scale = sign * MINUTES_IN[words[at]] * (0.5 if halved else 1)
            ends = (
                self._minutes_on(scale * least * 0.5),
                self._minutes_on(scale * (most + and_a_half) * 1.5),
            )
            return Period(min(ends), max(ends), Grain.HOUR), after
        if words[at] not in UNITS:
            named = read_plural_name(words, at)
            return (self._nth(named[0], sign * least), after) if named else None
        grain, size = UNITS[words[at]]
        if grain is Grain.YEAR and (halved or and_a_half):
            grain, size, least, most = Grain.MONTH, 6, 2 * least * and_a_half + 1, 2 * most * and_a_half + 1
        first, last = sorted(moved(self.now, grain, sign * count * size) for count in (least, most))
        if words[after] == "today":
            return days(first), after + 1
        if grain is Grain.WEEK:
            return days(first - timedelta(3), (last - first).days + 7), after
        return Period(whole(grain, first).start, whole(grain, last).end, grain), after

    def _smaller_part(self, place: int) -> int | None:
        """`place`, if "five months ago" or the like stands there."""
        count = self.words.cardinal(place)
        return (
            place if count and self.words[count[1]] in UNITS and self.words[count[1] + 1] == "ago" else None
        )

    def _minutes_on(self, minutes: float) -> datetime:
        return (self.now.astimezone(UTC) + timedelta(minutes=minutes)).astimezone(self.now.tzinfo)

    def _shifted(self, place: int) -> Reading | None:
        """ "Last month" is the calendar's; "the last month" and "the past three weeks" end now."""
        words = self.words
        place += words[place] == "this" and words[place + 1] in ("past", "last", "coming")
        if (shift := SHIFTS.get(words[place])) is None:
            return None
        counted = words.count(place + 1) if shift else None
        _, count, at = counted or (1, 1, place + 1)
        if words[at] in MINUTES_IN and shift < 0 and (counted or words[at] == "hour"):
            start = self._minutes_on(-count * MINUTES_IN[words[at]])
            return Period(start, self._minutes_on(1), Grain.HOUR), at + 1
        if words[at] not in UNITS:
            return None
        grain, size = UNITS[words[at]]
        framed = words[place - 1] == "the" and words[place - 2] in (
            "in",
            "over",
            "during",
            "for",
            "within",
            "from",
        )
        if counted or framed or words[place] == "past" or size > 1:
            if not shift or words[at + 1] == "of" or words[place - 1] in _OWNERS:
                return None
            first, last = sorted((self.now, moved(self.now, grain, shift * count * size)))
            return Period(days(first).start, days(last).end, min(grain, Grain.WEEK)), at + 1
        if grain is Grain.DAY or not self._is_deictic(place):
            return None
        return whole(grain, self.now, shift), at + 1

    def _named(self, place: int) -> Reading | None:
        """A name with what says which one: "last June", "June 2022", "Tuesday last week", "on the 3rd"."""
        words = self.words
        place += words[place] == "this" and words[place + 1] in ("past", "last", "coming")
        shift = SHIFTS.get(words[place])
        at = place + (shift is not None)
        named = read_name(words, at) or self._day_of_month(at)
        if not named and shift is not None:
            named = read_plural_name(words, at)
        if not named:
            return None
        recurring, after = named
        after += words[at] in HOLIDAY_OPENERS and words[after] in ("time", "weekend")
        if words[after] == "just" and words[after + 1] in ("gone", "past"):
            shift, after = -1, after + 2
        if frame := self._frame(recurring, after):
            return replace(recurring.within(frame[0].start), anchor=frame[0].anchor), frame[1]
        if shift:
            # "Last Tuesday" may be the one just gone or the one before it.
            is_guess = recurring.cycle is Grain.WEEK
            period = self._nth(recurring, shift - (self.rewind if is_guess and shift < 0 else 0))
            return replace(period, anchor=Anchor.SHORT_CYCLE if is_guess else Anchor.NOW), after
        anchor = Anchor.YEARLY if recurring.cycle is Grain.YEAR else Anchor.SHORT_CYCLE
        return replace(self._likeliest(recurring), anchor=Anchor.NOW if shift == 0 else anchor), after

    def _day_of_month(self, place: int) -> tuple[Recurring, int] | None:
        words = self.words
        day = words[place - 1] == "the" and words.ordinal(place)
        if not day or day[0] > 31:
            return None
        recurring = almanac.day_of_month(day[0])
        cued = words[place - 2] in ("on", "since", "until", "till", "by") and words[day[1]] in _AFTER_A_DAY
        is_framed = words[day[1]] not in MONTHS and self._frame(recurring, day[1])
        return (recurring, day[1]) if cued or is_framed else None

    def _frame(self, recurring: Recurring, place: int) -> Reading | None:
        """The year, month or week after a name that says which of them is meant."""
        frame = self._inner(self.words.skip(place, ",", "of", "in"))
        return frame if frame and frame[0].grain is recurring.cycle else None

    def _dated(self, place: int) -> Reading | None:
        """ "2023", "2023-05-08", "8/5/2023"."""
        if year := self.words.year(place):
            period = whole(Grain.YEAR, self.now, year[0] - self.now.year)
            return replace(period, anchor=Anchor.CALENDAR), year[1]
        if not (numeric := _NUMERIC_DATE.fullmatch(self.words[place])):
            return None
        day, month, number = map(int, numeric.groups())
        if len(numeric[1]) == 4:
            day, number = number, day
        elif month > 12 or (day <= 12 and almanac.region(self.now).country == "US"):
            day, month = month, day
        if number < 100:
            number += 2000 if number <= self.now.year % 100 + 10 else 1900
        return replace(days(self.now.replace(number, month, day)), anchor=Anchor.CALENDAR), place + 1

    def _occurrences(self, recurring: Recurring, step: int) -> Iterator[Period]:
        """Backward or forward from the cycle on the far side of now, past any 31st that is not there."""
        for shift in range(-step, 100 * step, step):
            with suppress(ValueError):
                yield recurring.within(whole(recurring.cycle, self.now, shift).start)

    def _nth(self, recurring: Recurring, nth: int) -> Period:
        """Counting those that are over (below 0) or yet to begin (above 0)."""
        if nth < 0:
            found = (period for period in self._occurrences(recurring, -1) if period.end <= self.now)
        else:
            found = (period for period in self._occurrences(recurring, 1) if period.start > self.now)
        return _take(found, abs(nth) - 1)

    def _likeliest(self, recurring: Recurring) -> Period:
        begun = (period for period in self._occurrences(recurring, -1) if period.start <= self.now)
        latest = _take(begun, self.rewind)
        if self.lean is Lean.PAST or self.rewind or latest.end > self.now:
            return latest
        coming = self._nth(recurring, 1)
        # What is said in the present tense of a weekday is a plan: "the dentist is on Tuesday".
        is_plan = self.lean is Lean.FUTURE or recurring.cycle is not Grain.YEAR
        return coming if is_plan or coming.start - self.now < self.now - latest.end else latest


def _take(periods: Iterator[Period], index: int) -> Period:
    if period := next(islice(periods, index, None), None):
        return period
    raise ValueError("no such day")
