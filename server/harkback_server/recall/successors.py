"""Finds a later turn that changes what the best match says, whether or not facts were drawn from the two."""

import numpy as np
from numpy.typing import NDArray

from harkback_server.facts.cues import CHANGE
from harkback_server.facts.view import FactView
from harkback_server.history.arrays import Rows
from harkback_server.history.history import History
from harkback_server.language.lexicon import load_lexicon
from harkback_server.recall.hits import Allowed, Hit
from harkback_server.turns import Role

_CONSIDERED = 20  # hits
_ANCHORS = 3
_HINTS = 8  # turns for each attribute
_MOST_HOLDERS = 8  # a word in more turns than this ties no two of them together
_MOST_WORDS = 64

# Of the signals in `describe_later_turns`, in log-odds that a turn is the current answer.
_WEIGHTS = np.array([4, 2, 3.5, 1.5, 8, 2], np.float32)
_NEEDED = 8.0
_NEAR_THE_BEST = 3.0
_MOST = 3


def find_successors(
    history: History, facts: FactView, attributes: list[str], hits: list[Hit], allowed: Allowed
) -> list[int]:
    """Rows, latest first."""
    rows, signals = describe_later_turns(history, facts, attributes, hits, allowed)
    odds = signals @ _WEIGHTS * signals[:, 1:3].any(axis=1)  # likeness alone is no change
    found = rows[odds >= max(_NEEDED, odds.max(initial=0) - _NEAR_THE_BEST)]
    return [int(row) for row in found[np.lexsort((-found, -history.said_at[found]))][:_MOST]]


def describe_later_turns(
    history: History, facts: FactView, attributes: list[str], hits: list[Hit], allowed: Allowed
) -> tuple[Rows, NDArray[np.float32]]:
    best = max(hits[0].relevance, 1e-6)
    anchors = np.array([hit.row for hit in hits[:_ANCHORS] if hit.relevance >= best / 2] or [hits[0].row])
    relevance = {hit.row: hit.relevance / best for hit in hits[:_CONSIDERED]}
    hinted = set(
        history.rows_of([n for name in attributes for n in facts.latest_with(name, _HINTS)]).tolist()
    )
    ties = _ties(history, anchors)
    earliest = anchors[[history.said_at[anchors].argmin()]]

    rows = np.array([*({*relevance, *hinted, *ties} - {-1})], np.int64)
    rows = rows[
        (history.said_at[rows] > history.said_at[earliest])
        & allowed[rows]
        & (history.roles[rows] != Role.AGENT)
    ]
    changed = [CHANGE in facts.cues.get(number, ()) for number in history.numbers[rows].tolist()]
    listed = rows.tolist()
    signals = np.array(
        [
            np.sqrt([relevance.get(row, 0.0) for row in listed]),
            changed,
            [row in hinted for row in listed],
            [ties.get(row, 0.0) for row in listed],
            history.similarity(rows, history.vectors(earliest)[0]),
            [row in hinted and change for row, change in zip(listed, changed, strict=True)],
        ],
        np.float32,
    )
    return rows, signals.T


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
