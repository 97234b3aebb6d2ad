"""CSV and its relatives: one turn a row, under a row of column names."""

import csv
import io
import re
from itertools import islice
from typing import Literal

from harkback_server.transcripts.fields import (
    CALL,
    DATE,
    MOMENT,
    OFFSET,
    ROLE,
    SPEAKER,
    TEXT,
    Message,
    field_name,
)
from harkback_server.transcripts.transcript import TranscriptError

_SEPARATORS = ",;\t|"
_MOST_ROWS_ABOVE_HEADER = 20
_OTHER_COLUMNS = frozenset(SPEAKER + ROLE + MOMENT + OFFSET + DATE + CALL)

# The default of 131,072 characters is less than one turn may hold.
csv.field_size_limit(2**31 - 1)


def read_rows(text: str, *, named_as_table: bool) -> list[Message] | None:
    """None unless a row near the top names a column of words and one more that is known."""
    lines = io.StringIO(text)
    top = [*islice(io.StringIO(text), _MOST_ROWS_ABOVE_HEADER), ""]
    for above, line in enumerate(islice(lines, _MOST_ROWS_ABOVE_HEADER)):
        below = next((other for other in top[above + 1 :] if other.strip()), "")
        for separator in _SEPARATORS:
            header = [field_name(name) for name in next(csv.reader([line], delimiter=separator), [])]
            # Somebody in a dialogue may well say "name, message, time".
            is_table = named_as_table or (":" not in line and separator in below)
            if is_table and set(header) & set(TEXT) and set(header) & _OTHER_COLUMNS:
                return _rows(lines, header, separator, above + 1)
    return None


def _rows(lines: io.StringIO, header: list[str], separator: str, lines_read: int) -> list[Message]:
    # Whisper and most other writers of tab-separated text never quote, so a quote there is speech.
    quoting: Literal[0, 3] = (
        csv.QUOTE_NONE if separator == "\t" and header == ["start", "end", "text"] else csv.QUOTE_MINIMAL
    )
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=separator != "\t", quoting=quoting, strict=True
    )
    rows: list[Message] = []
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                if header[-1] not in TEXT:
                    raise csv.Error(f"{len(cells)} values under {len(header)} columns")
                glue = ", " if separator == "," else separator
                cells = [*cells[: len(header) - 1], glue.join(cells[len(header) - 1 :])]
            row = dict(zip(header, (cell.strip() for cell in cells), strict=False))
            repeats_header = all(field_name(cell[:40]) == name for name, cell in row.items())
            is_rule = all(re.fullmatch(r"(:?-{3,}:?)?", cell) for cell in row.values())
            if not (is_rule or repeats_header):
                if row.keys().isdisjoint(TEXT) and len(cells) == 1:
                    raise csv.Error("a row with one value")
                rows.append(row)
    except csv.Error as error:
        raise TranscriptError(
            f"line {lines_read + reader.line_num}: {error}; put text that holds a separator, a line break"
            " or a quote in double quotes, and double the quotes inside it"
        ) from None
    return rows
