"""Finds the lasting facts that bear on a question which does not name them."""

import re
from functools import cache
from heapq import nlargest

import numpy as np
from numpy.typing import NDArray

from harkback_server.facts.concerns import CONCERNS
from harkback_server.facts.cues import FOR_GOOD
from harkback_server.facts.view import FactView
from harkback_server.facts.vocabulary import plain
from harkback_server.history.history import History
from harkback_server.language.embedder import Embedder, Vectors
from harkback_server.recall.hits import Allowed
from harkback_server.recall.probe import Probe
from harkback_server.recall.question import Question

# Someone is about to do something, as opposed to asking what happened.
_DECIDING = re.compile(
    r"\b(?:(?:should|shall|can|could|would|may|will) (?:i|we)|(?:i|we) (?:should|shouldnt|might|could|would)|"
    r"wants? (?:me|us|to)|(?:im|were|theyre|is|are|am i) (?:\w+ )?(?:going|gonna|planning|thinking|ordering|buying|doing)|"
    r"is (?:it|that|this) (?:\w+ )?(?:ok|okay|safe|wise|right|alright|for me)|work for me|any problem|"
    r"recommend|suggest|lets|how about|book|order|tonight|tomorrow)\b"
)
_ASKS_BACK = re.compile(r"(?:what|whats|who|whos|when|where|which|why|how|did|was|were|has|have|does|do|is)\b")

_LEAST_WHEN_DECIDING = 0.2
_LEAST = 0.42
_NEAR_THE_BEST = 0.7
_MOST = 3
_POOL = 96  # of the latest turns that say that something is so for good
_TURNS_A_CONCERN = 3


def find_standing(
    history: History, facts: FactView, question: Question, probe: Probe, allowed: Allowed, embedder: Embedder
) -> list[tuple[int, float]]:
    """Rows, best first, each with how much it bears on the question."""
    vector = probe.vector
    situations, starts = embed_concerns(embedder)
    bearing = np.maximum.reduceat(situations @ vector, starts).tolist()
    said = plain(question.query)
    least = _LEAST_WHEN_DECIDING if _DECIDING.search(said) or not _ASKS_BACK.match(said) else _LEAST

    by_concern: dict[int, float] = dict.fromkeys(facts.latest_with(FOR_GOOD, _POOL), 0.0) if least < _LEAST else {}
    for concern, weight in zip(CONCERNS, bearing, strict=True):
        if weight >= least / 2:
            for number in facts.latest_with(concern.name, _POOL // 8):
                by_concern[number] = max(weight, by_concern.get(number, 0))
    if not by_concern:
        return []
    rows = history.rows_of(list(by_concern))
    indirect = np.fromiter(by_concern.values(), np.float32)[rows >= 0]
    rows = rows[rows >= 0]
    direct = history.similarity(rows, vector)
    scores = np.maximum(indirect, direct) + 0.25 * (np.minimum(indirect, direct) - 0.2).clip(-0.1)
    best = nlargest(_MOST, zip((scores * allowed[rows]).tolist(), rows.tolist(), strict=True))
    best = [(score, row) for score, row in best if not facts.is_withdrawn(history.turns[row].number, question.as_of)]
    return [(row, score) for score, row in best if score >= max(least, _NEAR_THE_BEST * best[0][0])]


@cache
def embed_concerns(embedder: Embedder) -> tuple[Vectors, NDArray[np.int64]]:
    """A vector for each subject of each concern, and where each concern's begin."""
    subjects = [subject for concern in CONCERNS for subject in concern.bears_on]
    distinct = list(dict.fromkeys(subjects))
    vectors = embedder.embed_passages(distinct)[[distinct.index(subject) for subject in subjects]]
    return vectors, np.cumsum([0, *(len(concern.bears_on) for concern in CONCERNS[:-1])])
