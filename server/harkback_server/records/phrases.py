"""The values of a collection that a question might name, and finding them in a question.

A phrase is a value's words run together, so that "door dash", "DoorDash" and "DOOR_DASH" are one.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from harkback_server.language.terms import STOP_WORDS, UNSPACED
from harkback_server.records import exact_json, plaid
from harkback_server.records.shape import Column, is_code, read_shape
from harkback_server.records.sql_text import show_name, show_text

# A phrase, and the words of the hint that it earns.
Phrases = Mapping[str, str]

_MOST_PHRASES = 20_000  # of one collection
_MOST_WORDS = 6
_LONGEST = 60  # characters
_MOST_QUESTION_WORDS = 120
_PART = "~"  # marks a word that is only part of a value, as in "POS DEBIT STARBUCKS 0441"

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+(?:'[^\W_]+)?")
_DROPPED = re.compile("['’]s\\b|[\u0300-\u036f]")
_BEFORE_A_NAME = frozenset(["at", "from", "on", "to", "with", "pay", "paid"])


def collect_phrases(folder: Path, number: int) -> bytes | None:
    """Runs in a child process. Where columns share a value, the more important one keeps it."""
    try:
        shape = read_shape(folder, number)
    except FileNotFoundError:  # the copy has just been deleted
        return None
    columns = [c for c in shape.by_importance() if not shape.is_plaid or c.name in plaid.MAIN_COLUMNS]
    whole: dict[str, str] = {}
    parts: dict[str, str] = {}
    share = _MOST_PHRASES // max(sum(len(column.values) > 1000 for column in columns), 1)
    for column in columns:
        place = f"{show_name(shape.table)}.{show_name(column.name)}"
        for value in _sayable_values(column, share):
            words = _words(value.casefold())
            if 0 < len(words) <= _MOST_WORDS and not STOP_WORDS.issuperset(words):
                whole.setdefault(_phrase(words), f"{place} has {show_text(value)}")
            if len(words) > 1 and len(parts) < _MOST_PHRASES and not column.path[1:]:
                for word in words:
                    if len(word) > 3 and word.isalpha() and word not in STOP_WORDS:
                        parts.setdefault(_PART + _phrase([word]), f"{place} has text LIKE '%{word}%'")
    phrases = {phrase: hint for phrase, hint in whole.items() if len(phrase) > (2 if phrase.isascii() else 1)}
    return msgspec.msgpack.encode(phrases | parts)


def unpack_phrases(packed: Sequence[bytes]) -> Phrases:
    """Where collections share a value, the first keeps it."""
    phrases: dict[str, str] = {}
    for one in reversed(packed):
        phrases |= msgspec.msgpack.decode(one)
    return phrases


def find_hint(phrases: Phrases, question: str) -> str:
    """One line that names at most two values, the longest first; or nothing."""
    spoken = _words(question[-10 * _MOST_QUESTION_WORDS :])[-_MOST_QUESTION_WORDS:]
    words = [word.casefold() for word in spoken]
    found: dict[str, tuple[bool, int]] = {}
    covered = 0
    for start, word in enumerate(words):
        if start < covered:
            continue
        joined, hint = "", None
        for end in range(start, min(start + _MOST_WORDS, len(words))):
            joined += words[end]
            if (longer := phrases.get(joined.removesuffix("s"))) and joined not in STOP_WORDS:
                hint, covered = longer, end + 1
        if hint:
            found[hint] = (True, sum(map(len, words[start:covered])))
        elif _may_be_a_name(spoken, start) and (hint := phrases.get(_PART + _phrase([word]))):
            found[hint] = (False, len(word))
    best = sorted(found, key=found.__getitem__, reverse=True)
    return f"Open to SQL queries: {'; '.join(best[:2])}." if best else ""


def _may_be_a_name(spoken: Sequence[str], place: int) -> bool:
    return place > 0 and (spoken[place - 1] in _BEFORE_A_NAME or not spoken[place].islower())


def _sayable_values(column: Column, count: int) -> Iterator[str]:
    for text in column.common(count):
        for value in _texts_in(exact_json.decode(text)) if column.type == "JSON" else [text]:
            if len(value) <= _LONGEST and not is_code(value):
                yield value


def _texts_in(items: object) -> Iterator[str]:
    """An array's own texts, and the names of its objects."""
    for item in items if isinstance(items, list) else ():
        text = item.get("name") if isinstance(item, dict) else item
        if isinstance(text, str):
            yield text


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFC", _DROPPED.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(plain.replace("’", "'").replace("&", " and "))


def _phrase(words: Sequence[str]) -> str:
    return "".join(words).removesuffix("s")
