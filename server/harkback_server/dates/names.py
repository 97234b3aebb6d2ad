"""Times that have a name and come round again: months, dates, weekdays, seasons and holidays."""

from harkback_server.dates import almanac
from harkback_server.dates.almanac import HOLIDAYS, SEASONS, Recurring
from harkback_server.dates.spans import MONTH_NAMES, WEEKDAY_NAMES
from harkback_server.dates.words import PUNCTUATION, Number, Words, vocabulary

FULL_MONTHS = {name.lower(): number for number, name in enumerate(MONTH_NAMES, 1)}
MONTHS = FULL_MONTHS | {name[:3]: number for name, number in FULL_MONTHS.items()} | {"sept": 9}
WEEKDAYS = {name.lower(): number for number, name in enumerate(WEEKDAY_NAMES)}
SHORT_WEEKDAYS = {name[:3]: day for name, day in WEEKDAYS.items()} | {"tues": 1, "thur": 3, "thurs": 3}
HOLIDAY_OPENERS = frozenset(name.split()[0] for name in HOLIDAYS)

_SUBJECTS = vocabulary("i you we they he she it that who which to")
COUNTED = vocabulary("time times days weeks months years hours minutes people dollars pounds euros percent %")

Named = tuple[Recurring, int]  # and the place of the word after it


def read_name(words: Words, place: int) -> Named | None:
    word = words[place]
    if word in HOLIDAY_OPENERS:
        for length in (3, 2, 1):
            if holiday := HOLIDAYS.get(" ".join(words[place + step] for step in range(length))):
                return holiday, place + length
    if word in WEEKDAYS:
        return _read_after_weekday(words, place + 1) or (almanac.weekday(WEEKDAYS[word]), place + 1)
    if word in SHORT_WEEKDAYS and words[place - 1] in ("last", "next", "past"):
        return almanac.weekday(SHORT_WEEKDAYS[word]), place + 1
    if word == "weekend":
        return almanac.weekday(5, 2), place + 1
    if word in SEASONS:
        return almanac.season(word), place + 1
    if date := _read_date(words, place):
        return date
    return (almanac.month(MONTHS[word]), place + 1) if word in MONTHS else None


def read_plural_name(words: Words, place: int) -> Named | None:
    """ "Summers", "Fridays", "Christmases", and the same forms as possessives."""
    word = words[place]
    if not word.endswith("s"):
        return None
    named = read_name(Words(word.removesuffix("es") if word.endswith("ses") else word[:-1]), 0)
    return (named[0], place + 1) if named else None


def read_day(words: Words, place: int) -> Number | None:
    day = words.ordinal(place) or words.cardinal(place)
    return day if day and 1 <= day[0] <= 31 and words[day[1]] not in COUNTED else None


def _read_after_weekday(words: Words, place: int) -> Named | None:
    """A date says more than the weekday before it: "Friday 8 May", "Friday the 8th"."""
    place = words.skip(place, ",", "the")
    if date := _read_date(words, place):
        return date
    day = words[place - 1] == "the" and words.ordinal(place)
    if day and day[0] <= 31 and (words[place][0].isdigit() or words[day[1]] in PUNCTUATION):
        return almanac.day_of_month(day[0]), day[1]
    return None


def _read_date(words: Words, place: int) -> Named | None:
    """ "May 8th", "may the eighth", "8 May", "the eighth of may"."""
    if words[place] in MONTHS:
        after = words.skip(place + 1, *(() if words[place] in FULL_MONTHS else (".",)), "the")
        day = None if words.year(after) else read_day(words, after)
        is_verb = (
            words[place] in ("may", "march") and words[place - 1] in _SUBJECTS and words[after].isalpha()
        )
        if not day or is_verb or (words[after - 1] == "the" and not words.ordinal(after)):
            return None
        return almanac.day_of_year(MONTHS[words[place]], day[0]), day[1]
    if not (day := read_day(words, place)):
        return None
    after = words.skip(day[1], "of")
    if words[after] not in MONTHS:
        return None
    if (
        words[place].isalpha()
        and after == day[1]
        and words[after] not in FULL_MONTHS.keys() - {"may", "march"}
    ):
        return None  # "the second may be better"
    return almanac.day_of_year(MONTHS[words[after]], day[0]), after + 1
