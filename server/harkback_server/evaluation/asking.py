"""Puts a recall set's questions to the service, and scores each answer."""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial

from harkback import Client
from harkback.v1.memory_pb2 import RecallResponse
from harkback_server.evaluation import measures
from harkback_server.evaluation.measures import FoundMention, Pairs, Returned
from harkback_server.evaluation.recall_set import RecallSet, SetQuestion

_NO_BUDGET = 1_000_000
_WHOLE_SPAN = 1000


@dataclass(frozen=True, slots=True)
class Options:
    k: int = 10
    hops: int | None = None  # None: the service's default
    token_budget: int = 0  # of the in-context request; 0: the service's default
    kinds: Collection[str] = ()  # empty: all
    skipped_kinds: Collection[str] = ()

    def questions(self, recall_set: RecallSet) -> list[SetQuestion]:
        wanted = (each for each in recall_set.questions if not self.kinds or each.kind in self.kinds)
        return [each for each in wanted if each.kind not in self.skipped_kinds]


@dataclass(frozen=True, slots=True)
class Outcome:
    """One question's scores. A measure that does not apply to it is None."""

    user: str
    id: str
    kind: str
    query: str
    answerable: bool
    # Of the request with every option at its default.
    empty: bool
    tokens: int
    milliseconds: float
    in_context: float | None = None
    # Of the requests that the budget does not bind.
    recall: float | None = None
    span_f1: float | None = None
    current_first: bool | None = None
    missed: tuple[str, ...] = ()  # the evidence that is not in the top k


def ask(client: Client, user_id: str, recall_set: RecallSet, options: Options) -> Iterator[Outcome]:
    texts = turn_texts(recall_set)
    recall = partial(client.recall, user_id, now=recall_set.now, hops=options.hops)
    recall("hello, what do you remember")  # loading the user is not part of a question's time
    call_of = {turn.id: call.id for call in recall_set.calls for turn in call.turns}
    call_sizes = Counter(call_of.values())
    for question in options.questions(recall_set):
        evidence = question.evidence
        started = time.perf_counter()
        default = recall(question.query, token_budget=options.token_budget)
        milliseconds = 1000 * (time.perf_counter() - started)
        outcome = partial(
            Outcome,
            user=recall_set.user,
            id=question.id,
            kind=question.kind,
            query=question.query,
            answerable=bool(evidence),
            empty=not default.memories,
            tokens=default.tokens,
            milliseconds=milliseconds,
        )
        if not evidence:
            yield outcome()
            continue
        # A question whose evidence is every turn of its calls asks for a span.
        per_call = Counter(call_of.get(turn, "") for turn in set(evidence))
        is_span = all(count == call_sizes[call] > 2 for call, count in per_call.items())
        unbound = partial(recall, question.query, token_budget=_NO_BUDGET)
        ranked = measures.ranked_turns(_returned(unbound(limit=max(options.k, 10), min_confidence=0)))
        yield outcome(
            in_context=measures.recall(
                measures.turns_in_context(_returned(default), default.context, texts), evidence
            ),
            recall=measures.recall(ranked[: options.k], evidence),
            span_f1=measures.span_f1(_returned(unbound(limit=_WHOLE_SPAN)), evidence) if is_span else None,
            current_first=measures.is_current_first(ranked, evidence, question.stale)
            if question.stale
            else None,
            missed=tuple(turn for turn in evidence if turn not in ranked[: options.k]),
        )


def check_links(client: Client, user_id: str, recall_set: RecallSet) -> Pairs:
    found = (
        FoundMention(mention.turn_id, mention.start, mention.end, mention.entity_id)
        for mention in client.list_mentions(user_id)
    )
    return measures.count_pairs(recall_set.entities, found, turn_texts(recall_set))


def turn_texts(recall_set: RecallSet) -> dict[str, str]:
    return {turn.id: turn.text for call in recall_set.calls for turn in call.turns}


def _returned(response: RecallResponse) -> list[Returned]:
    return [
        Returned([each.turn_id for each in memory.sources], [each.turn_id for each in memory.context_sources])
        for memory in response.memories
    ]
