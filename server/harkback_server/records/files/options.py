"""What a person can say about a file that does not say it itself."""

from dataclasses import dataclass
from enum import StrEnum


class DateOrder(StrEnum):
    DMY = "day-first"
    MDY = "month-first"
    YMD = "year-first"


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


@dataclass(frozen=True, slots=True)
class FileOptions:
    encoding: str = "utf-8-sig"
    dates: DateOrder | None = None
    decimal: DecimalMark | None = None
    columns: tuple[str, ...] = ()  # for a CSV file without a header
    text: tuple[str, ...] = ()  # columns to keep as they are written
    field: str = ""  # of a JSON object, the one that holds the records
    key: str = ""  # a field, or a column under its own title or its name in queries
