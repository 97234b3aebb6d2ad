"""Helps an LLM's SQL along: accepts what has one meaning, and says how to mend the rest."""

import re
from collections.abc import Iterable, Mapping, Sequence

from rapidfuzz import fuzz, process
from rapidfuzz.utils import default_process

from harkback_server.errors import InvalidInputError
from harkback_server.records.collection import fold
from harkback_server.records.shape import Column, is_code
from harkback_server.records.sql_text import printable, show_name, show_text

Tables = Mapping[str, Sequence[str]]

_STRING = r"'(?:[^']|'')*+'?"
_QUOTED = r'"(?:[^"]|"")*+"?|`[^`]*`?|\[[^\]]*\]?'
_COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
_TOKEN = re.compile(rf"({_COMMENT}|\s+)|{_STRING}|{_QUOTED}|[\w.]+|.", re.DOTALL)
_NESTED_FIELD = re.compile(
    rf"""{_COMMENT}|{_STRING}
    | json_extract\(\s*(?P<owner>[\w.]+)\s*,\s*'\$\.(?P<field>[\w.]+)'\s*\)
    | (?P<dotted>"[\w.]+"|[\w.]++) (?:\s*->>\s*'(?:\$\.)?(?P<arrow>[\w.]+)')?
    | {_QUOTED}""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_COMPARED_TEXT = re.compile(rf"(?:(?<![<>!])=|\bIN\s*\()\s*({_STRING})", re.IGNORECASE)
_ONLY_SELECT = "only one SELECT statement is allowed, and it can read only the user's collections"
_OTHER_DIALECTS = {
    r"\b(date_trunc|date_part|date_format|extract|to_char|year|month|day)\s*\(": (
        "for part of a date use strftime('%Y-%m', column)"
    ),
    r"\binterval\b|\b(now|curdate|getdate|dateadd|date_add|date_sub|datediff)\s*\(": (
        "for date arithmetic use date('now', '-30 days') or julianday(a) - julianday(b)"
    ),
    r"\b(ilike|regexp)\b": "use LIKE, which ignores case",
    r"::": "use CAST(value AS type)",
    r"\bselect\s+top\b": "use LIMIT",
    r"\b(unnest|any|array_contains)\s*\(": "for an array use json_each(column)",
}


def single_select(sql: str) -> str:
    """The statement without its semicolon, and with the digits of over-long numbers kept."""
    kept: list[str] = []
    first = previous = ""
    ended = False
    for match in _TOKEN.finditer(sql):
        token = match[0]
        if token == ";" or (match[1] and ended):
            ended = True
            continue
        if ended or "\0" in token:
            raise InvalidInputError(_ONLY_SELECT, "sql")
        if not match[1]:
            # SQLite would round it, and then match no id or the wrong one.
            too_long = (
                previous == "="
                and token.isascii()
                and token.isdigit()
                and (len(token), token) >= (19, str(2**63))
            )
            first, previous = first or token, token
            token = f"'{token}'" if too_long else token
        kept.append(token)
    if first.upper() not in ("SELECT", "WITH", "VALUES"):
        raise InvalidInputError(_ONLY_SELECT, "sql")
    return "".join(kept)


def name_nested_fields(sql: str, tables: Tables) -> str:
    """Reads `location.city`, `location->>'city'` and the like as the column `location_city`."""
    known = {fold(name) for names in tables.values() for name in names}

    def rename(match: re.Match[str]) -> str:
        start, field = match["owner"] or match["dotted"], match["field"] or match["arrow"]
        path = start.strip('"').split(".") if start else [""]
        if fold(path[-1]) in known and (field or len(path) == 1):
            return match[0]
        path += field.split(".") if field else []
        for alias in (0, 1):
            name = "_".join(path[alias:])
            if len(path) > alias + 1 and fold(name) in known:
                return ".".join([*path[:alias], show_name(name)])
        return match[0]

    return _NESTED_FIELD.sub(rename, sql)


def explain(message: str, sql: str, tables: Tables) -> str:
    """SQLite's message, and what to try instead."""
    kind, _, name = message.partition(": ")
    name = name.partition(" - should this be")[0].strip('"')
    if "not authorized" in message or "prohibited" in message or "vtable constructor" in message:
        return f"{_ONLY_SELECT}. {_table_list(tables, '')}"
    advice = [text for pattern, text in _OTHER_DIALECTS.items() if re.search(pattern, sql, re.IGNORECASE)]
    if kind == "no such table":
        advice = [_table_list(tables, name)]
    elif kind == "no such column":
        message = f"{kind}: {name}"
        advice = [_column_advice(name, sql, tables)]
    elif advice:
        advice = [f"The dialect is SQLite: {'; '.join(advice)}"]
    return printable(". ".join([message[:300], *filter(None, advice)]))


def near_misses(sql: str, columns: Iterable[Column]) -> list[str]:
    """For a query that found nothing: held values that are spelt almost like one that it asked for."""
    held = {value: column for column in columns if column.type == "TEXT" for value in column.values}
    asked = [literal[1:-1].replace("''", "'") for literal in _COMPARED_TEXT.findall(sql)]
    notes = []
    for text in [text for text in dict.fromkeys(asked) if len(text) > 2 and not is_code(text)][:5]:
        if text not in held and "%" not in text:
            found = process.extractOne(text, held.keys(), processor=default_process, score_cutoff=80)
            if found and held[found[0]].complete:
                column = show_name(held[found[0]].name)
                notes.append(f"no value is {show_text(text)}; {column} has {show_text(found[0])}")
    return notes


def _table_list(tables: Tables, wanted: str) -> str:
    names = ", ".join(map(show_name, _nearest(wanted, tables, 10)))
    return f"Tables: {names}" if tables else "This user has no collections"


def _column_advice(wanted: str, sql: str, tables: Tables) -> str:
    named = [table for table in tables if fold(table) in fold(sql)] or tables
    columns = dict.fromkeys(name for table in named for name in tables[table])
    bare = wanted.rpartition(".")[2]
    if owners := [table for table, names in tables.items() if fold(bare) in map(fold, names)]:
        return f"{show_name(bare)} is in {', '.join(map(show_name, owners))}; check FROM and its aliases"
    advice = f"Nearest: {', '.join(map(show_name, _nearest(bare, columns, 3)))}" if columns else ""
    return f"{advice}. Text goes in single quotes" if f'"{wanted}"' in sql else advice


def _nearest(wanted: str, names: Iterable[str], count: int) -> list[str]:
    def likeness(name: str) -> float:
        return fuzz.WRatio(wanted, name, processor=default_process) + fuzz.ratio(fold(wanted), fold(name))

    return sorted(names, key=likeness, reverse=True)[:count]
