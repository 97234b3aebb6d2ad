"""Checks an LLM's fact against the turns that it was given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harkback_server.dates import with_dates
from harkback_server.facts.assertions import asserted_clauses
from harkback_server.facts.meaning import FRAMING, companion_of, is_negated
from harkback_server.facts.wording import in_first_person, name_of
from harkback_server.language.terms import terms
from harkback_server.turns import Turn

_SUPPORTED = 0.75  # the share of a fact's words that the turns must hold
_NAME_OR_NUMBER = re.compile(r"(?<=\s)[A-Z]\w+|\d+")
_UNRESOLVED = re.compile(r"(?i)(?:i|my|we|our|you|your|he|she|they|it)\b")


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
    about_another = companion_of(clause.plain) or re.match(r"(?:s?he|they)(?:s|re|ve)?\b", clause.plain)
    if about_another and claim.startswith("i ") and not companion_of(claim, anywhere=True):
        return None

    wanted -= {*terms(name), "caller", "user"}
    missing, sources = set(wanted), []
    for turn in (source, *cited, *turns):
        stems = set(terms(f"{turn.text} {with_dates(turn.text, turn.said_at, time_zone)}"))
        if missing & stems:
            missing -= stems
            sources.append(turn.number)
    exact = set(terms(" ".join(_NAME_OR_NUMBER.findall(text))))
    if missing & exact or len(missing) > (1 - _SUPPORTED) * len(wanted) or sources[:1] != [source.number]:
        return None
    return Grounds(claim, tuple(sources))
