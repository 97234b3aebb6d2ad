"""What passes between the stages of Recall. A row is a turn's place in the user's `History`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from harkback_server.dates import Span
from harkback_server.recall.question import Shape

# For each row, whether it may be returned or shown: stored, passing the filter, and not excluded.
Allowed = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Topic:
    """One thing that the query asks about."""

    text: str  # what to search for, without the words that named a time
    spans: tuple[Span, ...] = ()  # the times named, or those of `call_ids`
    call_ids: tuple[str, ...] = ()  # the calls named, as in "our third call"
    only_time: bool = False  # asks for all that was said in `spans` or `call_ids`
    order: Literal["first", "last", "every"] | None = None  # "the first time", "how many times"
    told: bool = False  # asks what was said at that time, rather than what happened then
    about_past: bool = False  # asks about an earlier time, so the newer memory is not the better one
    holiday: str = ""  # the one that named the time, if any


@dataclass(frozen=True, slots=True)
class Step:
    """One hop through the graph: from a turn (or from the query), through an entity, to the next turn."""

    entity_id: str
    entity_name: str
    from_call_id: str = ""  # with `from_turn_id`, empty when the query itself named the entity
    from_turn_id: str = ""


@dataclass(frozen=True, slots=True)
class Summary:
    """A fact or an episode, shown in place of the turns that it was drawn from."""

    shape: Shape
    id: str
    text: str
    rows: tuple[int, ...]  # its sources, best first
    bank: str = ""


class Hit(msgspec.Struct, frozen=True, gc=False):
    """A memory before it is packed. Stages take and return lists of these, best first.

    It is copied dozens of times for each question, which takes a dataclass twenty times as long.
    """

    row: int  # the turn, or the best source of `summary`
    relevance: float  # from 0 to 1: the chance that it is part of the answer
    passages: tuple[tuple[int, int], ...] = ()  # character ranges of the turn, best first; empty: all alike
    signals: Mapping[str, float] = {}  # filled only for `explain`
    path: tuple[Step, ...] = ()  # set if it was reached through the graph; then it does not decay
    summary: Summary | None = None
    durable: bool = False  # does not decay
    half_life: int | None = None  # its bank's; None: the question's
    floor: float | None = None  # its bank's; None: the question's
    leads: int = 0  # from 1: its place ahead of better scores, as the answer that holds now
    standing: bool = False  # a lasting fact that bears on the question, which may not name it
    past: bool = False  # a later fact has superseded it
    sure: bool = False  # vouched for by a later stage, so it is returned however low the confidence
    # Set by the decay stage.
    decay: float = 1.0
    score: float = 0.0


@dataclass(frozen=True, slots=True)
class Ranking:
    topic: Topic
    hits: list[Hit]  # best first, and more than the question's limit where there are more
    confidence: float
