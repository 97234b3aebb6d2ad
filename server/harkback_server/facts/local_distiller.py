"""Distils without a model, by picking the caller's own clauses and rewording only who and when."""

import re
from collections.abc import Iterator, Sequence

from harkback_server.dates import event_spans, with_dates
from harkback_server.facts.assertions import asserted_clauses
from harkback_server.facts.changes import CHANGED
from harkback_server.facts.clauses import Clause
from harkback_server.facts.kinds import Kind, kind_of
from harkback_server.facts.statement import Draft
from harkback_server.facts.vocabulary import PAST_VERB, PERSON, WHEN, plain, whole_words
from harkback_server.facts.wording import in_third_person, name_of, stands_alone, with_antecedent
from harkback_server.language.terms import terms
from harkback_server.turns import Turn

FACTS_AN_EPISODE = 3

_KEY_WORTH = 6
_DATED_PLAN = Kind(("plan",), "current", _KEY_WORTH)
_MOST_WORDS = 36
_SENTIMENT = whole_words(
    r"a (?:great|good|nice|lovely|fun) (?:time|day)|an experience|"
    r"glad|grateful|thankful|excited|happy|proud|sorry|sure|curious|interested|appreciate|agree|feel|feeling|"
    r"felt|amazing|awesome|idea|suggestions?|tips|advice|recommendations?|check out|keep in mind|try|"
    r"wondering"
)
_APPOSITION = re.compile(rf"(?i)(?:he|she|that)['’]?s ((?:my|our) (?:\w+ )?{PERSON})\b")
_NAME_OR_NUMBER = re.compile(r" [A-Z]\w|\d")
_VERB = whole_words(rf"(?<!and )(?<!to )(?<!a )(?<!the )(?:is|are|has|{PAST_VERB})")
_NO_SUBJECT = re.compile(
    r"(?i)(?:just |finally )?(?:moved|started|bought|sold|quit|switched|got a new|got (?:married|laid))\b"
)
# "They doubled my dose": who did it does not matter.
_UNNAMED = re.compile(r"(?i)(?:they|s?he)(['’]?ve|['’]?s)? ")
_ADMINISTERED = re.compile(
    rf"^\w+ (?:just |finally )?(?:{PAST_VERB}|taken) (?:me (?:on|off|from|go)|my|the)\b"
)
_REMINDER = re.compile(r"(?i)remind me\b")


def distil_locally(turns: Sequence[Turn], time_zone: str) -> list[Draft]:
    distinct = {draft.claim: (worth, draft) for worth, draft in _drafts(turns, time_zone)}
    best = sorted(distinct.values(), key=lambda scored: -scored[0])[:FACTS_AN_EPISODE]
    return [draft for _, draft in best]


def count_key_facts(turn: Turn) -> int:
    """How many of the episode's places the turn needs for facts that must not be lost."""
    return min(sum(worth >= _KEY_WORTH for worth, _ in _drafts([turn], "UTC")), FACTS_AN_EPISODE)


def _drafts(turns: Sequence[Turn], time_zone: str) -> Iterator[tuple[float, Draft]]:
    for turn, clause in asserted_clauses(turns):
        readings = (_draft(turn, clause, said, time_zone) for said in _readings(clause))
        if scored := next(filter(None, readings), None):
            yield scored


def _draft(turn: Turn, clause: Clause, said: str, time_zone: str) -> tuple[float, Draft] | None:
    whole = plain(said)
    when = WHEN.match(whole)
    claim = f"{whole[when.end() :]} {when.group().strip()}" if when else whole
    kind = kind_of(claim) if stands_alone(claim) else None
    if not kind or (kind.worth < 7 and _SENTIMENT.search(claim)):
        return None
    dated = with_dates(said, turn.said_at, time_zone)
    stems = len(set(terms(claim))) + (dated != said)
    specific = dated != said or bool(_NAME_OR_NUMBER.search(said))
    vague = _is_slight(kind, claim) and not specific and stems < 6
    if stems < kind.fewest_words or (kind.worth < 5 and (vague or _runs_on(said, claim))):
        return None
    if kind.bank == "current" and any(
        start > turn.said_at for start, _ in event_spans(said, turn.said_at, time_zone)
    ):
        kind = _DATED_PLAN
    text = in_third_person(_REMINDER.sub("I asked to be reminded", dated), name_of(turn.speaker))
    changed = bool(CHANGED.search(plain(clause.before)))
    worth = kind.worth + (dated != said) + 0.5 * specific + min(stems, 8) / 20
    return worth, Draft(text, claim, (turn.number,), kind.bank, kind.durable, kind.tags, changed)


def _is_slight(kind: Kind, claim: str) -> bool:
    """Whether it may tell of nothing more than a moment, unless it is dated, named or long."""
    return kind.bank in ("events", "current") and not claim.startswith("remind") and " been " not in claim


def _runs_on(said: str, claim: str) -> bool:
    """Without punctuation, a second verb means that the clause's end was missed."""
    return said.islower() and bool(_VERB.search(" ".join(claim.split()[4:])))


def _readings(clause: Clause) -> Iterator[str]:
    """The whole clause, then ever shorter parts of it that end at a comma."""
    said = with_antecedent(clause.text, clause.before)
    role = _APPOSITION.match(said)
    if (
        role
        and 0 < len(clause.before.split()) <= 2
        and terms(clause.before)
        and kind_of(plain(clause.before)) is None
    ):
        said = f"{clause.before} is {role[1]}"
    if _NO_SUBJECT.match(said):
        said = f"I {said[0].lower()}{said[1:]}"
    elif (unnamed := _UNNAMED.match(said)) and _ADMINISTERED.search(plain(said)):
        said = f"Someone {'has ' if unnamed[1] else ''}{said[unnamed.end() :]}"
    parts = said.split(", ")[:8]
    for count in range(len(parts), 0, -1):
        reading = ", ".join(parts[:count])
        if 2 <= len(reading.split()) <= _MOST_WORDS:
            yield reading
