"""From examples to a whole ranker: its order, its calibration and its judge."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harkback_server.history.arrays import best
from harkback_server.recall.confidence import summarise
from harkback_server.recall.network import Network
from harkback_server.recall.ranker import Ranker, against_the_field
from harkback_server.tuning.examples import Example, Origin
from harkback_server.tuning.training import Lesson, Schedule, add_up, being_right, outranking, train

Weighted = Sequence[tuple[Example, float]]

_ROUGH = Schedule(epochs=6, rate=0.04, shrink=0.01)
_FINE = Schedule(units=24, epochs=12, shrink=0.05, hidden_shrink=0.02, dropout=0.3)
_ADJUSTING = Schedule(epochs=20, rate=0.005, batch=16, shrink=0.3)
_CALIBRATING = Schedule(epochs=10, rate=0.1, shrink=0)
_JUDGING = Schedule(units=16, epochs=15, rate=0.02, batch=128, shrink=0.01, hidden_shrink=0.003, dropout=0.2)
# How much an example teaches the judge, by its origin and whether it has an answer. A history that is cut
# down may still hold an answer that was not labelled, and the questions that people label are scarce.
_JUDGED = {
    (Origin.LABELLED, True): 1.0,
    (Origin.LABELLED, False): 3.0,
    (Origin.CUT_DOWN, True): 1.5,
    (Origin.CUT_DOWN, False): 0.35,
    (Origin.BARE_TOPIC, True): 1.0,
    (Origin.PLANTED, True): 2.5,
    (Origin.PLANTED, False): 0.7,
    (Origin.UNRELATED, False): 1.5,
}
_RIVALS = 64  # candidates kept of each question; the rest are too easy to teach anything
_MEMBERS = 3  # networks that are averaged
_TOP = 10


def fit_ranker(examples: Weighted, members: int = _MEMBERS) -> Ranker:
    lessons = order_lessons(examples)
    hard = _hardest(lessons, train(lessons, outranking, _ROUGH))
    order = add_up([train(hard, outranking, _FINE, seed) for seed in range(members)], 1 / members)

    chances = []
    for example, weight in _single(examples):
        if example.evidence:
            merit = order(example.fields[0][1].signals)
            top = best(merit, _RIVALS)
            chances.append(Lesson(against_the_field(merit)[top], example.answers[top], weight))
    calibration = train(chances, being_right, _CALIBRATING)
    return Ranker(examples[0][0].fields[0][1].names, order, calibration, _fit_judge(examples, order, members))


def _fit_judge(examples: Weighted, order: Network, members: int) -> Network:
    """It learns to tell whether there is an answer. Then it is scaled to how often that answer is found."""
    lessons, outcomes = [], []
    for example, weight in _single(examples):
        candidates = example.fields[0][1]
        merit = order(candidates.signals)
        summary, answerable = summarise(candidates, merit)[None], np.array([bool(example.evidence)])
        lessons.append(Lesson(summary, answerable, weight * _JUDGED[example.origin, bool(example.evidence)]))
        if example.origin in (Origin.LABELLED, Origin.UNRELATED):
            outcomes.append(Lesson(summary, np.array([example.answers[best(merit, _TOP)].any()]), weight))
    judges = [train(lessons, being_right, _JUDGING, seed) for seed in range(2 * members)]
    judge = add_up(judges, 1 / len(judges))
    verdicts = [replace(each, signals=judge(each.signals)[:, None]) for each in outcomes]
    scale = train(verdicts, being_right, _CALIBRATING)
    scaled = add_up([judge], scale.linear[0])
    return replace(scaled, bias=scaled.bias + scale.bias)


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
