"""Numbers as banks and spreadsheets write them: $1,036.47, 1.036,47 €, (12.50), 12.50-, 12.50 DR."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from harkback_server.records.files.options import DecimalMark

_CURRENCY = (
    r"[A-Z]{0,2}[$€£¥₹₩₪₽₺₱฿]|USD|EUR|GBP|CAD|AUD|NZD|CHF|JPY|CNY|INR|MXN|BRL|SEK|NOK|DKK|PLN|ZAR|kr\.?|zł"
)
_AMOUNT = re.compile(
    rf"(?P<before>[-+(]?) ?(?P<symbol>{_CURRENCY})? ?(?P<inside>[-+(]?) ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]{0,120}\d)?)(?P<exponent>[eE][-+]\d{1,3})?"
    rf" ?(?P<after>[-+)]?) ?(?P<unit>{_CURRENCY})?(?P<last>\)?) ?(?P<side>(?i:CR|DR))?",
    re.ASCII,
)
_PLAIN_MARKS = str.maketrans("−–’", "--'")
_GROUPED = r"\d*|[1-9]\d{{0,2}}(?:[{0}' ]\d{{2,3}})*[{0}' ]\d{{3}}"
_DIGITS = {
    DecimalMark.POINT: re.compile(rf"({_GROUPED.format(',')})(?:\.(\d+))?"),
    DecimalMark.COMMA: re.compile(rf"({_GROUPED.format('.')})(?:,(\d+))?"),
}


@dataclass(frozen=True, slots=True)
class Amount:
    readings: dict[DecimalMark, int | Decimal]  # for each decimal mark under which it is a number
    currency: str
    side: str  # CR, DR or nothing; DR is already negative
    is_bare: bool  # digits alone, so it may as well be an id


def read_amount(text: str) -> Amount | None:
    match = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS))
    if not match:
        return None
    signs = match["before"] + match["inside"] + match["after"] + match["last"]
    side = (match["side"] or "").upper()
    if signs not in ("", "+", "-", "()") or (signs and side):
        return None
    minus = "-" if signs in ("-", "()") or side == "DR" else ""
    readings: dict[DecimalMark, int | Decimal] = {}
    for mark, pattern in _DIGITS.items():
        if parts := pattern.fullmatch(match["digits"]):
            whole = minus + (re.sub(r"\D", "", parts[1]) or "0")
            fraction = (f".{parts[2]}" if parts[2] else "") + (match["exponent"] or "")
            readings[mark] = Decimal(whole + fraction) if fraction else int(whole)
    currency = match["symbol"] or match["unit"] or ""
    is_bare = text.removeprefix("+").replace(" ", "").isdigit()
    return Amount(readings, currency, side, is_bare) if readings else None
