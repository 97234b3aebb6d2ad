"""SUM and TOTAL that add decimals as they were written, and comparison for DECIMAL columns."""

import math
import re
from collections.abc import Sequence
from decimal import Context, Decimal
from functools import partial
from typing import Any

import apsw

_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,4})?", re.ASCII)
_EXACT = Context(prec=5000, traps=[])
_DIGITS_OF_A_DOUBLE = 15
_QUICK_BELOW = 1e10  # 15 digits then leave five decimals


def add_decimal_collation(database: apsw.Connection) -> None:
    def order(text: str) -> tuple[bool, Decimal, str]:
        return (False, Decimal(text), "") if _NUMBER.fullmatch(text) else (True, Decimal(), text)

    def compare(left: str, right: str) -> int:
        first, second = order(left), order(right)
        return (first > second) - (first < second)

    database.create_collation("decimal", compare)


class ExactSums:
    """The sums of one query.

    A total that SQLite cannot hold goes on through the query as a double close to it, so that HAVING and
    ORDER BY still work. `restore` gives its digits back in the result.
    """

    def __init__(self, database: apsw.Connection) -> None:
        self.skipped: str | None = None  # some text that was added up and is not a number
        self._totals: dict[float, Decimal] = {}
        self._stand_ins: dict[Decimal, float] = {}
        self._last_near: dict[float, float] = {}
        for name, result in (("sum", _Sum.as_sum), ("total", _Sum.as_total)):
            database.create_window_function(name, partial(self._start, result), 1)

    def restore(self, cell: Any) -> Any:
        return self._totals.get(cell, cell) if type(cell) is float else cell

    def stand_in(self, total: Decimal) -> float:
        if total not in self._stand_ins:
            nearest = float(total)
            chosen = self._last_near.get(nearest, nearest)
            while chosen in self._totals and math.isfinite(chosen):
                chosen = math.nextafter(chosen, math.inf)
            self._last_near[nearest] = self._stand_ins[total] = chosen
            self._totals[chosen] = total
        return self._stand_ins[total]

    def _start(self, result: Any) -> tuple[Any, ...]:
        # A row costs only a call to `list.append`, which never enters Python code.
        return _Sum(self), list.append, result, result, _Sum.take_out


class _Sum(list[Any]):
    """The values not yet added in. A window function reads the total again after each row."""

    def __init__(self, sums: ExactSums) -> None:
        self._sums = sums
        self._total = Decimal()
        self._count = 0
        self._whole = True
        self._from_text = False

    def take_out(self, value: Any) -> None:
        if value is not None:
            self._count -= 1
            self._total = _EXACT.subtract(self._total, self._add_up([value]))

    def as_sum(self) -> int | float | None:
        values = list(filter(None, self))
        self._count += len(self) - (self.count(None) if len(values) < len(self) else 0)
        total = self._total = _EXACT.add(self._total, self._add_up(values))
        self.clear()
        if not self._count:
            return None
        if self._whole and abs(total) < 2**63:
            return int(total)
        nearest = float(total)
        # Digits far past the point of a sum of doubles come from their arithmetic, not from the data.
        is_exact = self._from_text or not _EXACT.remainder(total, Decimal("0.0001"))
        if total.is_finite() and is_exact and Decimal(repr(nearest)) != total:
            return self._sums.stand_in(total)
        return nearest

    def as_total(self) -> float:
        self._whole = False
        return self.as_sum() or 0.0

    def _add_up(self, values: Sequence[Any]) -> Decimal:
        try:
            size = sum(map(abs, values))
        except TypeError:
            size = math.inf
        if isinstance(size, int):
            return Decimal(sum(values))
        if size < _QUICK_BELOW:
            # Each double is within 2^-53 of its decimal, so together they cannot move the 15th digit.
            self._whole = False
            decimals = _DIGITS_OF_A_DOUBLE - 1 - math.floor(math.log10(size or 1))
            return Decimal(f"{math.fsum(values):.{decimals}f}")
        total = Decimal()
        for value in values:
            total = _EXACT.add(total, self._read(self._sums.restore(value)))
        return total

    def _read(self, value: object) -> Decimal:
        if isinstance(value, int | float | Decimal):
            self._whole &= isinstance(value, int)
            return Decimal(str(value))
        text = str(value).strip()
        self._from_text = True
        self._whole &= text.lstrip("+-").isdigit()
        number = _NUMBER.match(text)  # as in SQLite, text counts as the number that it starts with
        if not number or number.end() < len(text):
            self._sums.skipped = text
        return Decimal(number[0] if number else 0)
