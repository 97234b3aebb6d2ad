"""What Recall returns."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from harkback_server.recall.hits import Step
from harkback_server.recall.question import Shape
from harkback_server.turns import Turn


@dataclass(frozen=True, slots=True)
class Explanation:
    relevance: float
    decay: float
    salience: float
    signals: Mapping[str, float]
    path: tuple[Step, ...] = ()


class Memory(msgspec.Struct, frozen=True, gc=False):
    text: str
    said_at: int
    score: float
    sources: tuple[Turn, ...]  # the turns that matched, best first, or that a fact was drawn from
    context_sources: tuple[Turn, ...] = ()  # neighbours, shown only so that it reads well
    shape: Shape = Shape.TURN
    id: str = ""  # of the fact or episode
    bank: str = ""
    past: bool = False
    topic: str = ""
    happened: tuple[int, int] | None = None  # when the thing that it tells of happened, if it says
    explanation: Explanation | None = None


@dataclass(frozen=True, slots=True)
class Recollection:
    memories: tuple[Memory, ...] = ()
    context: str = ""
    confidence: float = 0.0
    tokens: int = 0
