"""The middle shape of memory, between the turn and the fact."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Episode:
    """Consecutive turns of one call. It is removed with any of its turns, and the rest are grouped again."""

    call_id: str
    turns: tuple[int, ...]  # turn numbers, in the order spoken
    title: str
    started_at: int
    ended_at: int

    @property
    def id(self) -> int:
        """Unique for one user, and the same after a rebuild."""
        return self.turns[0]
