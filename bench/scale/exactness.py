"""What Recall loses by scoring a bounded set of candidates."""

from collections.abc import Iterator
from contextlib import closing
from statistics import fmean
from unittest.mock import patch

import numpy as np

from bench.measuring import Row
from bench.stores.seed import labelled_sets
from bench.stores.shelf import Shelf, user_name
from harkback_server.evaluation import measures
from harkback_server.recall import pipeline
from harkback_server.recall.question import Question
from harkback_server.service import Service
from harkback_server.settings import load_settings
from harkback_server.turns import DEFAULT_TENANT, SECOND, UserName

_EVERY = 6  # of the questions; scoring 100,000 turns takes about a second for each


def against_scoring_every_turn(shelf: Shelf, most: int) -> Iterator[Row]:
    turns = min(most, 100_000)
    asked = [
        (each, question)
        for each in labelled_sets(shelf.data)
        for question in each.questions
        if question.evidence
    ]
    asked = asked[::_EVERY]

    def every_turn(history, _probe, allowed, *_rest):
        return np.flatnonzero(allowed & (history.passages.count.values > 0))

    with (
        closing(Service(load_settings(flags={"data": shelf.store(turns)}))) as service,
        service.working_sets.use(UserName(DEFAULT_TENANT, user_name())) as working_set,
    ):

        def recall_at_10(recall_set, question) -> float:
            now = int(recall_set.now.timestamp()) * SECOND
            unbound = Question(
                question.query, now, recall_set.time_zone, token_budget=10**6, min_confidence=0
            )
            found = pipeline.recall(working_set, unbound, working_set.space.recaller)
            sources = dict.fromkeys(turn.number for memory in found.memories for turn in memory.sources)
            top = [
                working_set.history.turns[working_set.history.row_of(number)] for number in list(sources)[:10]
            ]
            theirs = [turn.id for turn in top if turn.call_id.startswith(f"{recall_set.user}/")]
            return measures.recall(theirs, question.evidence)

        fast = fmean(recall_at_10(*each) for each in asked)
        with patch.object(pipeline, "find_seeds", every_turn):
            whole = fmean(recall_at_10(*each) for each in asked)
    yield (
        f"recall@10 at {turns:,} turns, {len(asked)} questions: the fast path; scoring every turn",
        f"{fast:.3f}; {whole:.3f}",
    )
