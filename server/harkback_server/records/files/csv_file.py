"""Finds the table in a CSV file: its delimiter, its header, and the rows that are records."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from harkback_server.errors import InvalidInputError
from harkback_server.records.files.amounts import read_amount
from harkback_server.records.files.csv_columns import TextColumn, convert_columns
from harkback_server.records.files.days import read_day
from harkback_server.records.files.options import FileOptions

Row = tuple[int, list[str]]  # a line number, and cells without the empty ones at the end

_DELIMITERS = ",;\t|"
_OPENING_ROWS = 60
_SUMMARY = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|(?:opening|closing|beginning|ending) balance)\b", re.IGNORECASE
)
_DIGIT = re.compile(r"\d")
_FORCED_TEXT = re.compile(r'="(.*)"|\'(\d+)')  # how exports stop a spreadsheet from dropping zeros


def read_csv(text: str, options: FileOptions, tell: Callable[[str], None]) -> list[dict[str, object]]:
    """`tell` hears of each line that is left out."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    rows = list(_rows(text, max(_DELIMITERS, key=lambda delimiter: _regularity(text, delimiter))))
    if options.columns:
        header = list(options.columns)
    else:
        start = _find_header(rows[:_OPENING_ROWS])
        for line, _ in rows[:start]:
            tell(f"line {line} is left out: it comes before the header")
        header = rows[start][1]
        rows = [row for row in rows[start + 1 :] if row[1] != header]
    for line, cells in rows:
        if len(cells) > len(header):
            raise InvalidInputError(
                f"line {line} has {len(cells)} values for {len(header)} columns. "
                "Quote values that hold the delimiter, and give every column a name"
            )
    rows = list(_without_summaries(rows, len(header), tell))
    names = _column_names(header)
    if unknown := set(options.text) - set(names):
        raise InvalidInputError(f"--text {min(unknown)} names no column. Columns: {', '.join(names)}")
    lines = [line for line, _ in rows]
    columns = [
        TextColumn(name, [cells[place] if place < len(cells) else "" for _, cells in rows], lines)
        for place, name in enumerate(names)
    ]
    columns = [column for column, title in zip(columns, header, strict=True) if title or any(column.cells)]
    names = [column.name for column in columns]
    return [
        dict(zip(names, values, strict=True))
        for values in zip(*convert_columns(columns, options), strict=True)
    ]


def column_name(title: str) -> str:
    """One that a query need not quote: "Amount (EUR)" is amount_eur, and "CheckNumber" check_number."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", title)).replace("#", " no ")
    kept = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in spaced)
    return "_".join(kept.lower().split())


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for given in reader:
            cells = [_cell(cell) for cell in given]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInputError(f"line {line} has a stray or unclosed quotation mark ({error})") from None


def _cell(given: str) -> str:
    text = given.strip()
    forced = _FORCED_TEXT.fullmatch(text)
    return forced[1] or forced[2] or "" if forced else text


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the opening rows this delimiter splits alike, and into how many cells."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        opening = io.StringIO(text[:200_000], newline=None)
        widths.update(map(len, islice(csv.reader(opening, delimiter=delimiter), _OPENING_ROWS)))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def _find_header(rows: Sequence[Row]) -> int:
    """The first of the fullest rows of names, unless a record comes before it."""
    sizes = [0 if any(map(_is_value, cells)) else _filled(cells) for _, cells in rows]
    if any(sizes):
        start = sizes.index(max(sizes))
        if all(_filled(cells) < sizes[start] for _, cells in rows[:start]):
            return start
    raise InvalidInputError(
        "found no header row. Name the columns in order, as in --columns date,amount,payee"
    )


def _without_summaries(rows: Sequence[Row], width: int, tell: Callable[[str], None]) -> Iterator[Row]:
    """A total would be added up twice. Where records have dates, a total or a remark has none."""
    doubtful = {
        line for line, cells in rows if _is_like_a_summary(cells, width) and not any(map(read_day, cells))
    }
    others = [cells for line, cells in rows if line not in doubtful][:_OPENING_ROWS]
    dated = bool(others) and all(any(read_day(cell, compact=True) for cell in cells) for cells in others)
    for line, cells in rows:
        label = next(filter(None, cells)).rstrip(":")
        if line in doubtful and (dated or (line == rows[-1][0] and _SUMMARY.fullmatch(label))):
            tell(f"line {line} is left out: it is a total or a remark")
        else:
            yield line, cells


def _is_like_a_summary(cells: Sequence[str], width: int) -> bool:
    filled = list(filter(None, cells))
    is_remark = (width > 2 and len(filled) == 1) or (not cells[0] and not any(map(_DIGIT.search, filled)))
    return is_remark or bool(_SUMMARY.match(filled[0])) or (not cells[0] and all(map(read_amount, filled)))


def _is_value(cell: str) -> bool:
    amount = read_amount(cell)
    return bool(read_day(cell) or (amount and not amount.is_bare))


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _column_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for place, title in enumerate(header, 1):
        name = column_name(title) or f"column_{place}"
        while name in names:
            name += f"_{place}"
        names[name] = None
    return list(names)
