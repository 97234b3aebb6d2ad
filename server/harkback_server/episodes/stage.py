"""The stage of the indexer that groups turns into episodes as they arrive."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from sqlalchemy import Connection

from harkback_server.concurrency.right_of_way import give_way
from harkback_server.episodes.episode import Episode
from harkback_server.episodes.grouping import Stretch, group_stretches
from harkback_server.errors import UnavailableError
from harkback_server.facts.distillation import Distillation
from harkback_server.facts.schedule import Schedule
from harkback_server.indexing.stage import Stage
from harkback_server.indexing.workers import Workers
from harkback_server.journal import episodes
from harkback_server.journal.database import Journal
from harkback_server.journal.episodes import State, Stored
from harkback_server.journal.links import packed_links
from harkback_server.journal.outputs import read_outputs, still_stored
from harkback_server.journal.progress import record_progress
from harkback_server.journal.turns import turns_by_number
from harkback_server.journal.users import touch
from harkback_server.turns import NO_CALL, Changes, Turn, User

# New turns can move the boundaries just before them.
_EPISODES_RECONSIDERED = 2
_ATTEMPTS = 5


class EpisodeStage(Stage):
    """It also lends its clock and its part in Flush to distillation, which works from the episodes."""

    batch_size = 128

    def __init__(
        self,
        journal: Journal,
        workers: Workers,
        analysis: Stage,
        width: int,
        link: Stage,
        distillation: Distillation,
        notify: Callable[[int, int], None],
    ) -> None:
        super().__init__(journal, episodes.STAGE, [analysis, link])
        self._workers = workers
        self._distillation = distillation
        self._schedule = Schedule(distillation, notify)
        self._model = (analysis.name, width)

    def follow(self, analysis: Stage, width: int) -> None:
        """For a new embedding model. No vector is kept, so the episodes that exist stay as they are."""
        self.follows = [analysis, self.follows[1]]
        self._model = (analysis.name, width)

    def advance(self, user: User, changes: Changes) -> None:
        if not any(self._regroup(user, changes) for _ in range(_ATTEMPTS)):
            raise UnavailableError("episodes kept changing while they were being grouped")

    def tick(self) -> None:
        self._schedule.tick()

    def settle(self, user_keys: Collection[int]) -> None:
        self._distillation.settle(user_keys)

    def problems(self) -> list[str]:
        outage = self._distillation.outage
        return [f"the distiller's endpoint fails ({outage}); the local distiller stands in"] if outage else []

    def close(self) -> None:
        self._distillation.close()

    def _regroup(self, user: User, changes: Changes) -> bool:
        """False if something that it read was changed before it could write."""
        model, width = self._model
        with self.journal.read() as connection:
            work = list(_stretches(connection, user.key, changes, model))
        stretches = [stretch for stretch, _ in work]
        pause = self._distillation.settings.pause_seconds
        grouped = self._workers.run(group_stretches, stretches, width, pause) if work else []

        read = {stored.episode.id: stored for _, old in work for stored in old}
        numbers = {turn.number for stretch in stretches for turn in stretch.turns}
        new = {episode.id: episode for episodes_of_one in grouped for episode in episodes_of_one}
        written = [
            Stored(episode, State.DISTILLING)
            for episode in new.values()
            if _differs(episode, read.get(episode.id))
        ]
        give_way()
        with self.journal.write(user.key) as connection:
            if not touch(connection, user.key):
                return True
            if episodes.unchanged(connection, user.key, read.values()) != read.keys():
                return False
            if still_stored(connection, user.key, numbers) != numbers:
                return False
            record_progress(connection, user.key, self.name, changes.up_to)
            episodes.write_episodes(connection, user.key, written, read.keys() - new.keys())
        return True


def _stretches(
    connection: Connection, user_key: int, changes: Changes, model: str
) -> Iterator[tuple[Stretch, list[Stored]]]:
    """For each call that changed, the turns to group afresh and the episodes that they replace."""
    added: defaultdict[str, list[Turn]] = defaultdict(list)
    places: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for turn in changes.added:
        added[turn.call_id].append(turn)
        places[turn.call_id].append((turn.said_at, turn.arrival))
    if changes.removed:
        for stored in episodes.episodes_in_state(connection, user_key, State.GROUPING):
            places[stored.episode.call_id] += (stored.episode.first, stored.episode.last)

    for call_id, touched in places.items():
        numbers = {turn.number for turn in added[call_id]}
        old: list[Stored] = []
        if call_id == NO_CALL:  # a fact added through the API comes with its episode
            numbers -= episodes.episodes_by_id(connection, user_key, numbers).keys()
        else:
            span = (min(touched), max(touched))
            old = episodes.episodes_around(connection, user_key, call_id, *span, _EPISODES_RECONSIDERED)
            numbers.update(number for stored in old for number in stored.episode.turns)
        yield _stretch(connection, user_key, numbers, old, model), old
        give_way()


def _stretch(
    connection: Connection, user_key: int, numbers: set[int], old: Sequence[Stored], model: str
) -> Stretch:
    turns = sorted(
        turns_by_number(connection, user_key, numbers).values(), key=lambda t: (t.said_at, t.arrival)
    )
    analyses = {
        number: blob
        for first, last in _runs(numbers)
        for number, blob in read_outputs(connection, user_key, model, first - 1, last)
    }
    return Stretch(
        turns, analyses, packed_links(connection, user_key, numbers), [stored.episode for stored in old]
    )


def _runs(numbers: set[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    ordered = sorted(numbers)
    return zip(
        (n for n in ordered if n - 1 not in numbers),
        (n for n in ordered if n + 1 not in numbers),
        strict=True,
    )


def _differs(episode: Episode, old: Stored | None) -> bool:
    return old is None or old.state is State.GROUPING or old.episode.turns != episode.turns
