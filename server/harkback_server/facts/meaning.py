"""Reads a statement's meaning, and decides when a later one replaces an earlier one."""

import hashlib
import re

from harkback_server.dates import event_spans
from harkback_server.facts.amounts import stated_amount, stated_dose
from harkback_server.facts.attributes import SOLE, attributes_called, stated_attributes
from harkback_server.facts.changes import ADDED, CHANGED, ended_thing, thing_left
from harkback_server.facts.lasting import concern_subjects
from harkback_server.facts.statement import Draft, Meaning, Statement
from harkback_server.facts.vocabulary import (
    ADVERB,
    COMPANION,
    NEGATION,
    PAST_VERB,
    STREET,
    plain,
    whole_words,
)
from harkback_server.language.terms import terms
from harkback_server.turns import DAY, Turn

# Words that differ between wordings of one fact.
FRAMING = frozenset(
    terms(
        "love like enjoy adore prefer favourite favorite fan big huge keen fond go get thing called named "
        "name always usually actually definitely absolutely totally still currently lot know mean way "
        "remember said told new have take drink eat play hate dislike stand detest"
    )
)
_PLACE_FRAMING = frozenset(
    terms(
        "flat house apartment home place city town centre center area near doctor dr mr mrs old little used"
    )
)
_AMOUNT_FRAMING = frozenset(
    terms(
        "mg mcg ml milligrams micrograms units dose dosage tablet pill capsule puff day daily night morning "
        "evening week month year time hour doubled halved raised lowered increased reduced upped bumped "
        "changed moved put doctor dr gp dollars pounds euros rupees instead started prescribed cut dropped"
    )
)
_ALLERGY = "allerg"  # a stem
A_DOSE = "(dose)"  # marks what is measured as a medicine
_A_VALUE = "(value)"  # marks an ending that is one only for a home, a car, a medicine or the like
_MOST_OTHER_WORDS = 3
_DISLIKE = whole_words(rf"{NEGATION}|hates?|dislikes?|detest|no longer")
_ABOUT = re.compile(rf"(?:my|our) (?:\w+ )?({COMPANION})\b")
PASSING = re.compile(rf"(?:\w+ ){{0,4}}?(?:i|we|ive|weve)(?: {ADVERB})* {PAST_VERB}\b")


def make_statement(draft: Draft, turn: Turn, time_zone: str) -> Statement:
    """`turn` is the draft's first source."""
    spans = event_spans(draft.text, turn.said_at, time_zone)
    meaning = _read(draft, turn, spans[0][0] if spans else turn.said_at)
    # "We moved to Cork in 2010" is older news than "I live in Leeds", said in 2015.
    dated = spans and meaning.changed and " since " not in draft.claim
    true_at = min(spans[0][1], turn.said_at) if dated else turn.said_at
    identity = digest(turn.call_id, turn.id, draft.text)
    return Statement(
        identity,
        draft.text,
        draft.sources,
        turn.said_at,
        true_at,
        draft.bank,
        draft.durable,
        draft.tags,
        meaning,
    )


def is_negated(claim: str) -> bool:
    return bool(_DISLIKE.search(claim))


def companion_of(claim: str, anywhere: bool = False) -> str:
    """The relative, friend or pet that a plain claim is about, if any."""
    found = (_ABOUT.search if anywhere else _ABOUT.match)(claim)
    return found[1] if found else ""


def replaces(new: Meaning, old: Meaning) -> bool:
    """Whether `new`, if it came later, means that `old` no longer holds."""
    if new.about != old.about or new.key == old.key:
        return False
    states_something = old.values or old.measured or not (old.ends or old.negated or old.passing)
    if new.ends and states_something and new.ends != old.ends and _is_ended_by(old, new.ends):
        return True
    if (
        old.ends
        and not states_something
        and not (new.ends or new.negated or new.passing)
        and _is_ended_by(new, old.ends)
    ):
        return True  # taken up again
    if new.negated != old.negated and not (new.passing or old.passing) and new.words == old.words:
        return True
    if new.added:
        return False
    if any(_replaces_value(name, new, old) for name in new.values.keys() & old.values.keys()):
        return True
    shared = new.measured & old.measured
    loosely = (new.changed or A_DOSE in shared) and shared in (new.measured, old.measured)
    same_thing = shared - {A_DOSE} and (loosely or new.measured == old.measured)
    return bool(same_thing) and not (
        new.amount <= old.amount or (old.amount < new.amount and not new.changed)
    )


