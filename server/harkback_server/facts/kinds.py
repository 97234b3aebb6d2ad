"""The kinds of claim that are worth keeping, and the bank of each."""

import re
from dataclasses import dataclass

from harkback_server.facts.amounts import stated_amount, stated_dose
from harkback_server.facts.attributes import stated_attributes
from harkback_server.facts.changes import ended_thing, thing_left
from harkback_server.facts.lasting import find_concerns
from harkback_server.facts.meaning import PASSING, companion_of
from harkback_server.facts.vocabulary import (
    ADVERB,
    COMPANION,
    NEGATION,
    NUMBER,
    PAST_VERB,
    PERSON,
    SELF,
    WEEKDAY,
    one_of,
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
_I_DID = rf"(?:i|we|ive|weve)(?: (?:have|had|{ADVERB}))* "
_I_AM = rf"(?:im|were|i am|we are|(?:ive|weve|i have|we have)(?: {ADVERB})? been)(?: {ADVERB})* "
_MINE = r"(?:my|our) (?:\w+ ){1,4}?"
_MY_PERSON = rf"(?:my|our) (?:\w+ )?{PERSON}s? (?:\w+ )??"
_LIFE_EVENT = (
    r"(?:got|was|were) (?:married|engaged|divorced)|married \w+|gave birth|had (?:a|our|my) (?:\w+ )?baby|"
    r"graduated|passed away|died|was born|adopted an?|bought (?:a|our|my) (?:\w+ )?(?:house|home|flat|condo)|"
    r"became a (?:\w+ )?(?:citizen|father|mother|dad|mum|mom|parent)|had a (?:stroke|heart attack)"
)
# These tell of a moment within a story, and mean little without it.
_IN_PASSING = one_of(
    "was were had_to sat stood said told heard forgot knew meant felt found_out found_that realized realised "
    "noticed wanted needed tried looked did used_to mentioned got_to got_some"
)
_DISLIKE = re.compile(rf"{_I}(?:dont (?:\w+ )?(?:like|enjoy)|cant (?:stand|bear))\b")
_NEGATED = whole_words(NEGATION)
_OWN = re.compile(r"(?!i will)(?:i|im|ive|we|weve|were|my|our)\b")
_FOR_GOOD = whole_words(
    "never|diagnosed|became|been|since|quit|gave up|given up|stopped|died|passed|lost|buried|killed"
)
_DEPENDANT = re.compile(r"(?:my|our) (?:\w+ )?(?:sons?|daughters?|child|baby|kids?|wife|husband|partner)\b")
_ABSTAINING = frozenset(("alcohol", "gambling", "vegetarian", "diet"))
_AILMENT = (
    r"\w+(?:itis|osis|emia|algia)|\w+ (?:disease|syndrome|disorder)|"
    r"(?:high|low) (?:blood pressure|cholesterol)|migraines|cancer|depression|anxiety|adhd|autism|eczema|"
    r"gout|insomnia|hypertension|parkinsons|dementia"
)

_NAME = r"my (?:full |first |last )?(?:name is|names)|call me \w+$|(?:im|i am) called"
_BACKGROUND = (
    r"i was born|my (?:birthday|date of birth) is|my blood (?:type|group) is|i grew up|"
    r"(?:im|i am) (?:originally from|[abo]+ (?:positive|negative))"
)
_HEALTH = (
    rf"{SELF}(?:was )?(?:diagnosed|suffer from|put on|prescribed)|"
    rf"{SELF}(?:take|taking|on) (?:\w+ ){{1,3}}for my|(?:{_I}have|ive(?: got)?) (?:\w+ )??(?:{_AILMENT})"
)
_LIKING = (
    rf"{_I}(?:love|like|enjoy|adore|prefer|hate|dislike)|"
    rf"{_I_AM}(?:(?:a )?(?:big |huge )?fan of|into|keen on|fond of)|"
    r"my (?:\w+ )?favou?rite (?:\w+ ){0,3}(?:is|are)|(?:\w+ ){1,3}(?:is|are) my favou?rite"
)
_RELATIONSHIP = (
    rf"(?:{_I}(?:have|own|got)|(?:ive|weve)(?: got)?) (?:a|an|{NUMBER}) (?:\w+ ){{0,2}}{COMPANION}|"
    rf"(?:\w+ )?\w+ is my (?:\w+ )?{PERSON}|{_MY_PERSON}(?:name is|is called|is named|is an?|lives|works)"
)
_STATUS = (
    rf"(?:im|i am) (?:\d\d$|{NUMBER} (?:\w+ )?years old|(?:married|single|divorced|engaged|unemployed)$)"
)
_PLAN = (
    rf"{_I_AM}(?:planning|going to|gonna|about to|due to)|{_I_DID}(?:decided to|promised|booked|scheduled)|"
    rf"(?:{_I}have|ive(?: got)?) an? (?:\w+ ){{0,2}}(?:appointment|interview|exam|meeting|flight)|"
    rf"{_MINE}(?:is|are) (?:coming|due|tomorrow|next)|remind me"
)
_HABIT = (
    rf"{_I}(?!{PAST_VERB} |go (?:a|every|on) )\w+ (?:\w+ )*?(?:every|each|daily|weekly|a (?:day|week|month)|"
    rf"on {WEEKDAY}(?<=s))|i (?:always|usually|normally|often) (?!{PAST_VERB} )|i (?:take|have|drink) my"
)
_PURSUIT = (
    rf"(?:im|i am) an? (?!bit|little|lot)\w+|(?:ive|weve) got(?= an? )|"
    rf"{_I}(?:have(?= an? | {NUMBER} )|own|run|teach|study|play|volunteer|work|use|manage|coach|smoke)"
)
_EVENT = rf"(?:{_I_DID}|{_MY_PERSON}(?:and i |has |have |just )?)(?!{_IN_PASSING} ){PAST_VERB}"
_OF_ANOTHER = rf"{_MY_PERSON}(?:is(?! \w+ing| just)|has|loves|likes|hates|plays|goes|takes)"
_MILESTONE = re.compile(rf"(?:{_I_DID}|{_MY_PERSON}(?:and i |has |just )?)(?:{_LIFE_EVENT})\b")

_TASTE = Kind(("taste",), "preferences", 6, fewest_words=2)
_PARTING = Kind(("change",), "events", 7)
_AMOUNT = Kind(("amount",), "identity", 6, fewest_words=2)
# The first that matches the start of the claim decides.
_KINDS = [
    (re.compile(rf"(?:{pattern})\b"), kind)
    for pattern, kind in (
        (_NAME, Kind(("name", "background"), "identity", 9, durable=True)),
        (_BACKGROUND, Kind(("background",), "identity", 8, durable=True)),
        (_HEALTH, Kind(("health",), "identity", 7)),
        (_LIKING, _TASTE),
        (_RELATIONSHIP, Kind(("relationship",), "identity", 6)),
        (_STATUS, Kind(("background",), "identity", 6)),
        (_PLAN, Kind(("plan",), "current", 4, fewest_words=3)),
        (rf"ill|{_I}(?:will|need to|have to)", Kind(("plan",), "current", 3, fewest_words=5)),
        (_HABIT, Kind(("habit",), "preferences", 5, fewest_words=3)),
        (rf"{_I_AM}\w+ing", Kind(("ongoing",), "current", 3, fewest_words=4)),
        (_PURSUIT, Kind((), "identity", 4, fewest_words=2)),
        (_EVENT, Kind((), "events", 4, fewest_words=3)),
        (_OF_ANOTHER, Kind(("relationship",), "identity", 3, fewest_words=3)),
    )
]


def kind_of(claim: str) -> Kind | None:
    """A negation is kept only as a limit, a dislike or an ending, and keeps its "not"."""
    lasting = (_OWN.match(claim) or " me " in claim) and (not PASSING.match(claim) or _FOR_GOOD.search(claim))
    concerns = find_concerns(claim) if lasting else []
    if _MILESTONE.match(claim):
        return Kind(("life event", *concerns, *stated_attributes(claim)), "events", 8, durable=True)
    if ended_thing(claim) and _ABSTAINING.isdisjoint(concerns):
        return Kind(("change",), "identity", 7)
    if concerns and companion_of(claim) and not _DEPENDANT.match(claim):
        return Kind(("relationship", *concerns), "identity", 6)
    if concerns and not stated_dose(claim):
        return Kind(tuple(concerns), "identity", 9, durable=True)
    if _DISLIKE.match(claim):
        return _TASTE
    left = thing_left(claim)
    if _NEGATED.search(claim):
        return _PARTING if left and (" together" in claim or "no longer" in claim) else None
    if attributes := stated_attributes(claim):
        favourite = next(iter(attributes)).startswith("favourite")
        return Kind(tuple(attributes), "preferences" if favourite else "identity", 8)
    if stated_dose(claim):
        return Kind(("health", *concerns), "identity", 8)
    found = next((kind for pattern, kind in _KINDS if pattern.match(claim)), None)
    if found and found.tags:
        return found
    return _AMOUNT if stated_amount(claim) else _PARTING if left else found
