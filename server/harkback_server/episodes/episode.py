"""The middle shape of memory, between the turn and the fact."""

from collections.abc import Iterable, Set

import msgspec

from harkback_server.facts.statement import Statement

Place = tuple[int, int]  # a turn's `said_at` and `arrival`, which order a call


class Episode(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Consecutive turns of one call, or one note. Its vector is the mean of theirs."""

    call_id: str
    turns: tuple[int, ...]  # turn numbers, in the order spoken
    title: str
    first: Place
    last: Place
    cues: dict[int, tuple[str, ...]] = {}  # by turn number
    statements: tuple[Statement, ...] = ()

    @property
    def id(self) -> int:
        """Unique for one user."""
        return self.turns[0]

    @property
    def started_at(self) -> int:
        return self.first[0]

    @property
    def ended_at(self) -> int:
        return self.last[0]

    def with_statements(self, statements: Iterable[Statement]) -> "Episode":
        return msgspec.structs.replace(self, statements=tuple(statements))

    def without(self, removed: Set[int]) -> "Episode | None":
        """What is left when turns go. The title may quote them, so it goes too."""
        turns = tuple(number for number in self.turns if number not in removed)
        cues = {number: cues for number, cues in self.cues.items() if number not in removed}
        statements = tuple(each for each in self.statements if removed.isdisjoint(each.sources))
        return Episode(self.call_id, turns, "", self.first, self.last, cues, statements) if turns else None
