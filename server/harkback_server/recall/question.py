"""What a caller asks of Recall."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from harkback_server.turns import DAY, Role, Turn


class Shape(StrEnum):
    TURN = "turn"
    EPISODE = "episode"
    FACT = "fact"


class DecayMode(StrEnum):
    BOUNDED = "bounded"  # relevance × (floor + (1 − floor) × recency)
    MULTIPLY = "multiply"  # relevance × 2^(−age / half-life)
    BLEND = "blend"  # alpha × relevance + beta × recency
    NONE = "none"


@dataclass(frozen=True, slots=True)
class Decay:
    mode: DecayMode = DecayMode.BOUNDED
    half_life: int = 30 * DAY
    floor: float = 0.75
    alpha: float = 0.8
    beta: float = 0.2


@dataclass(frozen=True, slots=True)
class Filter:
    """Which turns may be returned. An empty field allows all, and a turn must pass every field."""

    since: int | None = None  # inclusive
    until: int | None = None  # exclusive
    call_ids: frozenset[str] = frozenset()
    roles: frozenset[Role] = frozenset()
    tags: frozenset[str] = frozenset()  # the turn has all of them
    metadata: Mapping[str, str] = field(default_factory=dict)  # the turn has all of these pairs


@dataclass(frozen=True, slots=True)
class Question:
    query: str
    now: int
    time_zone: str = "UTC"
    limit: int = 10
    token_budget: int = 500
    hops: int = 3
    min_confidence: float | None = None  # None: the default; 0: the best matches, however weak
    filter: Filter = field(default_factory=Filter)
    explain: bool = False
    recent_turns: tuple[Turn, ...] = ()  # oldest first; only their text, role and speaker are read
    topics: tuple[str, ...] = ()  # the caller's own split of the query
    decay: Decay | None = None  # None: as the settings say
    rerank: bool | None = None  # None: as the settings say
    deadline: float | None = None  # on the clock of `time.monotonic`
    shapes: frozenset[Shape] = frozenset()  # empty: a mix
    banks: frozenset[str] = frozenset()  # empty: all
    as_of: int | None = None
    exclude: frozenset[tuple[str, str]] = frozenset()  # (call id, turn id) of turns already in the prompt
    known_fact_ids: frozenset[str] = frozenset()  # facts already in the prompt
