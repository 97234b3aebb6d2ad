"""Turns that tell of the same thing again are equally good answers, so that age and salience order them.

The ranker favours the first mention of anything, which would put an old telling above an equal new one.
"""

import numpy as np
from msgspec.structs import replace

from harkback_server.history.arrays import Rows, Scores
from harkback_server.history.history import History
from harkback_server.recall.hits import Hit
from harkback_server.recall.signals import Candidates

_COMPARED = 40
_SAME_WORDS = 0.85  # the cosine between two turns that say the same
_SAME_KIND = 0.35  # and between two that tell of the same kind of event
_LEADING = 5  # only these can be other instances of the best hit
_WITHIN = 0.15  # of its relevance


def level(history: History, candidates: Candidates, top: Rows, relevance: Scores) -> Scores:
    """`top` are places in `candidates`, best first, and `relevance` is theirs."""
    top, levelled = top[:_COMPARED], relevance.copy()
    rows, own = candidates.rows[top], relevance[: len(top)]
    cosine, exact, covered, dated, subject, asks = candidates.columns(
        "meaning.cosine", "words.exact", "words.covered", "when.either", "who.subject", "turn.passage_asks"
    )[top].T
    matches = candidates.matches
    vectors = history.passages.vectors(matches.passages[matches.strongest[matches.rows.searchsorted(rows)]])
    likeness = vectors @ vectors.T

    # [hit, better hit]
    kind = history.roles[rows] * 4 + subject * 2 + asks
    as_good = (kind[:, None] == kind) & (exact[:, None] > exact - 0.01) & (dated[:, None] > dated - 0.01)
    alike = (likeness > _SAME_WORDS) & (cosine[:, None] > cosine - 0.05) & (covered[:, None] > covered - 0.05)
    alike[:_LEADING, 0] |= (
        (likeness[:, 0] > _SAME_KIND)
        & (exact > 0.99)
        & (cosine > 0.5 * cosine[0])
        & (own > _WITHIN * own[0])
        & (history.call[rows] != history.call[rows[0]])
    )[:_LEADING]
    levelled[: len(top)] = np.maximum(own, ((as_good & alike) * own).max(axis=1))
    return levelled


def keep_level(ranked: list[Hit], linked: list[Hit]) -> list[Hit]:
    """Hits that were level stay so when a link raises one of them: they often link to each other."""
    was = {hit.row: hit.relevance for hit in ranked}
    raised: dict[float, float] = {}
    level_again = []
    for hit in linked:  # best first
        relevance = (
            hit.relevance if hit.path else raised.setdefault(was.get(hit.row, hit.relevance), hit.relevance)
        )
        level_again.append(hit if relevance == hit.relevance else replace(hit, relevance=relevance))
    return sorted(level_again, key=lambda hit: -hit.relevance)
