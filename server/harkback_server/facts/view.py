"""One user's episodes and facts, as their working set holds them."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Connection

from harkback_server.episodes.episode import Episode
from harkback_server.facts.cues import FOR_GOOD
from harkback_server.facts.ledger import Ledger
from harkback_server.facts.settings import DEFAULT_BANKS, Bank
from harkback_server.facts.statement import Statement
from harkback_server.journal.episodes import episode_changes
from harkback_server.turns import User

_BYTES_A_TURN = 200
_BYTES_A_STATEMENT = 2500


class FactView:
    """Not safe between threads: reads and writes go under the user's lock. Turns are known by number."""

    def __init__(self, banks: Mapping[str, Bank] = DEFAULT_BANKS) -> None:
        self.banks = banks
        self.ledger = Ledger()
        self.episodes: dict[int, Episode] = {}
        self.episode_of: dict[int, Episode] = {}
        self.cues: dict[int, tuple[str, ...]] = {}
        self.statements_from: dict[int, tuple[Statement, ...]] = {}  # by their first source
        self._cued: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)  # sorted times and numbers
        self._banked: defaultdict[str, set[int]] = defaultdict(set)
        self._revision = 0

    @property
    def nbytes(self) -> int:
        return _BYTES_A_TURN * len(self.episode_of) + _BYTES_A_STATEMENT * len(self.ledger.statements)

    def catch_up(self, connection: Connection, user: User) -> None:
        if changes := episode_changes(connection, user.key, self._revision):
            self.replace({id: episode for _, id, episode in changes})
            self._revision = changes[-1][0]

    def replace(self, episodes: Mapping[int, Episode | None]) -> None:
        """Takes episodes by id. None removes one."""
        for id in episodes.keys() & self.episodes.keys():
            self._remove(self.episodes.pop(id))
        for episode in filter(None, episodes.values()):
            self._add(episode)

    def latest_with(self, cue: str, count: int) -> list[int]:
        """Turns with this cue, latest first."""
        return [number for _, number in reversed(self._cued.get(cue, [])[-count:])]

    def is_withdrawn(self, number: int, as_of: int | None) -> bool:
        """Whether facts were drawn from the turn and none of them holds."""
        found = [self.ledger.fact_of(statement, as_of) for statement in self.statements_from.get(number, ())]
        return bool(found) and all(fact is None or fact.until is not None for fact in found)

    def turns_in(self, banks: Collection[str]) -> list[int]:
        """The turns that the facts of these banks were drawn from. No banks means all."""
        return [number for bank in banks or self._banked for number in self._banked.get(bank, ())]

    def past_since(self, number: int, as_of: int | None = None) -> int | None:
        """When something that the turn says stopped being true, or was corrected."""
        ends = (self.ended_at(statement, as_of) for statement in self.statements_from.get(number, ()))
        return min((end for end in ends if end is not None), default=None)

    def ended_at(self, statement: Statement, as_of: int | None) -> int | None:
        fact = self.ledger.fact_of(statement, as_of)
        return fact.until if fact else self.ledger.corrected_at(statement)

    def _add(self, episode: Episode) -> None:
        self.episodes[episode.id] = episode
        self.episode_of.update(dict.fromkeys(episode.turns, episode))
        lasting = {
            each.sources[0]
            for each in episode.statements
            if each.pinned or (each.durable and each.bank != "events")
        }
        marked = (
            episode.cues | {n: (*episode.cues.get(n, ()), FOR_GOOD) for n in lasting}
            if lasting
            else episode.cues
        )
        self.cues.update(marked)
        for number, cues in marked.items():
            for cue in cues:
                insort(self._cued[cue], (episode.started_at, number))
        for statement in episode.statements:
            number = statement.sources[0]
            self.statements_from[number] = (*self.statements_from.get(number, ()), statement)
            self._banked[statement.bank].add(number)
            self.ledger.add(statement)

    def _remove(self, episode: Episode) -> None:
        for number in episode.turns:
            del self.episode_of[number]
            self.statements_from.pop(number, None)
            for cue in self.cues.pop(number, ()):
                del self._cued[cue][bisect_left(self._cued[cue], (episode.started_at, number))]
        for statement in episode.statements:
            self._banked[statement.bank].discard(statement.sources[0])
            self.ledger.remove(statement)
