"""The chance that the history holds what a topic asks for."""

from functools import cache

import numpy as np
from scipy.special import expit

from harkback_server.history.arrays import Rows, best
from harkback_server.recall.hits import Ranking
from harkback_server.recall.network import Floats
from harkback_server.recall.ranker import Ranker
from harkback_server.recall.signals import Candidates

_TOP = 10
_PEAKS = (
    *(
        "meaning.cosine",
        "meaning.beyond_chance",
        "meaning.passage",
        "meaning.turn",
        "words.covered",
        "words.passage",
        "words.rare",
    ),
    *("words.phrases", "words.share", "around.window_words", "around.call_words", "around.bare_answer"),
)
_TROUGHS = ("words.worst_gap", "around.window_worst_gap", "around.window_gaps")


def summarise(candidates: Candidates, merit: Floats) -> Floats:
    """How well the likely answers match, on average and at best, and how far they stand out."""
    averaged, peaks, troughs = _columns(candidates.names)
    top = best(merit, _TOP)
    leading, peak = candidates.signals[top], merit[top[0]]
    shares = np.exp(merit - peak)
    total = shares.sum()
    average = shares @ candidates.signals / total
    parts = (average[averaged], leading.max(axis=0)[peaks], leading.min(axis=0)[troughs])
    return np.concatenate([*parts, [peak, peak + np.log(total)]], dtype=np.float32)


@cache
def _columns(names: tuple[str, ...]) -> list[Rows]:
    """What a turn is like helps to choose among matches, but says nothing of whether there is one."""
    averaged = [name for name in names if not name.startswith("turn.")]
    return [np.array([names.index(name) for name in group]) for group in (averaged, _PEAKS, _TROUGHS)]


def judge(ranker: Ranker, candidates: Candidates, merit: Floats) -> float:
    return float(expit(ranker.judge(summarise(candidates, merit))))


def keep_if_confident(ranking: Ranking, least: float) -> Ranking:
    """Near misses cost tokens and mislead the agent, so a doubtful topic keeps only what is vouched for."""
    sure = [hit for hit in ranking.hits if hit.sure]
    confidence = max([ranking.confidence, *(hit.relevance for hit in sure)])
    return Ranking(ranking.topic, ranking.hits if ranking.confidence >= least else sure, confidence)
