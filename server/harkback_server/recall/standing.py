"""Finds the lasting facts that bear on a question which does not name them."""

import re
from dataclasses import dataclass
from functools import cache
from heapq import nlargest

import numpy as np
from numpy.typing import NDArray

from harkback_server.facts.concerns import CONCERNS
from harkback_server.facts.cues import FOR_GOOD
from harkback_server.facts.lasting import concerns_touched
from harkback_server.facts.view import FactView
from harkback_server.facts.vocabulary import plain, whole_words
from harkback_server.history.history import History
from harkback_server.language.embedder import Embedder, Vectors
from harkback_server.recall.hits import Allowed
from harkback_server.recall.probe import Probe
from harkback_server.recall.question import Question

# Someone is about to do something, as opposed to asking what happened.
_DECIDING = re.compile(
    r"\b(?:(?:should|shall|can|could|would|may|will) (?:i|we)|(?:i|we) (?:should|shouldnt|might|could|would)|"
    r"wants? (?:me|us|to)|(?:im|were|theyre|is|are|am i) (?:\w+ )?(?:going|gonna|planning|thinking|ordering|"
    r"buying|doing)|is (?:it|that|this) (?:\w+ )?(?:ok|okay|safe|wise|right|alright|for me)|"
    r"(?:^|you |please )(?:recommend|suggest|book|order)|lets|how about|tonight|tomorrow|"
    r"to (?:avoid|watch out)|(?:im|ive been) (?:\w+ )?(?:having|getting|asked|invited|offered))\b"
)
_LOOKS_BACK = whole_words("did|was|were(?! \\w+ing)|when|ever|has|had")
_MAY = whole_words("can|could|should|may|safe|avoid")
_ASKS = re.compile(r"(?:what|whats|who|whos|when|where|which|why|how|did|was|were|has|have|does|do|is)\b")

# Cosines with the question.
_LEAST_WHEN_DECIDING = 0.2
_LEAST = 0.3
_LEAST_WHEN_ASKING = 0.42
_NAMED = 0.4
_SLACK = 0.1
_SOUNDS_ALIKE = 0.5
_AGREEMENT = 0.25  # the weight of the weaker of the direct and the indirect likeness
_NEAR_THE_BEST = 0.65
_MOST = 3
_POOL = 96  # of the latest turns that say that something is so for good
_TURNS_A_CONCERN = 12


@dataclass(frozen=True, slots=True)
class ConcernVectors:
    subjects: Vectors  # what each concern bears on, concern after concern
    starts: NDArray[np.int64]  # where each concern's subjects begin
    sayings: Vectors  # how each concern sounds when someone says it of themselves


@cache
def embed_concerns(embedder: Embedder) -> ConcernVectors:
    subjects = [subject for concern in CONCERNS for subject in concern.bears_on]
    distinct = list(dict.fromkeys(subjects))
    return ConcernVectors(
        embedder.embed_passages(distinct)[[distinct.index(subject) for subject in subjects]],
        np.cumsum([0, *(len(concern.bears_on) for concern in CONCERNS[:-1])]),
        embedder.embed_passages([concern.sounds_like for concern in CONCERNS]),
    )


def find_standing(
    history: History, facts: FactView, question: Question, probe: Probe, allowed: Allowed, embedder: Embedder
) -> list[tuple[int, float]]:
    """Rows, best first, each with how much it bears on the question."""
    said = plain(question.query)
    least = _least_bearing(said, bool(probe.speakers))
    if least is None:
        return []
    concerns = embed_concerns(embedder)
    bearing = np.maximum.reduceat(concerns.subjects @ probe.vector, concerns.starts)
    for place in concerns_touched(said):
        bearing[place] = max(bearing[place], _NAMED)

    weights = dict.fromkeys(facts.latest_with(FOR_GOOD, _POOL) if least < _LEAST_WHEN_ASKING else (), 0.0)
    for place in np.flatnonzero(bearing >= least - _SLACK).tolist():
        for number in facts.latest_with(CONCERNS[place].name, _TURNS_A_CONCERN):
            weights[number] = max(float(bearing[place]), weights.get(number, 0))
    if not weights:
        return []
    rows = history.rows_of(list(weights))
    kept = (rows >= 0) & allowed[rows]
    rows, indirect = rows[kept], np.fromiter(weights.values(), np.float32)[kept]

    nearest = int(bearing.argmax())
    if bearing[nearest] >= least:
        likeness = history.similarity(rows, concerns.sayings[nearest])
        indirect = np.maximum(indirect, bearing[nearest] * (likeness / _SOUNDS_ALIKE).clip(0, 1) ** 2)
    direct = history.similarity(rows, probe.vector)
    scores = np.maximum(indirect, direct) + _AGREEMENT * (np.minimum(indirect, direct) - least).clip(-_SLACK)
    found = [
        (row, score)
        for score, row in nlargest(2 * _MOST, zip(scores.tolist(), rows.tolist(), strict=True))
        if score >= least and not facts.is_withdrawn(history.turns[row].number, question.as_of)
    ]
    return [(row, score) for row, score in found[:_MOST] if score >= _NEAR_THE_BEST * found[0][1]]


def _least_bearing(query: str, names_a_speaker: bool) -> float | None:
    """The nearer a plain query is to a decision, the less it takes. None if it asks for the record."""
    if _DECIDING.search(query) or (names_a_speaker and _MAY.search(query)):
        return _LEAST_WHEN_DECIDING
    if names_a_speaker or (_ASKS.match(query) and _LOOKS_BACK.search(query)):
        return None
    return _LEAST_WHEN_ASKING if _ASKS.match(query) else _LEAST
