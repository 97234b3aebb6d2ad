"""What is known of a word out of context: how common it is, and whether it is somebody's name."""

import math
import re
from functools import cache, lru_cache
from importlib.resources import files

from nicknames import NickNamer
from spellchecker import SpellChecker

from harkback_graph.entities import Gender

# Levels of `commonness`, which is log10 of a word's count in film subtitles.
RARE = 2.0  # below: "metformin", and most names
UNCOMMON = 3.4  # below: "hummus", "paisley"
EVERYDAY = 4.7  # above: "house", "walked"

_BRITISH_SPELLINGS = [
    (re.compile(pattern), american)
    for pattern, american in [
        (r"(?<=\w{2})our", "or"),
        (r"(?<=\w{2}[iy])s(?=e|ing|ation)", "z"),
        (r"(?<=[tb])re(?=s?$)", "er"),
        (r"ll(?=ed|ing|er|or)", "l"),
        (r"ence(?=s?$)", "ense"),
        (r"[ao]e(?=\w{2})", "e"),
    ]
]


@cache
def read_list(name: str) -> dict[str, tuple[str, ...]]:
    """The sections of a file in `lists/`: a [heading], then entries parted by commas or new lines."""
    text = (files("harkback_graph.text") / "lists" / f"{name}.txt").read_text(encoding="utf-8")
    _, *parts = re.split(r"^\[(.+)\]$", re.sub(r"(?m)^#.*", "", text), flags=re.MULTILINE)
    return {
        heading: tuple(entry.strip() for entry in re.split(r"[,\n]", body) if entry.strip())
        for heading, body in zip(parts[::2], parts[1::2], strict=True)
    }


def word_class(name: str) -> frozenset[str]:
    return frozenset(read_list("grammar")[name])


DETERMINERS = word_class("determiners")
PREPOSITIONS = word_class("prepositions")
CALENDAR = word_class("calendar")
NUMBERS = {word: int(value) for word, value in map(str.split, word_class("numbers"))}
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | word_class("function") | word_class("spoken") | NUMBERS.keys()
LIGHT_NOUNS = word_class("light nouns") | CALENDAR

GIVEN_NAMES = {
    name: Gender[gender.upper()] for gender, names in read_list("given_names").items() for name in names
}


@cache
def _counts() -> dict[str, int]:
    # The rarest two thirds of the dictionary tell nothing that absence does not.
    return {word: count for word, count in SpellChecker().word_frequency.items() if count >= 10**RARE}


@lru_cache(maxsize=1 << 16)
def commonness(key: str) -> float:
    if key in FUNCTION_WORDS or key in CALENDAR:
        return 6.0
    counts = _counts()
    count = counts.get(key) or max(
        counts.get(pattern.sub(american, key), 1) for pattern, american in _BRITISH_SPELLINGS
    )
    return math.log10(count)


def is_distinctive(key: str) -> bool:
    """Whether two uses of this phrase are likely to mean one thing, whatever their capitals."""
    return " " in key or commonness(key) < UNCOMMON


@cache
def _nicknames() -> NickNamer:
    return NickNamer()


@lru_cache(maxsize=1 << 12)
def other_forms(name: str) -> frozenset[str]:
    """Bob for Robert, and Robert for Bob."""
    return frozenset(_nicknames().nicknames_of(name) | _nicknames().canonicals_of(name))


def is_given_name(key: str) -> bool:
    return key in GIVEN_NAMES or (commonness(key) < UNCOMMON - 0.3 and bool(other_forms(key)))
