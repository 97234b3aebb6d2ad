"""An optional second opinion on the top results, from a model that reads the query and the turn together."""

import time

import numpy as np
from msgspec.structs import replace
from scipy.special import expit, logit

from harkback_server.history.history import History
from harkback_server.language.onnx_model import OnnxModel
from harkback_server.recall.hits import Hit, Topic

DEFAULT_CROSS_ENCODER = "Xenova/ms-marco-MiniLM-L-6-v2"

_WEIGHT = 0.3  # of the cross-encoder's log-odds, beside the ranker's
_CHARACTERS = 500  # of the query, and of each turn
_BEFORE = 150  # characters of the turn before, without which a bare answer means nothing
_RESERVE = 0.01  # seconds left for packing and for the way back


class CrossEncoder:
    def __init__(self, model: str, file: str, depth: int) -> None:
        self._model = OnnxModel(model, file, "recall.rerank_model")
        self.depth = depth

    def score(self, query: str, passage: str) -> float:
        return float(self._model.run(self._model.tokenizer.encode(query, passage))[0])


def rerank(
    history: History, topic: Topic, hits: list[Hit], encoder: CrossEncoder, deadline: float | None
) -> list[Hit]:
    """Reads as many of the best hits as the deadline allows. They trade places; the rest stay as they are."""
    scores: list[float] = []
    slowest = 0.0
    for hit in hits[: encoder.depth]:
        started = time.monotonic()
        if deadline is not None and started + 2 * slowest + _RESERVE > deadline:
            break
        scores.append(encoder.score(topic.text[:_CHARACTERS], _reading(history, hit)))
        slowest = max(slowest, time.monotonic() - started)
    read = hits[: len(scores)]
    relevances = np.array([hit.relevance for hit in read])
    order = np.argsort(-(logit(relevances.clip(1e-9, 1 - 1e-9)) + _WEIGHT * np.array(scores)), kind="stable")
    # Each place keeps its relevance, which is calibrated, as the cross-encoder's scores are not.
    return [
        *(
            replace(
                read[old],
                relevance=relevance,
                signals={**read[old].signals, "cross_encoder": expit(scores[old])},
            )
            for old, relevance in zip(order.tolist(), relevances.tolist(), strict=True)
        ),
        *hits[len(scores) :],
    ]


def _reading(history: History, hit: Hit) -> str:
    turn, before = history.turns[hit.row], history.before[hit.row]
    start = hit.passages[0][0] if hit.passages and len(turn.text) > _CHARACTERS else 0
    said = turn.text[start : start + _CHARACTERS]
    lead = history.turns[before].text[-_BEFORE:] if before >= 0 and not start else ""
    return f"{lead} {turn.speaker}: {said}" if turn.speaker else f"{lead} {said}"
