"""The link stage: takes each user's parsed turns and corrections in order, and keeps the links."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Iterator, Sequence

from harkback_graph.entities import LinkedTurn, pack_links, unpack_links
from harkback_graph.linking.correcting import apply_correction
from harkback_graph.linking.corrections import Correction, Naming, Relink
from harkback_graph.linking.linker import Linker, Utterance
from harkback_graph.mentions.parsed import ParsedTurn, unpack_parse
from harkback_server.concurrency.right_of_way import give_way
from harkback_server.entities.settings import EntitySettings
from harkback_server.errors import UnavailableError
from harkback_server.indexing.stage import Stage
from harkback_server.journal import links
from harkback_server.journal.database import Journal
from harkback_server.journal.erasures import request_erasure
from harkback_server.journal.outputs import read_outputs
from harkback_server.journal.progress import record_progress
from harkback_server.journal.turns import read_changes, windows
from harkback_server.turns import Changes, Turn, User

_VERSION = 1  # raise it when the linker's choices change, and every history is linked again
_WINDOW = 256  # sequence numbers read at once


class LinkStage(Stage):
    acts_on_removals = True

    def __init__(self, journal: Journal, parse: Stage, settings: EntitySettings) -> None:
        super().__init__(journal, f"link:{_VERSION}:{parse.name}", follows=[parse])
        self._parse = parse.name
        self._most_entities = settings.cached_entities
        self._passes: OrderedDict[int, _Pass] = OrderedDict()  # by user key, the least lately used first
        self._lock = threading.Lock()

    def advance(self, user: User, changes: Changes) -> None:
        with self._lock:
            held = self._passes.pop(user.key, None)  # put back only on success
        removals_seen = max(changes.after, held.removals_seen if held else 0)
        start = self._starting_point(user, changes, removals_seen)
        current = (
            held
            if held and held.reached == start
            else _Pass(self.journal, user.key, self._parse, start, self.stopping)
        )
        if current is not held and (changes.removed or not start):
            current.removals_seen = user.seq
        for after, up_to in _windows(start, changes.after, self.stopping):
            with self.journal.read() as connection:
                earlier = read_changes(connection, user.key, after, up_to)
            current.link(earlier)
        current.link(changes)
        current.keep(self.name)
        self._hold(user.key, current)

    def drop_user(self, user_key: int) -> None:
        with self._lock:
            self._passes.pop(user_key, None)

    def _starting_point(self, user: User, changes: Changes, removals_seen: int) -> int:
        """Linking goes back to before a removed turn, so that nothing learnt from it is left."""
        with self.journal.read() as connection:
            corrections = links.read_corrections(connection, user.key, changes.after, changes.up_to)
            if any(isinstance(correction, Relink) for correction in corrections.values()):
                return 0
            first = (
                links.first_turn_affected(connection, user.key, removals_seen) if changes.removed else None
            )
        return changes.after if first is None else min(first - 1, changes.after)

    def _hold(self, user_key: int, current: "_Pass") -> None:
        with self._lock:
            self._passes[user_key] = current
            total = sum(held.size for held in self._passes.values())
            while total > self._most_entities and len(self._passes) > 1:
                total -= self._passes.popitem(last=False)[1].size


def restore_linker(
    linker: Linker, journal: Journal, user_key: int, up_to: int, stopping: threading.Event
) -> None:
    for window in _windows(0, up_to, stopping):
        with journal.read() as connection:
            turns = links.links_between(connection, user_key, *window)
        for turn in turns:
            give_way()
            linker.restore(turn)


def _windows(after: int, up_to: int, stopping: threading.Event) -> Iterator[tuple[int, int]]:
    for window in windows(after, up_to, _WINDOW):
        if stopping.is_set():  # a long history takes minutes
            raise UnavailableError("the service is stopping")
        yield window


def utterance_of(turn: Turn) -> Utterance:
    return Utterance(turn.number, turn.text, turn.call_id, turn.speaker, turn.by_agent)


class _Pass:
    """One user's linker, and the links that it has made but not yet kept. It is the linker's store."""

    def __init__(
        self, journal: Journal, user_key: int, parse: str, start: int, stopping: threading.Event
    ) -> None:
        self.reached = start
        self.removals_seen = (
            0  # the sequence number up to which removed turns are known to have left no trace
        )
        self._journal = journal
        self._user_key = user_key
        self._parse = parse
        self._unkept: dict[int, tuple[int, bytes]] = {}  # by turn number: `merged_at` and the blob
        self._spent: dict[int, Correction] = {}
        self._linker = Linker(weakref.proxy(self))  # no cycle, so an evicted pass is freed at once
        restore_linker(self._linker, journal, user_key, start, stopping)

    @property
    def size(self) -> int:
        return len(self._linker.profiles.turns) + 100  # an empty linker is not free

    def link(self, changes: Changes) -> None:
        window = (self._user_key, changes.after, changes.up_to)
        with self._journal.read() as connection:
            parses = dict(read_outputs(connection, self._user_key, self._parse, changes.after, changes.up_to))
            before = {turn.number: turn for turn in links.links_between(connection, *window)}
            corrections = links.read_corrections(connection, *window)
        turns = {turn.number: turn for turn in changes.added}
        for number in sorted(turns.keys() | corrections.keys()):
            give_way()
            self.reached = number
            if number in turns:
                parsed = unpack_parse(parses[number]) if parses.get(number) else ParsedTurn()
                self._linker.link(utterance_of(turns[number]), parsed, before.get(number))
                continue
            correction = corrections[number]
            if isinstance(correction, Relink) or not apply_correction(self._linker, number, correction):
                self._spent[number] = correction
        self.reached = changes.up_to

    def read(self, numbers: Sequence[int]) -> Iterator[LinkedTurn]:
        for first in range(0, len(numbers), _WINDOW):
            some = numbers[first : first + _WINDOW]
            with self._journal.read() as connection:
                kept = links.packed_links(connection, self._user_key, some)
            for number in some:
                give_way()
                if data := self._unkept[number][1] if number in self._unkept else kept.get(number):
                    yield unpack_links(data)

    def write(self, turn: LinkedTurn) -> None:
        self._unkept[turn.number] = (self.reached if turn.number < self.reached else 0, pack_links(turn))

    def keep(self, stage: str) -> None:
        """Only what differs is written, so that readers have little to pull after a relink."""
        for first in range(0, len(numbers := list(self._unkept)), _WINDOW):
            give_way()
            with self._journal.read() as connection:
                kept = links.packed_links(connection, self._user_key, numbers[first : first + _WINDOW])
            for number, data in kept.items():
                if self._unkept[number][1] == data:
                    del self._unkept[number]
        with self._journal.write(self._user_key) as connection:
            if record_progress(connection, self._user_key, stage, self.reached):
                links.keep_links(connection, self._user_key, self._unkept)
                links.drop_corrections(connection, self._user_key, self._spent)
                if any(isinstance(correction, Naming) for correction in self._spent.values()):
                    request_erasure(connection, self._user_key)  # the name of a forgotten entity
        self._unkept, self._spent = {}, {}
