"""Candidates to hits, by the fitted ranker."""

from harkback_server.history.arrays import Rows, best
from harkback_server.history.history import History
from harkback_server.recall.confidence import judge
from harkback_server.recall.hits import Allowed, Hit
from harkback_server.recall.matches import Matches
from harkback_server.recall.probe import Probe
from harkback_server.recall.question import Question
from harkback_server.recall.ranker import Ranker
from harkback_server.recall.signals import describe_candidates

_SPARE_HITS = 20  # past the limit, for later stages to raise
_EXPLAINED = (
    *("meaning.cosine", "words.exact", "words.covered", "around.before_meaning", "around.window_words"),
    *("who.subject", "when.told", "when.happened"),
)


def rank(
    history: History, question: Question, probe: Probe, seeds: Rows, allowed: Allowed, ranker: Ranker
) -> tuple[list[Hit], float]:
    """The best of the seeds and their neighbours, and the confidence that the answer is among them."""
    if not len(seeds):
        return [], 0.0
    candidates = describe_candidates(history, probe, seeds, allowed)
    merit = ranker.order(candidates.signals)
    relevance = ranker.relevance(merit)
    top = best(merit, question.limit + _SPARE_HITS)
    rows = candidates.rows[top]
    signals: list[dict[str, float]] = [{} for _ in top]
    if question.explain:
        columns = [candidates.names.index(name) for name in _EXPLAINED]
        signals = [
            dict(zip(_EXPLAINED, each, strict=True)) for each in candidates.signals[top][:, columns].tolist()
        ]
    passages = _passages_best_first(
        history, candidates.matches, candidates.matches.rows.searchsorted(rows).tolist()
    )
    hits = list(map(Hit, rows.tolist(), relevance[top].tolist(), passages, signals))
    return hits, judge(ranker, candidates, merit)


def _passages_best_first(
    history: History, matches: Matches, places: list[int]
) -> list[tuple[tuple[int, int], ...]]:
    ends, strength = history.passages.end.values[matches.passages].tolist(), matches.strength.tolist()
    ranges = []
    for first, count in zip(matches.starts[places].tolist(), matches.counts[places].tolist(), strict=True):
        order = sorted(range(first, first + count), key=strength.__getitem__, reverse=True)
        ranges.append(tuple([(ends[each - 1] if each > first else 0, ends[each]) for each in order]))
    return ranges
