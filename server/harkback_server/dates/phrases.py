"""Finds the phrases in a text that name a time, and passes over their look-alikes."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta

from harkback_server.dates import almanac
from harkback_server.dates.almanac import HOLIDAYS, PARTS_OF_DAY, SEASONS, Anchor, Period
from harkback_server.dates.grammar import (
    MINUTES_IN,
    NAMES,
    NEAR_DAYS,
    OPENERS,
    SHIFTS,
    Lean,
    Reader,
    Reading,
)
from harkback_server.dates.names import (
    COUNTED,
    FULL_MONTHS,
    HOLIDAY_OPENERS,
    MONTHS,
    SHORT_WEEKDAYS,
    WEEKDAYS,
    read_day,
    read_name,
)
from harkback_server.dates.parts import UNITS
from harkback_server.dates.spans import Grain, Span, local_time
from harkback_server.dates.tense import lean_at
from harkback_server.dates.words import PUNCTUATION, VAGUE_COUNTS, Words, vocabulary

_SIGNS = NAMES | UNITS.keys() | MINUTES_IN.keys() | (HOLIDAY_OPENERS - {"new", "good", "st"})
# No time can be named without one of these, so most texts are done with after one look.
_TRIGGERS = (
    _SIGNS
    | {f"{name}s" for name in _SIGNS}
    | SHORT_WEEKDAYS.keys()
    | vocabulary("ago twenty nineteen thousand")
)
_ORDINAL_DAY = re.compile(r"\d(?:\d\d\d|[/.]\d|st|nd|rd|th)|\bthe (?:\w+th|first|second|third|thirty)\b")
_LETTERS = re.compile(r"[a-z]+")

_LEAD_INS = vocabulary(
    "in on at during over within around about back throughout for from of sometime roughly"
)
# These need no preposition, so one before them may be the verb's: "the shelter I worked at yesterday".
_ADVERBS = frozenset({*NEAR_DAYS, *SHIFTS, "tonight"})
_LEAD_INS_OF_ADVERBS = vocabulary("during throughout for from of sometime")
_CUES = vocabulary("in on at during over around throughout since until till before after by for from of")
_MONTH_CUES = _CUES - vocabulary("on at for from of by")
_YEAR_CUES = _CUES - vocabulary("on at over by")
_ALSO_NAMES = vocabulary("march april may june august")
_DETERMINERS = vocabulary("a an my our your his her their every each any that one good black ash palm cyber")
# What can follow a time. Any other word may be a noun that the time only describes: "Sunday roast".
_FOLLOWERS = PUNCTUATION | vocabulary(
    """and or but so then when while because if that as at in on to for with about from of i im ive ill we
    were you he she they it its the a my our was is there what where who how did do too though um uh please
    again right last this"""
)
_RANGE_LINKS = vocabulary("to through thru until till til - – —")
_OPEN_ENDS = vocabulary("since before after until till")
_MOST_TRIES = 200  # in one text; past this it is a table of dates, not speech
_FOREVER = timedelta(days=36_500)


@dataclass(frozen=True, slots=True)
class TimePhrase:
    start: int  # in characters, with a leading "on" or "in"
    end: int
    span: Span
    anchor: Anchor
    holiday: str = ""  # as written; it is worth searching for as a word too
    bound: Span | None = None  # for an open end, the time that it runs from or to: "since May", "before 2020"

    @property
    def relative(self) -> bool:
        """True when the words mean another time if they are said on another day."""
        return self.anchor is not Anchor.CALENDAR


def find_times(
    text: str, now: int, time_zone: str, rewind: int = 0, looking_back: bool = False
) -> list[TimePhrase]:
    """Every time that `text` names, in order, as meant by someone who says it at `now`.

    `rewind` takes earlier occurrences of a guess ("in March"). `looking_back` ignores the tense.
    """
    lowered = text.lower()
    if _TRIGGERS.isdisjoint(_LETTERS.findall(lowered)) and not _ORDINAL_DAY.search(lowered):
        return []
    words = Words(text)
    local = local_time(now, time_zone)
    phrases: list[TimePhrase] = []
    done = tries = 0
    for place, word in enumerate(words.all):
        if place < done or not (word in OPENERS or word[0].isdigit()) or not _may_open(words, place):
            continue
        if (tries := tries + 1) > _MOST_TRIES:
            break
        try:
            found = _read(
                Reader(words, local, Lean.PAST if looking_back else lean_at(words, place), rewind),
                place,
                done,
            )
        except (ValueError, OverflowError):
            done = place + 2  # "30 February" is not February
            continue
        if found:
            phrase, done = found
            phrases.append(phrase)
    return phrases


def _may_open(words: Words, place: int) -> bool:
    """Spares the grammar the common words, such as "a" and "this", when no time follows them."""
    word = words[place]
    if word[0].isdigit() or (words[place - 1] == "the" and words.ordinal(place)):
        return True
    if word in ("a", "an"):
        return (
            words[place + 1] in _TRIGGERS or words[place + 1] in VAGUE_COUNTS or words[place + 1] == "hundred"
        )
    if word in UNITS and word not in PARTS_OF_DAY:
        return words[place + 1] in ("before", "after", "of")
    return not _TRIGGERS.isdisjoint(words.all[place : place + (4 if word in SHIFTS else 7)])


def _read(reader: Reader, place: int, earliest: int) -> tuple[TimePhrase, int] | None:
    words = reader.words
    first = place - (words[place - 1] == "the")
    bound = None
    alone = reader.period(place)
    if reading := _read_range(reader, alone, place, words[first - 1]):
        first -= words[first - 1] == "between"
    elif (reading := alone) and _is_a_time(words, first, place, reading[1]):
        if words[first - 1] in _OPEN_ENDS:
            first, bound = first - 1, reading[0].span()
            reading = _open_ended(reader, words[first], reading[0]), reading[1]
    else:
        return None
    period, after = reading
    lead_ins = _LEAD_INS_OF_ADVERBS if words[first] in _ADVERBS else _LEAD_INS
    while not bound and first > earliest and words[first - 1] in lead_ins:
        first -= 1
    first += words[first] == "back" and words[first + 1] not in ("in", "on", "at")  # "I got back yesterday"
    start, end = words.offsets(max(first, earliest), after)
    return TimePhrase(start, end, period.span(), period.anchor, _holiday(words, place, after), bound), after


def _holiday(words: Words, start: int, end: int) -> str:
    for place in range(start, end):
        named = words[place] in HOLIDAY_OPENERS and read_name(words, place)
        if named and named[0] in HOLIDAYS.values():
            return words.text[slice(*words.offsets(place, named[1]))]
    return ""


def _is_a_time(words: Words, first: int, place: int, after: int) -> bool:
    """A name or a number that stands alone needs the words around it to say that it is a time."""
    word, before, stands_free = words[place], words[first - 1], words[after] in _FOLLOWERS
    if before in ("and", "or") and (words[first - 2] in FULL_MONTHS or words.year(first - 2)):
        before = words[first - 3]  # "in March or April"
    if before in ("every", "each", "other") or (word in WEEKDAYS and _is_habit(words, place)):
        return False
    if (year := words.year(place)) and year[1] == after:
        is_plain = before in ("in", "since", "during") and words[after] not in COUNTED
        return is_plain or (before in _YEAR_CUES and stands_free)
    if word == "this" and words[place + 1] in ("may", "march", "fall") and after == place + 2:
        return before in _CUES or words[after] in PUNCTUATION
    if (
        word in SHIFTS
        and word != "past"
        and first < place
        and after == place + 2
        and read_name(words, place + 1)
    ):
        return word != "next" and before in _CUES and stands_free  # not "the last Christmas we had"
    named = read_name(words, place)
    if word in WEEKDAYS and words[place + 1] in PARTS_OF_DAY:
        return before not in _DETERMINERS and first == place
    if not named or named[1] != after:
        return True
    if word in MONTHS and after == place + 1:
        if word in FULL_MONTHS and word not in _ALSO_NAMES:
            return True
        return first == place and before in _MONTH_CUES and (stands_free or before in ("in", "during"))
    if word in WEEKDAYS and after == place + 1:
        return first == place and before not in _DETERMINERS and (stands_free or before in ("on", "since"))
    if word in SEASONS:
        return (
            before in ("in", "during", "over", "since") and stands_free and (first < place or word != "fall")
        )
    if word == "weekend" or word in HOLIDAY_OPENERS:
        return before in _CUES and stands_free
    return True


def _is_habit(words: Words, weekday: int) -> bool:
    """ "Monday mornings", "on Monday and Thursday evenings", "every Monday and Thursday"."""
    following = words.all[weekday + 1 : weekday + (4 if words[weekday + 1] == "and" else 2)]
    if any(word.endswith("s") and word[:-1] in NAMES for word in following):
        return True
    return words[weekday - 1] == "and" and words[weekday - 3] in ("every", "each")


def _read_range(reader: Reader, left: Reading | None, place: int, opener: str) -> Reading | None:
    """ "Between May 8th and June 9th", "from the 3rd to the 9th of May", "August 11-15, 2023"."""
    words = reader.words
    day = read_day(words, place)
    link = left[1] if left else day[1] if day else place
    if not (words[link] in _RANGE_LINKS or (words[link], opener) == ("and", "between")):
        return None
    link += words[link + 1] in ("and", "including") and words[link + 2] == "including"
    right = reader.period(link + 1)
    if (
        left
        and (not right or right[0].grain is Grain.DAY)
        and (by_day := _closing_day(reader, left[0], link + 1))
    ):
        return by_day
    if not right:
        is_now = left and words[link + 1] == "now"
        return (replace(left[0], end=reader.now), link + 2) if left and is_now else None
    if not left:
        if not day or right[0].grain is not Grain.DAY:
            return None
        left = almanac.days(right[0].start.replace(day=day[0])), link
    elif left[0].anchor in (Anchor.YEARLY, Anchor.SHORT_CYCLE) and right[0].anchor in (
        Anchor.CALENDAR,
        Anchor.NOW,
    ):
        left = Reader(words, right[0].start, Lean.PAST).period(place) or left
        left = replace(left[0], anchor=right[0].anchor), link
    elif right[0].anchor in (Anchor.YEARLY, Anchor.SHORT_CYCLE) and words[link + 1] not in SHIFTS:
        right = Reader(words, left[0].start, Lean.FUTURE).period(link + 1) or right
    if left[0].start >= right[0].end or (
        opener not in ("between", "from") and left[0].grain != right[0].grain
    ):
        return None
    return Period(left[0].start, right[0].end, min(left[0].grain, right[0].grain), left[0].anchor), right[1]


def _closing_day(reader: Reader, left: Period, place: int) -> Reading | None:
    """The end of a range that names only its day, and perhaps the year of both."""
    words = reader.words
    place = words.skip(place, "the")
    day = read_day(words, place)
    if not day or left.grain is not Grain.DAY or day[0] <= left.start.day or read_name(words, place):
        return None
    if year := words.year(words.skip(day[1], ",")):
        left = replace(left, start=left.start.replace(year[0]), anchor=Anchor.CALENDAR)
    return replace(left, end=almanac.days(left.start.replace(day=day[0])).end), year[1] if year else day[1]


def _open_ended(reader: Reader, word: str, period: Period) -> Period:
    today = almanac.days(reader.now)
    if word in ("since", "after"):
        start = period.start if word == "since" else period.end
        return replace(period, start=start, end=today.end if start < today.end else start + _FOREVER)
    end = period.start if word == "before" else period.end
    return replace(period, start=today.start if end >= today.end else end - _FOREVER, end=end)
