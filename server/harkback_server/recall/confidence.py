"""The chance that the history holds what a topic asks for."""

import numpy as np
from scipy.special import expit

from harkback_server.recall.hits import Ranking
from harkback_server.recall.network import Floats
from harkback_server.recall.ranker import Ranker
from harkback_server.recall.signals import Candidates


def summarise(signals: Floats, merit: Floats) -> Floats:
    """What the likely answers are like, and how far they stand out."""
    top = merit.max()
    shares = np.exp(merit - top)
    total = shares.sum()
    return np.concatenate([shares @ signals / total, [top, top + np.log(total)]], dtype=np.float32)


def judge(ranker: Ranker, candidates: Candidates, merit: Floats) -> float:
    return float(expit(ranker.judge(summarise(candidates.signals, merit))))


def keep_if_confident(ranking: Ranking, least: float) -> Ranking:
    """Near misses cost tokens and mislead the agent, so a doubtful topic keeps only what is vouched for."""
    sure = [hit for hit in ranking.hits if hit.sure]
    confidence = max([ranking.confidence, *(hit.relevance for hit in sure)])
    return Ranking(ranking.topic, ranking.hits if ranking.confidence >= least else sure, confidence)
