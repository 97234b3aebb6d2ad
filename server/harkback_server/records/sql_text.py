"""Names and values written as SQL."""

import re

import apsw

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def show_name(name: str) -> str:
    """In quotes only if a query needs them."""
    return name if _PLAIN.fullmatch(name) and name.upper() not in apsw.keywords else quote(name)


def show_text(text: str, longest: int = 60) -> str:
    """A literal on one line. An ellipsis after it says that it was cut."""
    return "'" + printable(text[:longest]).replace("'", "''") + "'" + "…" * (len(text) > longest)


def show_number(number: float) -> str:
    """Without the stray last digits that arithmetic on doubles leaves."""
    if isinstance(number, float) and len(short := f"{number:.15g}") < 14:
        return short
    return repr(number)


def printable(text: str, gap: str = " ") -> str:
    """Nothing that could start a line of a prompt or steer a terminal."""
    return _UNPRINTABLE.sub(gap, text)
