"""Checks an LLM's fact against the turns that it was given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harkback_server.dates import with_dates
from harkback_server.facts.assertions import asserted_clauses
from harkback_server.facts.meaning import FRAMING, companion_of, is_negated
from harkback_server.facts.vocabulary import NUMBER, PAST_VERB, whole_words
from harkback_server.facts.wording import in_first_person, name_of
from harkback_server.language.lexicon import load_lexicon
from harkback_server.language.terms import term_ids, terms
from harkback_server.turns import Turn

# A fact may have a few everyday words that the turns lack, and no other.
_MOST_UNSUPPORTED = 0.25
_EVERYDAY = 0.5  # in the lexicon's rarity

_NAME_OR_NUMBER = re.compile(rf"(?<=\s)[A-Z]\w+|\b{NUMBER}\b")
_UNRESOLVED = re.compile(r"(?i)(?:i|my|we|our|you|your|he|she|they|it)\b")
_FIRST_PERSON = whole_words("i|im|ive|me|my|we|weve|us|our")
_HAS_A_SUBJECT = re.compile(
    rf"(?:hes|shes|theyre|theyve|(?:\w+ ){{1,3}}(?:is|has|lives|works|takes|likes|loves|cant|{PAST_VERB}))\b"
)


@dataclass(frozen=True, slots=True)
class Grounds:
    claim: str
    sources: tuple[int, ...]


def ground(text: str, cited: Sequence[Turn], turns: Sequence[Turn], time_zone: str) -> Grounds | None:
    """None unless a person asserted it, of the same person and with the same "not", in much the same words.

    The sources are the turns that its words came from, whichever the model cited.
    """
    wanted = set(terms(text)) - FRAMING
    clauses = [
        (len(wanted.intersection(terms(clause.text))), turn, clause)
        for turn, clause in asserted_clauses(turns)
    ]
    if not clauses or _UNRESOLVED.match(text) or text.endswith("?"):
        return None
    shared, source, clause = max(clauses, key=lambda each: (each[0], each[1] in cited))
    name = name_of(source.speaker)
    claim = in_first_person(text, name)
    if not shared or is_negated(claim) != is_negated(clause.plain):
        return None
    if claim.startswith("i ") and _is_about_another(clause.plain) and not companion_of(claim, anywhere=True):
        return None

    wanted -= {*terms(name), "caller", "user"}
    missing, sources = set(wanted), [source.number]
    for turn in (source, *_may_support(source, turns)):
        stems = set(terms(f"{turn.text} {with_dates(turn.text, turn.said_at, time_zone)}"))
        if missing & stems:
            missing -= stems
            sources.append(turn.number)
    exact = set(terms(" ".join(_NAME_OR_NUMBER.findall(text))))
    rarities = load_lexicon().look_up(term_ids(missing))[0]
    if missing & exact or len(missing) > _MOST_UNSUPPORTED * len(wanted) or (rarities > _EVERYDAY).any():
        return None
    return Grounds(claim, tuple(dict.fromkeys(sources)))


def _is_about_another(clause: str) -> bool:
    return bool(companion_of(clause) or (_HAS_A_SUBJECT.match(clause) and not _FIRST_PERSON.search(clause)))


def _may_support(source: Turn, turns: Sequence[Turn]) -> list[Turn]:
    """People's turns, nearest first. Of the agent's, only a question that the source answers."""
    at = turns.index(source)
    return [
        turn
        for place, turn in sorted(enumerate(turns), key=lambda each: abs(each[0] - at))
        if not turn.by_agent or (place == at - 1 and turn.text.rstrip().endswith("?"))
    ]
