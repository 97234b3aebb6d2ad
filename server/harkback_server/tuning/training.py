"""Gradient descent for the ranker's networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from harkback_server.history.arrays import offsets
from harkback_server.recall.network import Floats, Network


@dataclass(frozen=True, slots=True)
class Lesson:
    """Rows of signals, and which of them are right."""

    signals: Floats
    right: NDArray[np.bool_]
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class Schedule:
    units: int = 0
    epochs: int = 20
    rate: float = 0.01
    batch: int = 32  # lessons
    shrink: float = 0.002  # pulls the linear weights toward zero
    hidden_shrink: float = 0.01
    dropout: float = 0.0


# The slope of a loss for each row, given the rows' outputs, which rows are right, and the lessons' lengths.
Slope = Callable[[Floats, NDArray[np.bool_], NDArray[np.int64]], Floats]


def outranking(merit: Floats, right: NDArray[np.bool_], counts: NDArray[np.int64]) -> Floats:
    """Each right row should win a softmax against its lesson's wrong rows, not against other right ones."""
    starts = offsets(counts)
    odds = np.exp((merit - np.maximum.reduceat(merit, starts).repeat(counts)).clip(-30))
    wrong = np.add.reduceat(odds * ~right, starts).repeat(counts)
    pull = right / (odds + wrong) / np.add.reduceat(right, starts, dtype=np.float32).clip(1).repeat(counts)
    push = odds * np.add.reduceat(pull, starts).repeat(counts)
    return np.asarray(np.where(right, -wrong * pull, push), np.float32)


def being_right(merit: Floats, right: NDArray[np.bool_], counts: NDArray[np.int64]) -> Floats:
    """Logistic loss, so that the output is the log-odds of being right."""
    return np.asarray(expit(merit) - right, np.float32)


def train(
    lessons: Sequence[Lesson], slope: Slope, schedule: Schedule, seed: int = 0, base: Network | None = None
) -> Network:
    """With `base`, the result is what should be added to it."""
    random = np.random.default_rng(seed)
    everything = np.concatenate([lesson.signals for lesson in lessons])
    mean, spread = everything.mean(axis=0), everything.std(axis=0) + 0.05
    scaled = [(lesson.signals - mean) / spread for lesson in lessons]
    given = [base(lesson.signals) if base else np.zeros(len(lesson.right), np.float32) for lesson in lessons]
    weights = np.array([lesson.weight for lesson in lessons], np.float32)
    weights /= weights.mean() * schedule.batch

    width, units = len(mean), schedule.units
    starting = (
        np.zeros(width),
        0,
        random.normal(0, width**-0.5, (width, units)),
        np.zeros(units),
        np.zeros(units),
    )
    parts = linear, bias, hidden, hidden_bias, output = [np.array(part, np.float32) for part in starting]
    shrinks = (schedule.shrink, 0, schedule.hidden_shrink, 0, schedule.hidden_shrink)
    descent = _Adam(parts, schedule.rate, schedule.epochs * -(-len(lessons) // schedule.batch))
    for _ in range(schedule.epochs):
        order = random.permutation(len(lessons))
        for batch in np.split(order, range(schedule.batch, len(order), schedule.batch)):
            signals = np.concatenate([scaled[each] for each in batch])
            counts = np.array([len(scaled[each]) for each in batch])
            kept = ((random.random((len(batch), units)) >= schedule.dropout) / (1 - schedule.dropout)).astype(
                np.float32
            )
            before = signals @ hidden + hidden_bias
            gates = (before > 0) * kept.repeat(counts, axis=0)
            active = before * gates
            merit = (
                signals @ linear + active @ output + bias + np.concatenate([given[each] for each in batch])
            )
            right = np.concatenate([lessons[each].right for each in batch])
            error = slope(merit, right, counts) * weights[batch].repeat(counts)
            inner = gates * output * error[:, None]
            slopes = (error @ signals, error.sum(), signals.T @ inner, inner.sum(axis=0), error @ active)
            descent.step(
                [each + shrink * part for each, shrink, part in zip(slopes, shrinks, parts, strict=True)]
            )
    # The scaling is folded in, so that serving needs none.
    linear, hidden = linear / spread, hidden / spread[:, None]
    return Network(linear, bias - mean @ linear, hidden, hidden_bias - mean @ hidden, output)


def add_up(networks: Sequence[Network], share: float = 1.0) -> Network:
    """One network whose output is `share` times the sum of theirs."""
    linear, bias, hidden, hidden_bias, output = (
        [getattr(network, part.name) for network in networks] for part in fields(Network)
    )
    return Network(
        share * np.sum(linear, axis=0),
        np.array(share * np.sum(bias), np.float32),
        np.hstack(hidden),
        np.concatenate(hidden_bias),
        share * np.concatenate(output),
    )


class _Adam:
    """Changes `parts` in place, at a rate that falls evenly to nothing."""

    def __init__(self, parts: list[Floats], rate: float, steps: int) -> None:
        self._parts, self._rate, self._steps, self._taken = parts, rate, steps, 0
        self._means = [np.zeros_like(part) for part in parts]
        self._squares = [np.zeros_like(part) for part in parts]

    def step(self, slopes: list[Floats]) -> None:
        self._taken += 1
        rate = (
            self._rate
            * (1 - self._taken / self._steps)
            * (1 - 0.99**self._taken) ** 0.5
            / (1 - 0.9**self._taken)
        )
        for part, mean, square, slope in zip(self._parts, self._means, self._squares, slopes, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            part -= rate * mean / (np.sqrt(square) + 1e-6)
            part[np.abs(part) < 1e-12] = 0  # numbers near the smallest float are many times slower
