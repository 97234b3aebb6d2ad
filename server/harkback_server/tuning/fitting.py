"""From examples to a whole ranker: its order, its calibration and its judge."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harkback_server.history.arrays import best
from harkback_server.recall.confidence import summarise
from harkback_server.recall.network import Network
from harkback_server.recall.ranker import Ranker, against_the_field
from harkback_server.tuning.examples import Example
from harkback_server.tuning.training import Lesson, Schedule, add_up, being_right, outranking, train

Weighted = Sequence[tuple[Example, float]]

_ROUGH = Schedule(epochs=6, rate=0.04, shrink=0.01)
_FINE = Schedule(units=24, epochs=15, shrink=0.01, hidden_shrink=0.02, dropout=0.2)
_ADJUSTING = Schedule(epochs=20, rate=0.005, batch=16, shrink=0.3)
_CALIBRATING = Schedule(epochs=10, rate=0.1, shrink=0)
_JUDGING = Schedule(epochs=20, rate=0.01, batch=64, shrink=0.01)
_RIVALS = 40  # candidates kept of each question; the rest are too easy to teach anything
_MEMBERS = 3  # networks that are averaged
_TOP = 10


def fit_ranker(examples: Weighted, members: int = _MEMBERS) -> Ranker:
    lessons = order_lessons(examples)
    hard = _hardest(lessons, train(lessons, outranking, _ROUGH))
    order = add_up([train(hard, outranking, _FINE, seed) for seed in range(members)], 1 / members)

    chances, verdicts = [], []
    for example, weight in _single(examples):
        signals, answers = example.fields[0][1].signals, example.answers
        merit = order(signals)
        top = best(merit, _RIVALS)
        if example.evidence:
            chances.append(Lesson(against_the_field(merit)[top], answers[top], weight))
        verdicts.append(
            Lesson(summarise(signals, merit)[None], answers[top[:_TOP]].any(keepdims=True), weight)
        )
    calibration, judge = train(chances, being_right, _CALIBRATING), train(verdicts, being_right, _JUDGING)
    return Ranker(examples[0][0].fields[0][1].names, order, calibration, judge)


def adjust_ranker(ranker: Ranker, examples: Weighted) -> Ranker:
    """Moves the linear weights a little, which a few dozen questions can support."""
    lessons = _hardest(order_lessons(examples), ranker.order)
    if not lessons:
        return ranker
    change = train(lessons, outranking, _ADJUSTING, base=ranker.order)
    # The best candidates keep their merit on average, since relevance and confidence are read from it.
    drift = np.mean([change(lesson.signals[ranker.order(lesson.signals).argmax()]) for lesson in lessons])
    return replace(ranker, order=add_up([ranker.order, replace(change, bias=change.bias - drift)]))


def order_lessons(examples: Weighted) -> list[Lesson]:
    lessons = (
        Lesson(example.fields[0][1].signals, example.answers, weight) for example, weight in _single(examples)
    )
    return [lesson for lesson in lessons if lesson.right.any() and not lesson.right.all()]


def _single(examples: Weighted) -> Weighted:
    """The labels do not say which topic of several a turn answers."""
    return [(example, weight) for example, weight in examples if len(example.fields) == 1]


def _hardest(lessons: Sequence[Lesson], network: Network) -> list[Lesson]:
    tops = (best(network(lesson.signals) + 100 * lesson.right, _RIVALS) for lesson in lessons)
    return [
        Lesson(each.signals[top], each.right[top], each.weight)
        for each, top in zip(lessons, tops, strict=True)
    ]
