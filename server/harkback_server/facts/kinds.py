"""The kinds of claim that are worth keeping, and the bank of each."""

import re
from dataclasses import dataclass

from harkback_server.facts.attributes import stated_attributes
from harkback_server.facts.changes import ended_thing
from harkback_server.facts.concerns import find_concerns
from harkback_server.facts.meaning import DOSE
from harkback_server.facts.vocabulary import (
    ADVERB,
    COMPANION,
    NEGATION,
    NUMBER,
    PAST_VERB,
    PERSON,
    SELF,
    WEEKDAY,
    whole_words,
)


@dataclass(frozen=True, slots=True)
class Kind:
    tags: tuple[str, ...]
    bank: str
    worth: int  # decides which three of an episode are kept
    durable: bool = False
    fewest_words: int = 1  # stems; a vaguer kind of claim needs more to be of use


_I = rf"(?:i|we)(?: {ADVERB})* "
_MINE = r"(?:my|our) (?:\w+ ){1,4}?"
_LIFE_EVENT = (
    r"(?:got|was|were|been) (?:married|engaged|divorced)|married \w+|gave birth|had (?:a|our|my) (?:\w+ )?baby|"
    r"graduated|passed away|died|was born|adopted an?|bought (?:a|our|my) (?:\w+ )?(?:house|home|flat|condo)|"
    r"became a (?:\w+ )?(?:citizen|father|mother|dad|mum|mom|parent)|had a (?:stroke|heart attack)"
)


def _when(pattern: str, kind: Kind) -> tuple[re.Pattern[str], Kind]:
    return re.compile(rf"(?:{pattern})\b"), kind


_DISLIKE = re.compile(rf"{_I}(?:dont (?:\w+ )?(?:like|enjoy)|cant (?:stand|bear))\b")
_NEGATED = whole_words(NEGATION)
_OWN = re.compile(r"(?:i|im|ive|we|weve|were|my|our)\b")

# The first that matches the start of the clause decides.
_KINDS = (
    _when(
        r"my (?:full |first |last )?(?:name is|names)|call me \w+$|i (?:am|was) (?:called|born)|my (?:birthday|date of birth) is|"
        r"my blood (?:type|group) is|(?:im|i am) (?:originally from|[abo]+ (?:positive|negative))|i grew up",
        Kind(("background",), "identity", 8, durable=True),
    ),
    _when(rf"(?:{SELF}|{_MINE})(?:\w+ ){{0,3}}?(?:{_LIFE_EVENT})", Kind(("life event",), "events", 8, durable=True)),
    _when(
        rf"{SELF}(?:was )?(?:diagnosed|suffer from|put on|prescribed)|{SELF}(?:take|taking|on) (?:\w+ ){{1,3}}for my",
        Kind(("health",), "identity", 7, fewest_words=2),
    ),
    _when(
        rf"{SELF}(?:love|like|enjoy|adore|prefer|hate|dislike|(?:a )?(?:big |huge )?fan of|into|keen on|fond of)|"
        r"my (?:\w+ )?favou?rite (?:\w+ ){0,3}(?:is|are)|(?:\w+ ){1,3}(?:is|are) my favou?rite",
        Kind(("taste",), "preferences", 6, fewest_words=2),
    ),
    _when(
        rf"{SELF}(?:got )?(?:have |own )?(?:a|an|{NUMBER}) (?:\w+ ){{0,3}}{COMPANION}|"
        rf"(?:my|our) (?:\w+ )?{PERSON}s? (?:\w+ )?(?:name is|is called|is named|is an?|lives|works)|\w+ is my (?:\w+ )?{PERSON}",
        Kind(("relationship",), "identity", 6),
    ),
    _when(
        rf"{SELF}(?:planning|going to|gonna|about to|due to|decided to|promised|booked|scheduled|will|need to|have to)|"
        rf"ill|{SELF}(?:got )?an? (?:\w+ ){{0,2}}(?:appointment|interview|exam|meeting|flight)|remind me|"
        rf"{_MINE}(?:is|are) (?:coming|due|tomorrow|next)",
        Kind(("plan",), "current", 4, fewest_words=4),
    ),
    _when(
        rf"{_I}(?!{PAST_VERB} )\w+ (?:\w+ )*?(?:every|each|daily|weekly|a (?:day|week|month)|on {WEEKDAY}(?<=s))|"
        rf"i (?:always|usually|normally|often) (?!{PAST_VERB} )",
        Kind(("habit",), "preferences", 5, fewest_words=3),
    ),
    _when(rf"(?:im|ive|we|weve|were|i)(?: (?:am|are|have|been|{ADVERB}))* \w+ing", Kind(("ongoing",), "current", 3, fewest_words=4)),
    _when(rf"{SELF}{PAST_VERB}|{_MINE}(?:has |have |just )?{PAST_VERB}", Kind((), "events", 4, fewest_words=3)),
    _when(
        rf"(?:im|i am) (?:an? |{NUMBER})|{_I}(?:have|own|run|teach|study|play|volunteer|work|use|manage|coach|keep)",
        Kind((), "identity", 4, fewest_words=2),
    ),
    _when(rf"(?:my|our|the) (?:\w+ ){{1,4}}?(?:is|are) (?:now )?(?:at |on |a )?(?:{NUMBER}|{WEEKDAY})", Kind((), "identity", 4, fewest_words=2)),
    _when(rf"(?:my|our) (?:\w+ )?{PERSON}s? (?:\w+ )?(?:is|has|\w+s)", Kind(("relationship",), "identity", 2, fewest_words=4)),
)


def kind_of(claim: str) -> Kind | None:
    """A negation is kept only as a limit, a dislike or an ending, and keeps its "not"."""
    own = _OWN.match(claim)
    if ended_thing(claim):
        return Kind(("change",), "identity", 7)
    if (own or " me " in claim) and (concerns := find_concerns(claim)):
        return Kind(tuple(concerns), "identity", 9, durable=True)
    if _DISLIKE.match(claim):
        return Kind(("taste",), "preferences", 6, fewest_words=2)
    if _NEGATED.search(claim):
        return None
    if attributes := stated_attributes(claim):
        favourite = next(iter(attributes)).startswith("favourite")
        return Kind(tuple(attributes), "preferences" if favourite else "identity", 8)
    if DOSE.search(claim) and re.search(r"\b(?:take|taking|on|dose|mg|\d+mg|\w+grams?)\b", claim):
        return Kind(("health",), "identity", 8, fewest_words=3)
    return next((kind for pattern, kind in _KINDS if pattern.match(claim)), None)
