"""Recall's request and response, to and from the pipeline's own types."""

import math
from dataclasses import replace

from harkback.v1 import core_pb2
from harkback.v1 import memory_pb2 as pb
from harkback_server import metrics
from harkback_server.errors import InvalidInputError
from harkback_server.limits import Limits, known_time_zone, required
from harkback_server.recall.memory import Explanation, Memory
from harkback_server.recall.pipeline import recall
from harkback_server.recall.question import Decay, DecayMode, Filter, Question, Shape
from harkback_server.rpc import wire
from harkback_server.rpc.caller import Caller
from harkback_server.service import Service
from harkback_server.turns import DAY, NO_CALL, current_time

_DEFAULTS = Question("", 0)
_SHAPES = {pb.Shape.Value(f"SHAPE_{shape.name}"): shape for shape in Shape}
_SHAPE_NUMBERS = {shape: number for number, shape in _SHAPES.items()}
_DECAY_MODES = {pb.DecayMode.Value(f"DECAY_MODE_{mode.name}"): mode for mode in DecayMode}
_MOST_RECENT_TURNS = 16  # earlier ones are not read


def answer_recall(service: Service, request: pb.RecallRequest, caller: Caller) -> pb.RecallResponse:
    name = caller.user(request.user_id)
    question = read_question(request, service, caller.deadline)
    with service.working_sets.use(name) as working_set:
        if working_set is None:
            metrics.RECALLS.labels("empty").inc()
            return pb.RecallResponse()
        user = working_set.user
        question = replace(question, time_zone=question.time_zone or user.time_zone)
        hint = service.records.hint(user, " ".join([question.query, *question.topics]))
        found = recall(working_set, question, working_set.space.recaller, footer=hint)
    if service.journal.is_shared:
        service.indexer.notify(user.key, user.seq)  # another node may have written
    metrics.RECALLS.labels("found" if found.memories else "empty").inc()
    response = pb.RecallResponse(
        context=found.context,
        confidence=found.confidence,
        tokens=found.tokens,
        records_hint=hint,
        indexing_lag=service.lag(user.key),
    )
    for memory in found.memories:
        _write_memory(memory, response.memories.add())
    return response


def read_question(request: pb.RecallRequest, service: Service, deadline: float | None) -> Question:
    limits = service.limits
    required(request.query.strip(), "query")
    limits.check("query_characters", request.query, "query")
    limits.check("memories", request.limit, "limit")
    limits.check("hops", request.hops, "hops")
    limits.check("topics", request.topics, "topics")
    limits.check("query_characters", sum(map(len, request.topics)), "topics")
    limits.check("request_turns", request.known_turns, "known_turns")
    if request.token_budget < 0:
        raise InvalidInputError("must not be negative", "token_budget")
    if not 0 <= request.min_confidence <= 1:
        raise InvalidInputError("must be from 0 to 1", "min_confidence")
    if not _SHAPES.keys() >= set(request.shapes):
        raise InvalidInputError("holds a number that is not a shape", "shapes")
    now = wire.read_time(request, "now")
    return Question(
        query=request.query,
        now=current_time() if now is None else now,
        time_zone=known_time_zone(request.time_zone),
        limit=request.limit or _DEFAULTS.limit,
        token_budget=request.token_budget or _DEFAULTS.token_budget,
        hops=request.hops if request.HasField("hops") else min(_DEFAULTS.hops, limits.hops),
        min_confidence=request.min_confidence if request.HasField("min_confidence") else None,
        filter=_read_filter(request.filter, limits) if request.filter.ByteSize() else _DEFAULTS.filter,
        explain=request.explain,
        recent_turns=tuple(
            wire.read_turn(turn, NO_CALL, limits, "recent_turns.")
            for turn in request.recent_turns[-_MOST_RECENT_TURNS:]
        ),
        topics=tuple(topic for topic in request.topics if topic.strip()),
        decay=_read_decay(request.decay, service.settings.recall.default_decay)
        if request.HasField("decay")
        else None,
        rerank=request.rerank if request.HasField("rerank") else None,
        deadline=deadline,
        shapes=frozenset(_SHAPES[shape] for shape in request.shapes),
        banks=frozenset(wire.read_ids(request.banks, limits, "banks")),
        as_of=wire.read_time(request, "as_of"),
        exclude=frozenset((source.call_id, source.turn_id) for source in request.known_turns),
        known_fact_ids=frozenset(wire.read_ids(request.known_fact_ids, limits, "known_fact_ids")),
    )


