"""Candidates to hits, by the fitted ranker."""

from harkback_server.history.arrays import Rows, best
from harkback_server.history.history import History
from harkback_server.recall.confidence import judge
from harkback_server.recall.hits import Hit
from harkback_server.recall.matches import Matches
from harkback_server.recall.question import Question
from harkback_server.recall.ranker import Ranker
from harkback_server.recall.recurrence import level
from harkback_server.recall.signals import Candidates

_SPARE_HITS = 20  # past the limit, for later stages to raise
_EXPLAINED = (
    *("meaning.cosine", "words.exact", "words.covered", "around.before_meaning", "around.window_words"),
    *("who.subject", "when.told", "when.happened"),
)


def rank(
    history: History, question: Question, candidates: Candidates, ranker: Ranker
) -> tuple[list[Hit], float]:
    """The best candidates, and the confidence that the answer is among them."""
    merit = ranker.order(candidates.signals)
    top = best(merit, question.limit + _SPARE_HITS)
    relevance = level(history, candidates, top, ranker.relevance(merit)[top])
    order = best(relevance, len(top))
    top, rows = top[order], candidates.rows[top[order]]
    signals: list[dict[str, float]] = [{} for _ in top]
    if question.explain:
        signals = [
            dict(zip(_EXPLAINED, each, strict=True)) for each in candidates.columns(*_EXPLAINED)[top].tolist()
        ]
    passages = _passages_best_first(history, candidates.matches, rows)
    hits = list(map(Hit, rows.tolist(), relevance[order].tolist(), passages, signals))
    return hits, judge(ranker, candidates, merit)


def _passages_best_first(history: History, matches: Matches, rows: Rows) -> list[tuple[tuple[int, int], ...]]:
    places = matches.rows.searchsorted(rows)
    ends, strength = history.passages.end.values[matches.passages].tolist(), matches.strength.tolist()
    ranges: list[tuple[tuple[int, int], ...]] = []
    for first, count in zip(matches.starts[places].tolist(), matches.counts[places].tolist(), strict=True):
        if count == 1:
            ranges.append(((0, ends[first]),))
            continue
        order = sorted(range(first, first + count), key=strength.__getitem__, reverse=True)
        ranges.append(tuple([(ends[each - 1] if each > first else 0, ends[each]) for each in order]))
    return ranges
