"""Sums up the outcomes of one set, by kind of question."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from harkback_server.evaluation.asking import Outcome
from harkback_server.evaluation.measures import Pairs, linking_f1


@dataclass(frozen=True, slots=True)
class Scores:
    """Means over questions. A measure that applies to none of them is None."""

    questions: int
    recall: float | None
    in_context: float | None
    span_f1: float | None
    current_first: float | None
    empty_answerable: float | None
    empty_unanswerable: float | None
    tokens: float
    p50_ms: float
    p95_ms: float


@dataclass(frozen=True, slots=True)
class Report:
    name: str
    users: int
    k: int
    all: Scores
    kinds: dict[str, Scores]
    linking_f1: float | None
    outcomes: Sequence[Outcome]


def make_report(name: str, users: int, k: int, outcomes: Sequence[Outcome], pairs: Sequence[Pairs]) -> Report:
    kinds = sorted({outcome.kind for outcome in outcomes})
    by_kind = {kind: _scores([outcome for outcome in outcomes if outcome.kind == kind]) for kind in kinds}
    return Report(name, users, k, _scores(outcomes), by_kind, linking_f1(pairs) if pairs else None, outcomes)


def _scores(outcomes: Sequence[Outcome]) -> Scores:
    p50, p95 = np.percentile([outcome.milliseconds for outcome in outcomes], [50, 95]).tolist()
    return Scores(
        questions=len(outcomes),
        recall=_mean(outcome.recall for outcome in outcomes),
        in_context=_mean(outcome.in_context for outcome in outcomes),
        span_f1=_mean(outcome.span_f1 for outcome in outcomes),
        current_first=_mean(outcome.current_first for outcome in outcomes),
        empty_answerable=_mean(outcome.empty for outcome in outcomes if outcome.answerable),
        empty_unanswerable=_mean(outcome.empty for outcome in outcomes if not outcome.answerable),
        tokens=fmean(outcome.tokens for outcome in outcomes),
        p50_ms=p50,
        p95_ms=p95,
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
