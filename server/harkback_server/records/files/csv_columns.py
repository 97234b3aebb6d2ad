"""Decides what each column of a CSV file holds, and refuses to guess where two readings differ."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from harkback_server.errors import InvalidInputError
from harkback_server.records.files.amounts import read_amount
from harkback_server.records.files.days import read_day
from harkback_server.records.files.options import DateOrder, DecimalMark, FileOptions

K = TypeVar("K", DateOrder, DecimalMark)

_NOTHING = frozenset(["", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none"])
_NAMES_A_THING = re.compile(
    r"(?:^|_)(?:id|no|nr|num|number|code|ref|reference|zip|phone|iban|account|card|check|cheque|version"
    r"|description|memo|name|payee)$"
)
_NAMES_MONEY = re.compile(
    r"(?:\w+_)?(?:amount|balance)(?:_[a-z]{3})?|debit|credit|withdrawals?|deposits?|price"
)
_NAMES_A_DATE = re.compile(r"dat[eu]|day|fecha|tag$")
_BOOLEANS = {"true": True, "false": False}


@dataclass(frozen=True, slots=True)
class TextColumn:
    name: str
    cells: Sequence[str]
    lines: Sequence[int]

    def fault(self, text: str, problem: str) -> InvalidInputError:
        line = self.lines[self.cells.index(text)]
        return InvalidInputError(f"line {line}, column {self.name}: {text[:60]!r} {problem}")


def convert_columns(columns: Sequence[TextColumn], options: FileOptions) -> list[list[object]]:
    """One file has one order of dates and one decimal mark, so any column can settle them for the rest."""
    days: list[tuple[TextColumn, Mapping[str, Mapping[DateOrder, object]]]] = []
    amounts: list[tuple[TextColumn, Mapping[str, Mapping[DecimalMark, object]]]] = []
    meanings: dict[str, Mapping[str, object]] = {}
    for column in columns:
        texts = [text for text in dict.fromkeys(column.cells) if text.lower() not in _NOTHING]
        is_money = bool(_NAMES_MONEY.fullmatch(column.name))
        if column.name in options.text or not (is_money or texts) or _NAMES_A_THING.search(column.name):
            continue
        if all(text.lower() in _BOOLEANS for text in texts):
            meanings[column.name] = {text: _BOOLEANS[text.lower()] for text in texts}
        elif as_days := _as_days(column, texts):
            days.append((column, as_days))
        elif as_amounts := _as_amounts(column, texts, is_money):
            amounts.append((column, as_amounts))
    # Few banks put a year of two digits first, so that order has to be asked for.
    meanings |= _settle(
        days, [options.dates] if options.dates else [DateOrder.DMY, DateOrder.MDY], "--date-order"
    )
    meanings |= _settle(amounts, [options.decimal] if options.decimal else list(DecimalMark), "--decimal")
    return [
        list(map(meanings[column.name].get, column.cells))
        if column.name in meanings
        else [cell or None for cell in column.cells]
        for column in columns
    ]


def _as_days(column: TextColumn, texts: Sequence[str]) -> dict[str, dict[DateOrder, str]] | None:
    is_named = bool(_NAMES_A_DATE.search(column.name))
    found = {text: readings for text in texts if (readings := read_day(text, compact=is_named)) is not None}
    if 2 * sum(map(bool, found.values())) < len(texts) and not (is_named and found):
        if "date" in column.name.split("_") and all(text[0].isdigit() for text in texts):
            raise column.fault(
                texts[0], f"is not a whole date. To keep it as it is, use --text {column.name}"
            )
        return None
    for text in texts:
        if text.isalpha():  # such as "Pending"
            found[text] = dict.fromkeys(DateOrder, text)
        elif not found.get(text):
            raise column.fault(text, f"is not a date. Correct it, or use --text {column.name}")
    return found


def _as_amounts(
    column: TextColumn, texts: Sequence[str], is_money: bool
) -> dict[str, Mapping[DecimalMark, object]] | None:
    found = {text: amount for text in texts if (amount := read_amount(text))}
    if not is_money and all(amount.is_bare for amount in found.values()):
        are_ids = any(len(text) > 15 or " " in text or (text[0] == "0" and text != "0") for text in found)
        if are_ids or len(found) < len(texts):
            return None
    elif not is_money and 2 * len(found) < len(texts):
        return None
    keep = f"Correct it, or use --text {column.name}"
    currency = next((amount.currency for amount in found.values() if amount.currency), "")
    sides = {amount.side for amount in found.values()}
    for text in texts:
        if text not in found:
            raise column.fault(text, f"is not a number. {keep}")
        if found[text].currency not in ("", currency):
            raise column.fault(text, f"is not in {currency}, as the column's other amounts are. {keep}")
        if found[text].side and sides == {"", "CR"}:
            raise column.fault(text, f"is marked as a credit, but no amount is marked DR. {keep}")
    return {text: amount.readings for text, amount in found.items()}


def _settle(
    columns: Sequence[tuple[TextColumn, Mapping[str, Mapping[K, object]]]], choices: list[K], option: str
) -> dict[str, Mapping[str, object]]:
    cells = [(column, text, readings) for column, found in columns for text, readings in found.items()]
    for column, text, readings in cells:
        if not any(choice in readings for choice in choices):
            raise column.fault(
                text, f"does not fit {option} {' or '.join(choices)}, which applies to the whole file"
            )
        choices = [choice for choice in choices if choice in readings]
    for column, text, readings in cells:
        if any(readings[choice] != readings[choices[0]] for choice in choices):
            meant = " or ".join(f"{readings[choice]} ({option} {choice})" for choice in choices)
            raise column.fault(text, f"could be {meant}; say which")
    return {
        column.name: {text: readings[choices[0]] for text, readings in found.items()}
        for column, found in columns
    }