def _is_ended_by(meaning: Meaning, ends: frozenset[str]) -> bool:
    if _ALLERGY in meaning.words or "allergy" in meaning.gist:
        # Giving up peanuts does not end an allergy to them, and one allergy's end is not another's.
        return _ALLERGY in ends and ends - {_ALLERGY} == meaning.gist - {"allergy"}
    if _A_VALUE in ends or meaning.ends:
        # In "I traded the Civic for a Mini", a later end of the Civic ends nothing.
        medicine = meaning.measured if A_DOSE in meaning.measured else frozenset()
        return any(ends - {_A_VALUE} <= value for value in (*meaning.values.values(), medicine))
    is_about_it = meaning.values or meaning.measured or len(meaning.words - ends) <= _MOST_OTHER_WORDS
    return bool(is_about_it) and ends <= meaning.words


def _replaces_value(name: str, new: Meaning, old: Meaning) -> bool:
    now, before = new.values[name], old.values[name]
    if not now or not before:  # one of them says only that the old one has gone
        return True
    if now <= before or before <= now:
        return False
    if new.changed:
        return True
    # "I live on Elm Street" may only add to "I live in Leeds".
    street, town = (now, before) if _is_street(now) else (before, now)
    one_is_a_street = name == "home" and _is_street(street) and not _is_street(town) and len(town) <= 2
    sole = name in SOLE or name.startswith("favourite ")
    return sole and not one_is_a_street and (not now & before or _is_street(now))


def _is_street(value: frozenset[str]) -> bool:
    return any(word.isdigit() or word in _STREET_STEMS for word in value)


_STREET_STEMS = frozenset(terms(STREET.replace("|", " ")))


def _read(draft: Draft, turn: Turn, happened_at: int) -> Meaning:
    claim = draft.claim
    negated = is_negated(claim)
    stated = {} if negated else stated_attributes(claim)
    companion = "" if stated else companion_of(claim, anywhere=bool(stated_dose(claim)))
    ended, left = ended_thing(claim), thing_left(claim)
    stated = dict.fromkeys(attributes_called(ended or left), "") | stated
    values = {name: frozenset(terms(value)) - _PLACE_FRAMING - FRAMING for name, value in stated.items()}
    # "I live in a flat" names no home, and does not say that there is none.
    values = {name: value for name, value in values.items() if value or not stated[name]}
    ends = frozenset(terms(ended)) - FRAMING - _AMOUNT_FRAMING
    if not ends and (named := frozenset(terms(left)) - FRAMING - _PLACE_FRAMING):
        ends = named | {_A_VALUE}
    if values and not any(values.values()):
        ends = frozenset()  # "I sold the car" ends nothing else that speaks of a car
    subjects = concern_subjects(claim)
    measured, amount = _measure(claim)
    passing = bool(PASSING.match(claim)) and not (values or subjects or measured)
    words = frozenset(terms(claim.replace("allergy", "allergic"))) - FRAMING
    speaker = plain(turn.speaker)
    about = f"{speaker}/{companion}" if companion else speaker

    kind: object
    if ends and not (values or measured):
        kind, gist = "ends", ends
    elif subjects:
        kind, gist = (companion, subjects), frozenset(subjects) if "allergy" in subjects else words
    elif values:
        gist = frozenset().union(*values.values())
        kind = (sorted(values), None if gist else happened_at // DAY)  # each bare "we moved" is another move
    elif measured:
        kind, gist = companion, measured | amount
    else:
        occasion = passing or draft.bank in ("events", "current")
        kind, gist = (negated, happened_at // DAY if occasion else None), words
    key = digest(speaker, repr(kind), "" if subjects and kind != "ends" else " ".join(sorted(gist)))
    changed, added = draft.follows_a_change or bool(CHANGED.search(claim)), bool(ADDED.search(claim))
    return Meaning(key, about, words, gist, values, measured, amount, ends, changed, added, negated, passing)


def _measure(claim: str) -> tuple[frozenset[str], frozenset[str]]:
    """For "i take 50 mg of sertraline" or "the rent is 900": the thing, and the amount."""
    dose = stated_dose(claim)
    thing, amount = dose or (None if companion_of(claim) else stated_amount(claim)) or ("", frozenset())
    measured = frozenset(terms(thing)) - FRAMING - _AMOUNT_FRAMING
    if not (measured and amount):
        return frozenset(), frozenset()
    return measured | ({A_DOSE} if dose else set()), amount


def digest(*parts: str) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()
