"""Times as people, spreadsheets and services write them. Nothing is ever filled in from today's date."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from harkback_server.transcripts.transcript import DateOrder, Stamp, TranscriptError

CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,9})?"

_NUMBER = re.compile(r"-?\d{1,20}(?:[.,]\d{1,20})?(?:[eE][+-]?\d\d?)?")
_NUMERIC_DATE = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)(?!\d)")
_NAME_DATE = re.compile(
    r"(GMT)?(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\3(\d\d)"
    r"(?:[T_ -](\d\d)[-_.:]?(\d\d)(?:[-_.:]?(\d\d))?)?(?!\d)"
)
_SMALLEST_EPOCH = 1e8  # 1973 in seconds; no call lasts that long
_SPREADSHEET_DAYS = (29_000, 73_000)  # 1979 to 2099
_SPREADSHEET_START = datetime.fromisoformat("1899-12-30")
_LONGEST_DATE = 100
# Only abbreviations with one common meaning: IST, BST and CST each have several.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONE_HOURS |= {"PDT": -7, "CET": 1, "CEST": 2, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}


def from_epoch(value: float | None) -> datetime | None:
    """Seconds, milliseconds, microseconds or nanoseconds, told apart by size. Zero means unknown."""
    if not value:
        return None
    for unit in (1, 1e3, 1e6, 1e9):
        if _SMALLEST_EPOCH <= value / unit < _SMALLEST_EPOCH * 1000:
            return datetime.fromtimestamp(value / unit, UTC)
    raise TranscriptError(f"{value} is not a Unix time")


def from_seconds(value: float | None) -> timedelta | None:
    if value is None:
        return None
    if not abs(value) < _SMALLEST_EPOCH:
        raise TranscriptError(f"{value} is not a number of seconds into a call")
    return timedelta(seconds=value)


def from_clock(text: str) -> timedelta:
    """`mm:ss` or `hh:mm:ss`, with or without a fraction."""
    parts = reversed(text.replace(",", ".").split(":"))
    return timedelta(seconds=sum(float(part) * 60**place for place, part in enumerate(parts)))


def from_file_name(name: str) -> datetime | None:
    """A year-first date, as in `2024-03-12 dentist.srt` or Zoom's `GMT20240312-093000_Recording.vtt`."""
    match = _NAME_DATE.search(name)
    if not match:
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in match.group(2, 4, 5, 6, 7, 8))
    try:
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC if match[1] else None)
    except ValueError:
        return None


def read_zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (KeyError, ValueError, OSError):
        raise TranscriptError(f"{name!r} is not an IANA time zone, such as Europe/Dublin") from None


def read_moment(value: object, order: DateOrder | None = None) -> datetime | None:
    """One date, with or without a time of day. It is naive unless the text names a zone."""
    [stamp] = read_stamps([value], order)
    if stamp is None or isinstance(stamp, datetime):
        return stamp
    raise TranscriptError(f"{value!r} has no date; write it like 2024-03-12T09:30")


def read_stamps(
    values: Sequence[object], order: DateOrder | None, unit: float | None = None
) -> list[Stamp | None]:
    """A whole column at once, as one value often settles how to read the rest.

    `unit` is the length of 1 in seconds, for a column known to hold distances from the call's start.
    """
    texts = ["" if value is None else " ".join(str(value).split()) for value in values]
    given = [text for text in texts if text]
    if not given:
        return [None] * len(texts)
    if unit is None and all(_is_spreadsheet_day(text) for text in given):
        return [
            _SPREADSHEET_START + timedelta(seconds=round(_number(text) * 86_400)) if text else None
            for text in texts
        ]
    day_first = (order or _date_order(given)) is DateOrder.DAY_FIRST
    # A recording's clock starts near zero; one that starts hours in is the clock on the wall.
    on_the_wall = bool(re.fullmatch(CLOCK, given[0])) and from_clock(given[0]) >= timedelta(hours=2)
    return [_read_stamp(text, day_first, on_the_wall, unit or 1) if text else None for text in texts]


def _read_stamp(text: str, day_first: bool, on_the_wall: bool, unit: float) -> Stamp | None:
    if re.fullmatch(r"(19|20)\d{6}", text):
        return _read_date(text, day_first)
    if _NUMBER.fullmatch(text):
        number = _number(text)
        return from_epoch(number) if number >= _SMALLEST_EPOCH else from_seconds(number * unit)
    if re.fullmatch(r"\d\d([:;]\d\d){3}", text):  # an editor's timecode, which ends in frames
        return from_clock(text[:8].replace(";", ":"))
    if re.fullmatch(CLOCK, text):
        return (_SPREADSHEET_START + from_clock(text)).time() if on_the_wall else from_clock(text)
    return _read_date(text, day_first)


def _read_date(text: str, day_first: bool) -> Stamp:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if len(text) > _LONGEST_DATE:
        raise TranscriptError(f"{text[:40]!r}... is not a time")
    # dateutil would read "UTC+2" as two hours behind, and put the day first even after a year.
    plain = re.sub(r"(?:UTC|GMT)(?=[+-])", "", text)
    day_first = day_first and bool(_NUMERIC_DATE.search(text))
    try:
        # Whatever differs between two defaults was missing from the text.
        one, other = (
            parser.parse(plain, default=datetime.fromisoformat(default), dayfirst=day_first, tzinfos=_zone)
            for default in ("2000-01-01", "2004-03-03")
        )
        one.utcoffset()  # raises if the offset is a day or more
    except TranscriptError:
        raise
    except (ValueError, ArithmeticError):
        raise TranscriptError(f"{text!r} is not a time; write it like 2024-03-12T09:30") from None
    if one.date() == other.date():
        return one
    if (one.date().isoformat(), other.date().isoformat()) == ("2000-01-01", "2004-03-03"):
        return one.timetz()
    raise TranscriptError(f"{text!r} is not a whole date; it needs a day, a month and a year")


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in _ZONE_HOURS:
        raise TranscriptError(f"{name!r} does not name one time zone; write an offset such as +01:00")
    return timezone(timedelta(hours=_ZONE_HOURS[name])) if name else None


def _date_order(texts: Sequence[str]) -> DateOrder | None:
    dates = [match for text in texts if (match := _NUMERIC_DATE.search(text))]
    day_first = any(int(date[1]) > 12 for date in dates)
    month_first = any(int(date[3]) > 12 for date in dates)
    if day_first != month_first:
        return DateOrder.DAY_FIRST if day_first else DateOrder.MONTH_FIRST
    for date in dates:
        if date[2] != "." and int(date[1]) != int(date[3]) and max(int(date[1]), int(date[3])) <= 12:
            raise TranscriptError(
                f"{date[0]!r} could be day first or month first; pass --date-order day-first or month-first"
            )
    return DateOrder.DAY_FIRST


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _is_spreadsheet_day(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text)) and _SPREADSHEET_DAYS[0] < _number(text) < _SPREADSHEET_DAYS[1]
