"""Recall, from the question to the packed memories."""

import time
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

from harkback_server.concurrency.right_of_way import give_way
from harkback_server.errors import InvalidInputError
from harkback_server.language.embedder import Embedder
from harkback_server.language.lexicon import load_lexicon
from harkback_server.language.noise import is_small_talk
from harkback_server.metrics import RECALL_STAGE_SECONDS
from harkback_server.recall.confidence import keep_if_confident
from harkback_server.recall.decay import decay
from harkback_server.recall.facts import add_facts, current_first, narrow_to_banks
from harkback_server.recall.filters import allowed_turns
from harkback_server.recall.follow_up import complete
from harkback_server.recall.hits import Allowed, Ranking, Topic
from harkback_server.recall.links import follow_links
from harkback_server.recall.memory import Recollection
from harkback_server.recall.pack import pack
from harkback_server.recall.probe import make_probe
from harkback_server.recall.question import Question
from harkback_server.recall.rank import rank
from harkback_server.recall.ranker import Ranker, load_ranker
from harkback_server.recall.recurrence import keep_level
from harkback_server.recall.rerank import DEFAULT_CROSS_ENCODER, CrossEncoder, rerank
from harkback_server.recall.seeds import find_seeds
from harkback_server.recall.settings import RecallSettings
from harkback_server.recall.shapes import give_shapes
from harkback_server.recall.signals import describe_candidates
from harkback_server.recall.spans import find_span
from harkback_server.recall.standing import embed_concerns
from harkback_server.recall.tokens import count_tokens
from harkback_server.recall.understand import understand

if TYPE_CHECKING:
    from harkback_server.working_set import WorkingSet

_READ_AHEAD = 1_000_000  # characters of turns not yet indexed that one question makes findable by keyword


@dataclass(frozen=True, slots=True)
class Recaller:
    """The models and settings that every question shares."""

    embedder: Embedder
    settings: RecallSettings
    ranker: Ranker
    cross_encoder: CrossEncoder | None

    @classmethod
    def load(cls, embedder: Embedder, settings: RecallSettings) -> "Recaller":
        # Word lists load on first use, which should not be in the middle of a call.
        load_lexicon()
        count_tokens("warm")
        embed_concerns(embedder)
        cross_encoder = None
        if settings.rerank or settings.rerank_model:
            cross_encoder = CrossEncoder(
                settings.rerank_model or DEFAULT_CROSS_ENCODER, settings.rerank_file, settings.rerank_depth
            )
        return cls(embedder, settings, load_ranker(settings.ranker), cross_encoder)


_seconds_of = cache(RECALL_STAGE_SECONDS.labels)


class _Laps:
    """Charges each stage with the time since the one before it ended."""

    def __init__(self) -> None:
        self._ended = time.perf_counter()
        self._laps: list[tuple[str, float]] = []

    def end(self, stage: str) -> None:
        started, self._ended = self._ended, time.perf_counter()
        self._laps.append((stage, self._ended - started))
        give_way()  # a recall for an interim transcript does

    def report(self) -> None:
        for stage, seconds in self._laps:
            _seconds_of(stage).observe(seconds)


def recall(
    working_set: "WorkingSet", question: Question, recaller: Recaller, footer: str = ""
) -> Recollection:
    """Call it under the user's lock. `footer` is a last line for the context, counted in its budget."""
    if question.rerank and not recaller.cross_encoder:
        raise InvalidInputError("the server has no cross-encoder; set `recall.rerank_model`", "rerank")
    history, facts = working_set.history, working_set.facts
    laps = _Laps()
    history.read_new_turns(_READ_AHEAD)
    allowed = narrow_to_banks(history, facts, question, allowed_turns(history, question))
    topics = [complete(history, topic, question.recent_turns) for topic in understand(question, history)]
    laps.end("understand")
    rankings = [_answer(working_set, question, topic, allowed, recaller, laps) for topic in topics]
    rankings = [give_shapes(history, facts, question, ranking, allowed) for ranking in rankings]
    past_since = partial(facts.past_since, as_of=question.as_of)
    recollection = pack(history, question, rankings, allowed, past_since, footer)
    laps.end("pack")
    laps.report()
    return recollection


def _answer(
    working_set: "WorkingSet",
    question: Question,
    topic: Topic,
    allowed: Allowed,
    recaller: Recaller,
    laps: _Laps,
) -> Ranking:
    history, facts, settings = working_set.history, working_set.facts, recaller.settings
    least = settings.min_confidence if question.min_confidence is None else question.min_confidence
    if topic.only_time:
        hits = find_span(history, question, topic, allowed)
        laps.end("span")
        if hits or topic.told:
            return Ranking(topic, hits, float(bool(hits)))
        topic = replace(topic, only_time=False)
    if not history.size or (least > 0 and is_small_talk(topic.text)):
        return Ranking(topic, [], 0.0)

    probe = make_probe(history, topic, recaller.embedder)
    laps.end("embed")
    seeds = find_seeds(history, probe, allowed, working_set.nearest, question.limit)
    laps.end("seeds")
    if not len(seeds):
        return Ranking(topic, [], 0.0)
    candidates = describe_candidates(history, probe, seeds, allowed)
    hits, confidence = rank(history, question, candidates, recaller.ranker)
    laps.end("rank")
    if recaller.cross_encoder and (settings.rerank if question.rerank is None else question.rerank):
        hits = rerank(history, topic, hits, recaller.cross_encoder, question.deadline)
        laps.end("rerank")
    hits = keep_level(hits, follow_links(history, working_set.graph, probe, hits, allowed, question.hops))
    laps.end("links")
    hits = add_facts(history, facts, question, probe, hits, allowed, recaller.embedder)
    laps.end("facts")
    hits = decay(history, topic, hits, question.now, question.decay or settings.default_decay)
    hits = current_first(hits)
    laps.end("decay")
    return keep_if_confident(Ranking(topic, hits, confidence), least)
