"""JSON whose numbers keep every digit."""

from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec

_DIGITS_OF_A_DOUBLE = 15  # any decimal this short comes back from a double unchanged


def read_fraction(text: str) -> float | Decimal | str:
    """A float if that loses nothing, or if the text is only a double printed in full."""
    number = float(text)
    if len(text) <= _DIGITS_OF_A_DOUBLE and "e" not in text and "E" not in text:
        return number
    try:
        exact = Decimal(text)
    except InvalidOperation:  # an exponent of twenty digits
        return text
    printed_in_full = abs(number) < 1e12 and exact == Decimal(f"{number:.17g}")
    return number if printed_in_full or exact == Decimal(repr(number)) else exact


_DECODER = msgspec.json.Decoder(float_hook=read_fraction)
_ENCODER = msgspec.json.Encoder(decimal_format="number")
_SORTING_ENCODER = msgspec.json.Encoder(decimal_format="number", order="sorted")


def decode(data: bytes | str | msgspec.Raw) -> Any:
    return _DECODER.decode(data)


def encode(value: object) -> str:
    return _ENCODER.encode(value).decode()


def canonical(value: object) -> bytes:
    """The same bytes whatever the spacing and the order of fields were."""
    return _SORTING_ENCODER.encode(value)
