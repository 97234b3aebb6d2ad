"""Groups a stretch of a call into episodes. It runs in a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from harkback_server.episodes.boundaries import find_boundaries
from harkback_server.episodes.episode import Episode
from harkback_server.episodes.titles import make_title
from harkback_server.facts.cues import find_cues
from harkback_server.language.analysis import passage_vectors
from harkback_server.language.embedder import unit
from harkback_server.turns import NO_CALL, Turn


@dataclass(frozen=True, slots=True)
class Stretch:
    turns: Sequence[Turn]  # consecutive, in order
    analyses: Mapping[int, bytes]  # by turn number
    links: Mapping[int, bytes]
    earlier: Sequence[Episode]  # how some of these turns were grouped until now


def group_stretches(stretches: Sequence[Stretch], width: int, pause_seconds: float) -> list[list[Episode]]:
    return [_group(stretch, width, pause_seconds) for stretch in stretches]


def _group(stretch: Stretch, width: int, pause_seconds: float) -> list[Episode]:
    turns = stretch.turns
    if not turns:
        return []
    vectors = np.zeros((len(turns), width), np.float32)
    for row, turn in enumerate(turns):
        if blob := stretch.analyses.get(turn.number):
            vectors[row] = passage_vectors(blob, width).sum(axis=0)
    starts = (
        range(len(turns))
        if turns[0].call_id == NO_CALL
        else find_boundaries(turns, unit(vectors), pause_seconds)
    )
    return [_episode(turns[start:end], stretch) for start, end in pairwise([*starts, len(turns)])]


def _episode(turns: Sequence[Turn], stretch: Stretch) -> Episode:
    """Statements follow their turns, so that facts stay readable until the episode is distilled again."""
    numbers = tuple(turn.number for turn in turns)
    first, last = ((turn.said_at, turn.arrival) for turn in (turns[0], turns[-1]))
    statements = tuple(
        kept
        for episode in stretch.earlier
        for statement in episode.statements
        if (kept := statement.within(numbers))
    )
    cues = {turn.number: found for turn in turns if (found := find_cues(turn))}
    return Episode(turns[0].call_id, numbers, make_title(turns, stretch.links), first, last, cues, statements)