def _read_filter(message: pb.Filter, limits: Limits) -> Filter:
    limits.check("request_turns", len(message.tags) + len(message.metadata), "filter.tags")
    limits.check("request_turns", message.roles, "filter.roles")
    since, until = wire.read_time(message, "since", "filter."), wire.read_time(message, "until", "filter.")
    if since is not None and until is not None and since > until:
        raise InvalidInputError("must not be before `since`", "filter.until")
    return Filter(
        since=since,
        until=until,
        call_ids=frozenset(wire.read_ids(message.call_ids, limits, "filter.call_ids")),
        roles=frozenset(wire.read_role(role, "filter.roles") for role in message.roles),
        tags=frozenset(message.tags),
        metadata=dict(message.metadata),
    )


def _read_decay(message: pb.Decay, default: Decay) -> Decay:
    def number(field: str, otherwise: float, least: float, most: float) -> float:
        value: float = getattr(message, field) if message.HasField(field) else otherwise  # type: ignore[arg-type]
        if not (math.isfinite(value) and least <= value <= most):
            raise InvalidInputError(f"must be from {least:g} to {most:g}", f"decay.{field}")
        return value

    if message.mode and message.mode not in _DECAY_MODES:
        raise InvalidInputError(f"{message.mode} is not a mode", "decay.mode")
    return Decay(
        mode=_DECAY_MODES.get(message.mode, default.mode),
        half_life=round(number("half_life_days", default.half_life / DAY, 0.0001, 100_000) * DAY),
        floor=number("floor", default.floor, 0, 1),
        alpha=number("alpha", default.alpha, 0, 1000),
        beta=number("beta", default.beta, 0, 1000),
    )


def _write_memory(memory: Memory, message: pb.Memory) -> None:
    """In place, since building a message and copying it costs twice as much."""
    message.text, message.score, message.shape = memory.text, memory.score, _SHAPE_NUMBERS[memory.shape]
    message.id, message.bank, message.past, message.topic = memory.id, memory.bank, memory.past, memory.topic
    message.said_at.FromMicroseconds(memory.said_at)
    for turn in memory.sources:
        message.sources.add(call_id=turn.call_id, turn_id=turn.id)
    for turn in memory.context_sources:
        message.context_sources.add(call_id=turn.call_id, turn_id=turn.id)
    if memory.sources:
        first = memory.sources[0]
        message.role, message.speaker = wire.role_number(first.role), first.speaker
        if first.tags or first.metadata:
            message.tags.extend(first.tags)
            message.metadata.update(first.metadata)
    if memory.happened:
        message.happened_from.FromMicroseconds(memory.happened[0])
        message.happened_until.FromMicroseconds(memory.happened[1])
    if memory.explanation:
        message.explanation.CopyFrom(_explanation(memory.explanation))


def _explanation(why: Explanation) -> pb.Explanation:
    path = [
        pb.Hop(
            from_turn=core_pb2.Source(call_id=step.from_call_id, turn_id=step.from_turn_id)
            if step.from_turn_id
            else None,
            entity_id=step.entity_id,
            entity_name=step.entity_name,
        )
        for step in why.path
    ]
    return pb.Explanation(
        relevance=why.relevance, decay=why.decay, salience=why.salience, signals=why.signals, path=path
    )
