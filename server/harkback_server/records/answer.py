"""A query's result as compact text within a token budget."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from harkback_server.recall.tokens import count_tokens
from harkback_server.records.query import Cell, Result
from harkback_server.records.sql_text import show_number

_SHORT_CELL = 80  # characters


@dataclass(frozen=True, slots=True)
class Answer:
    result: Result
    text: str
    is_cut: bool


def write_answer(result: Result, budget: int) -> Answer:
    rows, truncated = result.rows, result.truncated
    names = [name for name, _ in result.columns]
    table: list[Sequence[Cell]] = [names, *rows]
    total = f"more than {len(rows)}" if truncated else str(len(rows))
    ending = [f"({note})" for note in result.notes] + ["(no rows)"] * (not rows)

    # A value that has to be cut to this length could not have fitted.
    whole = _lines_within(table, budget - _cost(ending), longest=4 * budget)
    if len(whole) > len(rows) and not truncated:
        return Answer(result, "\n".join(whole + ending), is_cut=False)

    # Long values give way before rows do, and columns only if not even one row fits.
    room = budget - _cost([*ending, _cut_notice(len(rows), total, len(names), len(names) + 1)])
    longest = max(_SHORT_CELL, 2 * room // (len(names) * len(rows) or 1))
    width = len(names)
    lines = _lines_within(table, room, longest)
    while len(lines) <= bool(rows) and width > 1:
        width, longest = width * 3 // 4, _SHORT_CELL
        lines = _lines_within([row[:width] for row in table[: max(room, 0)]], room, longest)
    notice = _cut_notice(max(len(lines) - 1, 0), total, width, len(names))
    text = "\n".join([*lines, *ending, notice]) if room > 0 else "(cut)"
    return Answer(result, text, is_cut=True)


def _cut_notice(shown: int, total: str, width: int, columns: int) -> str:
    narrowed = f", {width} of {columns} columns" if width < columns else ""
    return f"(cut: {shown} of {total} rows{narrowed}; … ends a cut value. Aggregate or select less)"


def _cost(lines: Sequence[str]) -> int:
    return sum(count_tokens(line) for line in lines)


def _lines_within(rows: Sequence[Sequence[Cell]], budget: int, longest: int) -> list[str]:
    lines = []
    for row in rows:
        line = "|".join(_show(cell, longest) for cell in row)
        budget -= _cost([line])
        if budget < 0:
            break
        lines.append(line)
    return lines


def _show(cell: Cell, longest: int) -> str:
    if not isinstance(cell, str):
        return "NULL" if cell is None else show_number(cell)
    text = cell[:longest] + "…" * (len(cell) > longest)
    # Quoted wherever it could pass for another cell, another row, a null or one of our notes.
    if text.isprintable() and "|" not in text and text not in ("", "NULL") and text[0] not in '("':
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return quoted if quoted.isprintable() else json.dumps(text)
