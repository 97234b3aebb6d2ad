"""Finds where one episode ends and the next begins."""

import re
from collections.abc import Sequence

import numpy as np

from harkback_server.facts.local_distiller import FACTS_AN_EPISODE, count_key_facts
from harkback_server.facts.vocabulary import plain, whole_words
from harkback_server.language.embedder import Vectors
from harkback_server.turns import SECOND, Turn

MOST_TURNS = 32

# In turns' worth of agreement with the topic: a cut must gain more than it costs.
_COST = 1.6
_WITHIN_AN_EXCHANGE = 0.6  # between a question and its answer
_GREETING = -0.7
_FAREWELL = -0.5
_CHANGE_OF_SUBJECT = -0.25

_GREETS = re.compile(r"(?:\w+ )?(?:hi|hello|hey|hiya|(?:good )?(?:morning|afternoon|evening))\b")
_PARTS = whole_words(
    r"bye|goodbye|good ?night|take care|see (?:you|ya)|talk (?:to you )?(?:soon|later)|cheerio"
)
_TURNS_ASIDE = re.compile(
    r"(?:\w+ ){0,3}(?:by the way|anyway|another thing|one more thing|anything else|what else)\b"
)
_EDGE = 80  # characters of a turn's start or end in which those are looked for


def find_boundaries(turns: Sequence[Turn], vectors: Vectors, pause_seconds: float) -> list[int]:
    """The index of each episode's first turn. `vectors` has a unit row for each turn, or zeros.

    It picks the cuts that leave turns closest to their episode's mean, by dynamic programming.
    """
    sums = np.vstack([np.zeros_like(vectors[:1]), vectors.cumsum(axis=0, dtype=np.float64)])
    counts = np.concatenate([[0], vectors.any(axis=1).cumsum()])
    costs = np.array([0.0, *map(_cost_of_cut, turns, turns[1:])])
    best = np.zeros(len(turns) + 1)
    start_of = [0] * (len(turns) + 1)
    earliest = 0  # no episode spans a long pause, or holds more key facts than can be drawn from it
    key_facts = np.array([0, *map(count_key_facts, turns)]).cumsum()
    for end in range(1, len(turns) + 1):
        if end > 1 and turns[end - 1].said_at - turns[end - 2].said_at > pause_seconds * SECOND:
            earliest = end - 1
        while earliest < end - 1 and key_facts[end] - key_facts[earliest] > FACTS_AN_EPISODE:
            earliest += 1
        starts = np.arange(max(earliest, end - MOST_TURNS), end)
        agreement = np.square(sums[end] - sums[starts]).sum(axis=1) / np.maximum(
            counts[end] - counts[starts], 1
        )
        scores = best[starts] + agreement - costs[starts]
        best[end], start_of[end] = scores.max(), int(starts[scores.argmax()])
    found = [len(turns)]
    while found[-1]:
        found.append(start_of[found[-1]])
    return found[:0:-1]


def _cost_of_cut(before: Turn, after: Turn) -> float:
    opening = plain(after.text[:_EDGE])
    greeted = _GREETS.match(plain(before.text[:_EDGE]))
    return (
        _COST
        + _WITHIN_AN_EXCHANGE * before.text.rstrip().endswith("?")
        + _GREETING * bool(_GREETS.match(opening) and not greeted)
        + _FAREWELL * bool(_PARTS.search(plain(before.text[-_EDGE:])) and not _PARTS.search(opening))
        + _CHANGE_OF_SUBJECT * bool(_TURNS_ASIDE.match(opening))
    )
