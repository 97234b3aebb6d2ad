"""Recall sets, turned into what the ranker learns from by the code that serves Recall."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from harkback_server.evaluation.recall_set import RecallSet, SetQuestion
from harkback_server.history.history import History
from harkback_server.language.analysis import analyse
from harkback_server.language.embedder import Embedder
from harkback_server.recall.hits import Topic
from harkback_server.recall.probe import make_probe
from harkback_server.recall.question import Question
from harkback_server.recall.seeds import find_seeds
from harkback_server.recall.signals import Candidates, describe_candidates
from harkback_server.recall.understand import understand
from harkback_server.turns import SECOND, Role, Turn

Analysed = tuple[Turn, bytes]


@dataclass(frozen=True, slots=True)
class Example:
    """One question with one history. It has several fields of candidates if it has several topics."""

    user: str
    labels: SetQuestion
    question: Question
    history: History
    evidence: frozenset[int]  # rows; none if this history does not hold the answer
    fields: tuple[tuple[Topic, Candidates], ...]

    @property
    def answers(self) -> NDArray[np.bool_]:
        """Which candidates of the first field are evidence."""
        return np.isin(self.fields[0][1].rows, list(self.evidence))


def analyse_set(recall_set: RecallSet, embedder: Embedder) -> list[Analysed]:
    analysed: list[Analysed] = []
    for call in recall_set.calls:
        previous = None
        for given in call.turns:
            said_at, role = _microseconds(given.at or call.started_at), Role[given.role.upper()]
            turn = Turn(
                call.id, given.id, given.text, said_at, role, given.speaker or "", number=len(analysed) + 1
            )
            analysed.append((turn, analyse(embedder, turn, previous, recall_set.time_zone)))
            previous = turn
    return analysed


def build_history(analysed: Sequence[Analysed], embedder: Embedder) -> History:
    history = History(embedder.width)
    history.add_turns([turn for turn, _ in analysed])
    history.add_analyses([(turn.number, blob) for turn, blob in analysed])
    return history


def make_example(
    recall_set: RecallSet, labels: SetQuestion, history: History, embedder: Embedder
) -> Example | None:
    """None for a question that the ranker is not asked, such as one that is only about a time."""
    if not history.size:
        return None
    now = _microseconds(recall_set.now) if recall_set.now else int(history.said_at.max())
    question = Question(labels.query, now, recall_set.time_zone)
    fields = []
    for topic in understand(question, history):
        if topic.only_time:
            return None
        probe = make_probe(history, topic, embedder)
        seeds = find_seeds(history, probe, history.alive, lambda vector, count: None, question.limit)
        fields.append((topic, describe_candidates(history, probe, seeds, history.alive)))
    wanted = set(labels.evidence)
    evidence = frozenset(row for row, turn in enumerate(history.turns) if turn.id in wanted)
    return Example(recall_set.user, labels, question, history, evidence, tuple(fields))


def vary(
    recall_set: RecallSet, labels: SetQuestion, analysed: Sequence[Analysed], embedder: Embedder, seed: int
) -> Iterator[Example]:
    """The question again, of a history without its answer and of a short one with it.

    Recall sets have few questions without an answer and no new users, and confidence has to know both.
    """
    random = np.random.default_rng(seed)
    wanted = {*labels.evidence, *labels.stale}
    places = np.array([place for place, (turn, _) in enumerate(analysed) if turn.id in wanted])
    if not len(places):
        return
    calls = {analysed[place][0].call_id for place in places}
    others = np.array(
        [place for place, (turn, _) in enumerate(analysed) if turn.call_id not in calls], np.int64
    )
    reach = random.integers(3)
    around = np.unique((places[:, None] + np.arange(-reach, reach + 1)).clip(0, len(analysed) - 1))
    few = others[random.integers(len(others) + 1) :][: int(np.exp(random.uniform(0, 5)))]
    for kept in (others if random.random() < 0.6 else few, np.union1d(around, few[1:])):
        history = build_history([analysed[place] for place in kept], embedder)
        if example := make_example(recall_set, labels, history, embedder):
            yield example


def _microseconds(moment: datetime) -> int:
    return round(moment.timestamp() * SECOND)
