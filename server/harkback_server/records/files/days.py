"""Dates as banks and spreadsheets write them, turned into the ISO text that SQLite's functions read."""

import re
import unicodedata
from contextlib import suppress
from datetime import date

from dateutil import parser

from harkback_server.records.files.options import DateOrder

_DATE = re.compile(
    r"(?:[A-Za-z]{3,9},? )??(?P<first>\d{1,4}|[A-Za-z]{3,9})(?:st|nd|rd|th)?(?P<gap>[-/. ]) ?"
    r"(?P<second>\d{1,2}|[A-Za-z]{3,9})(?:st|nd|rd|th)?[.,]?(?P=gap)? ?(?<!\d)(?P<third>\d{1,4})"
    r"(?:(?:T|,? )(?P<clock>\d{1,2}:\d\d[\d:.]{0,13}(?: ?[AaPp][Mm])?)"
    r"(?P<zone> ?(?:Z|UTC|[-+]\d\d:?\d\d))?)?",
    re.ASCII,
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)", re.ASCII)
_NAMES = parser.parserinfo()

Readings = dict[DateOrder, str]


def read_day(text: str, compact: bool = False) -> Readings | None:
    """Its meaning under each order of day, month and year. None if it is not written like a date.

    `compact` also takes 20240131, which could as well be a number.
    """
    if compact and (digits := _COMPACT.fullmatch(text)):
        text = "-".join(digits.groups())
    match = _DATE.fullmatch(unicodedata.normalize("NFKC", text))
    if not match:
        return None
    first, second, third = match["first"], match["second"], match["third"]
    if any(part.isalpha() and not _NAMES.month(part) for part in (first, second)):
        return None
    if match["gap"] == " " and (first + second).isdigit():
        return None
    if len(first) == 4 and first.isdigit():
        parts = dict.fromkeys(DateOrder, (first, second, third))
    elif len(third) not in (2, 4):
        return None
    elif first.isalpha() or second.isalpha():
        parts = dict.fromkeys(
            DateOrder, (third, first, second) if first.isalpha() else (third, second, first)
        )
    else:
        parts = {DateOrder.DMY: (third, second, first), DateOrder.MDY: (third, first, second)}
        if len(third) == 2:
            parts[DateOrder.YMD] = (first, second, third)
    readings = {}
    for order, (year, month, day) in parts.items():
        with suppress(ValueError, OverflowError):
            iso = date(_NAMES.convertyear(int(year)), _NAMES.month(month) or int(month), int(day)).isoformat()
            readings[order] = iso + _time_of_day(match["clock"], match["zone"])
    return readings


def _time_of_day(clock: str | None, zone: str | None) -> str:
    """A spreadsheet adds midnight to a plain date, which would then miss `date <= '2024-01-31'`."""
    if not clock:
        return ""
    time = parser.parse(clock + (zone or "")).timetz().isoformat()
    return "" if time == "00:00:00" else f"T{time}"
