"""Splits text into words, the same way for parsing, linking and looking up."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"  # \w leaves out combining marks
_WORD = re.compile(rf"{_LETTER}+(?:['’&]{_LETTER}+)*")
_CLITIC = re.compile(r"['’](s|m|re|ve|ll|d)$", re.IGNORECASE)
_ACCENT = re.compile(r"[\u0300-\u036f'’]")
_SPACES = " \t\r\u00a0\u2009\u200b\u202f\u3000"  # but not a new line, which parts phrases
_SENTENCE_END = re.compile(r"[.!?:\n\"“*•]")

# Recognisers drop apostrophes. Forms that are also words ("well", "ill", "were") are left alone.
_CONTRACTIONS = {
    stem + clitic: (stem, clitic)
    for stems, clitic in [
        ("he she it that there who what where here", "s"),
        ("i", "m"),
        ("i we you they", "ve"),
        ("you they", "re"),
        ("you they it that", "ll"),
        ("i he you they", "d"),
    ]
    for stem in stems.split()
}


@dataclass(slots=True)
class Word:
    start: int
    end: int  # before the clitic
    text: str
    key: str
    clitic: str  # the "s" of "Tam's", the "m" of "I'm"
    gap: str  # the punctuation before it, without spaces
    # From the model, where it ran.
    tag: str = ""  # Penn Treebank
    dependency: str = ""
    head: int = -1

    @property
    def opens_sentence(self) -> bool:
        return bool(self.gap and _SENTENCE_END.search(self.gap))

    @property
    def capitalised(self) -> bool:
        return self.text[0].isupper()


def split_words(text: str) -> list[Word]:
    words = []
    previous = 0
    for match in _WORD.finditer(text):
        start, end = match.span()
        written, key, clitic = _read(match[0])
        gap = text[previous:start].strip(_SPACES) if previous else "."
        if gap == "-" and start - previous > 1:
            gap = "–"  # a dash parts words; a hyphen joins them
        words.append(Word(start, start + len(written), written, key, clitic, gap))
        previous = end
    return words


def _read(written: str) -> tuple[str, str, str]:
    if written.isascii() and written.isalnum():
        key = written.lower()
        key, clitic = _CONTRACTIONS.get(key, (key, ""))
        return written, key, clitic
    if ending := _CLITIC.search(written):
        stem = written[: ending.start()]
        return stem, _fold(stem), ending[1].lower()
    return written, _fold(written), ""


def _fold(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold())) or word


def key_of(text: str) -> str:
    """The text without case, accents or punctuation."""
    if text.isascii() and text.replace(" ", "").isalnum():  # most of a large catalogue
        words = text.lower().split()
        if _CONTRACTIONS.keys().isdisjoint(words):
            return " ".join(words)
    return " ".join(_read(word)[1] for word in _WORD.findall(text))


def joined(words: list[Word], index: int) -> bool:
    """Whether this word can continue the phrase of the word before it."""
    return 0 < index < len(words) and words[index].gap in ("", "-") and not words[index - 1].clitic


def key_at(words: list[Word], index: int) -> str:
    return words[index].key if 0 <= index < len(words) else ""


def keys_of(words: list[Word], first: int, stop: int) -> str:
    return " ".join([word.key for word in words[first:stop]])


def is_cased(text: str, words: list[Word]) -> bool:
    """Whether capitals mean something here. A recogniser may give none, all, or only the first and "I"."""
    if text.isupper():
        return False
    if any(word.capitalised and word.key != "i" for word in words[1:]):
        return True
    return bool(words) and words[0].capitalised and any(mark in text for mark in ".,!?")


@lru_cache(maxsize=1 << 15)
def singular(key: str) -> str:
    if len(key) < 4 or not key.endswith("s") or key.endswith(("ss", "us", "is")):
        return key
    if key.endswith("ies") and len(key) > 5:
        return key[:-3] + "y"
    return key[:-2] if key.endswith(("ches", "shes", "xes", "sses", "oes")) and len(key) > 5 else key[:-1]
