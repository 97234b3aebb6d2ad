"""Finds a later turn that changes what the best match says, whether or not facts were drawn from the two."""

import numpy as np

from harkback_server.facts.cues import CHANGE
from harkback_server.facts.view import FactView
from harkback_server.history.arrays import Rows
from harkback_server.history.history import History
from harkback_server.language.lexicon import load_lexicon
from harkback_server.recall.hits import Allowed, Hit

_CONSIDERED = 20  # hits
_ANCHORS = 3
_HINTS = 8  # turns for each attribute
_MOST_HOLDERS = 8  # a word in more turns than this ties no two of them together
_MOST_WORDS = 64
_MOST = 3

# In log-odds that a later turn is the current answer.
_RELEVANT = 4.0
_SPEAKS_OF_CHANGE = 2.0
_HINTED = 3.5  # it touches the attribute that the question names
_BOTH = 2.0
_TIED = 3.0
_ALIKE = 8.0
_NEEDED = 8.0
_NEAR_THE_BEST = 3.0


def find_successors(
    history: History, facts: FactView, attributes: list[str], hits: list[Hit], allowed: Allowed
) -> list[int]:
    """Rows, latest first."""
    best = max(hits[0].relevance, 1e-6)
    anchors = [hit.row for hit in hits[:_ANCHORS] if hit.relevance >= hits[0].relevance / 2]
    earliest = min(anchors, key=lambda row: history.turns[row].said_at)
    relevance = {hit.row: hit.relevance / best for hit in hits[:_CONSIDERED]}
    hinted = {history.row_of(number) for name in attributes for number in facts.latest_with(name, _HINTS)}
    ties = _ties(history, np.array(anchors))

    odds: dict[int, float] = {}
    for row in {*relevance, *ties, *(row for row in hinted if row is not None)}:
        turn = history.turns[row]
        changed, hint = CHANGE in facts.cues.get(turn.number, ()), row in hinted
        if (changed or hint) and turn.said_at > history.turns[earliest].said_at and allowed[row]:
            cued = _SPEAKS_OF_CHANGE * changed + _HINTED * hint + _BOTH * (changed and hint)
            odds[row] = cued + _RELEVANT * relevance.get(row, 0.0) ** 0.5 + _TIED * ties.get(row, 0.0)
    if not odds:
        return []
    likeness = history.similarity(list(odds), history.vectors([earliest])[0]).tolist()
    odds = {row: odds[row] + _ALIKE * alike for row, alike in zip(odds, likeness, strict=True)}
    # The anchors match best because they are the answers that it replaces, so they set no bar for it.
    others = [odds[row] for row in odds if row not in anchors]
    needed = max(_NEEDED, max(others, default=0) - _NEAR_THE_BEST)
    found = (row for row in odds if odds[row] >= needed)
    return sorted(found, key=lambda row: (history.turns[row].said_at, row), reverse=True)[:_MOST]


def _ties(history: History, anchors: Rows) -> dict[int, float]:
    """Turns that share an uncommon word with the anchors, such as the old doctor's name: from 0 to 1."""
    passages = history.passages
    words = np.unique(passages.terms(passages.of(anchors))[:_MOST_WORDS])
    holders = passages.holders(words)
    words, holders = words[holders <= _MOST_HOLDERS], holders[holders <= _MOST_HOLDERS]
    strengths = load_lexicon().look_up(words)[0] ** 2 / np.sqrt(np.maximum(holders - 1, 1))
    ties: dict[int, float] = {}
    places, rows = passages.postings.find(words, holders)
    for strength, row in zip(strengths[places].tolist(), rows.tolist(), strict=True):
        ties[row] = min(ties.get(row, 0.0) + strength, 1.0)
    return ties | dict.fromkeys(anchors.tolist(), 0.0)
