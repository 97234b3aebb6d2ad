"""Age and salience, which turn relevance into a score."""

from msgspec.structs import replace

from harkback_server.history.history import History
from harkback_server.recall.hits import Hit, Topic
from harkback_server.recall.question import Decay, DecayMode


def decay(history: History, topic: Topic, hits: list[Hit], now: int, rule: Decay) -> list[Hit]:
    """The hits with their scores, best first. Of equal scores the newer comes first."""
    looks_back = topic.about_past or bool(topic.spans) or topic.order == "first"
    scored = []
    for hit in hits:
        turn = history.turns[hit.row]
        ageless = looks_back or turn.pinned or hit.durable or bool(hit.path)
        half_lives = 0 if ageless else max(now - turn.said_at, 0) / (hit.half_life or rule.half_life)
        factor, score = _age(hit.relevance, half_lives, rule.floor if hit.floor is None else hit.floor, rule)
        scored.append(replace(hit, decay=factor, score=score * turn.salience))
    direction = 1 if topic.order == "first" else -1
    return sorted(scored, key=lambda hit: (-hit.score, direction * history.turns[hit.row].said_at))


def _age(relevance: float, half_lives: float, floor: float, rule: Decay) -> tuple[float, float]:
    """The decay, from 0 to 1, and the score that it leaves."""
    # One half after a half-life, like the exponential, which would soon make one year and six look the same.
    recency = 1 / (1 + half_lives)
    match rule.mode:
        case DecayMode.BOUNDED:
            factor = floor + (1 - floor) * recency
        case DecayMode.MULTIPLY:
            factor = 0.5**half_lives
        case DecayMode.BLEND:
            return recency, rule.alpha * relevance + rule.beta * recency
        case DecayMode.NONE:
            factor = 1.0
    return factor, relevance * factor
