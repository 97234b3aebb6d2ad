"""Recall sets, turned into what the ranker learns from by the code that serves Recall."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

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


class Origin(StrEnum):
    LABELLED = "labelled"  # as the recall set has it
    CUT_DOWN = "cut down"  # asked of a part of the history
    BARE_TOPIC = "bare topic"  # made from a word of the history
    PLANTED = "planted"  # written, like its answer, for no history in particular
    UNRELATED = "unrelated"  # written for no history in particular


@dataclass(frozen=True, slots=True)
class Example:
    """One question with one history. It has several fields of candidates if it has several topics."""

    user: str
    labels: SetQuestion
    question: Question
    history: History
    evidence: frozenset[int]  # rows; none if this history does not hold the answer
    fields: tuple[tuple[Topic, Candidates], ...]
    origin: Origin = Origin.LABELLED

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


def _microseconds(moment: datetime) -> int:
    return round(moment.timestamp() * SECOND)
