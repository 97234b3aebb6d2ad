"""One user's turns, as columns. A row is a turn's place here, in the journal's order. It never moves."""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harkback_server.history.arrays import Column, Rows, Scores, offsets, runs
from harkback_server.history.passages import Passages
from harkback_server.language.analysis import TIME, analyse_words, decode_analysis
from harkback_server.language.embedder import Vectors, unit
from harkback_server.language.terms import term_id, term_ids
from harkback_server.turns import NO_CALL, Turn

Label = str | tuple[str, str]  # a tag, or a key of metadata with its value

_REMOVED = Turn(NO_CALL, "", "", 0)
_BYTES_A_TURN = 450  # of the Python objects around its text


def labels(tags: Iterable[str], metadata: Mapping[str, str]) -> list[Label]:
    return [*tags, *metadata.items()]


class History:
    """Not safe between threads: reads and writes go under the user's lock."""

    def __init__(self, width: int) -> None:
        self.turns: list[Turn] = []
        self.passages = Passages(width)
        self.speakers: Counter[str] = Counter()  # turns by the speaker's name
        self.size = 0  # turns that have not been removed
        self._numbers = Column(np.int64)
        self._said_at = Column(np.int64)
        self._roles = Column(np.int8)
        self._speaker = Column(np.uint32)  # a hash of the name
        self._alive = Column(np.bool_)
        self._analysed = Column(np.bool_)
        self._call = Column(np.int64)
        self._position = Column(np.int32)
        self._before = Column(np.int64)
        self._after = Column(np.int64)
        self._first_event = Column(np.int64)
        self._event_count = Column(np.int32)
        self._events = Column(np.int64, 2)
        self._event_rows = Column(np.int64)
        self._calls: dict[str, list[int]] = {}
        self._call_order: list[str] | None = None
        self._labelled: defaultdict[Label, array[int]] = defaultdict(lambda: array("q"))
        self._unread: list[int] = []
        self._text_bytes = 0
        self._show_columns()

    def _show_columns(self) -> None:
        self.numbers = self._numbers.values
        self.said_at = self._said_at.values
        self.roles = self._roles.values
        self.alive = self._alive.values
        self.analysed = self._analysed.values
        self.call = self._call.values  # equal for the turns of one call; each note has its own
        self.position = self._position.values  # in its call, from 0
        self.before = self._before.values  # the adjacent row in the same call, or -1
        self.after = self._after.values

    def __len__(self) -> int:
        """The number of rows, removed ones included."""
        return len(self.turns)

    @property
    def nbytes(self) -> int:
        columns = sum(part.nbytes for part in vars(self).values() if isinstance(part, Column | Passages))
        return columns + self._text_bytes + _BYTES_A_TURN * self.size

    def add_turns(self, turns: Sequence[Turn]) -> None:
        """In the order of their numbers, each above any that came before."""
        start = len(self.turns)
        self.turns += turns
        self.size += len(turns)
        self._numbers.extend([turn.number for turn in turns])
        self._said_at.extend([turn.said_at for turn in turns])
        self._roles.extend(np.frombuffer(bytes([turn.role for turn in turns]), np.int8))
        self._alive.grow(len(turns))[:] = True
        self._call.extend(np.arange(start, len(self.turns)))
        self._before.grow(len(turns))[:] = self._after.grow(len(turns))[:] = -1
        for column in (self._analysed, self._position, self._first_event, self._event_count):
            column.grow(len(turns))
        self._show_columns()
        self.passages.add_rows(len(turns))
        self._add_speakers([turn.speaker for turn in turns])
        self._unread += range(start, len(self.turns))
        self._text_bytes += sum([len(turn.text) for turn in turns])

        added: defaultdict[str, list[int]] = defaultdict(list)
        for row, turn in enumerate(turns, start):
            added[turn.call_id].append(row)
            if turn.tags or turn.metadata:
                for label in labels(turn.tags, turn.metadata):
                    self._labelled[label].append(row)
        added.pop(NO_CALL, None)
        self._join_calls(added)

    def add_analyses(self, blobs: Sequence[tuple[int, bytes]]) -> None:
        """Takes pairs of a turn's number and its blob. Turns that are absent or have one are passed over."""
        rows = self.rows_of([number for number, _ in blobs])
        wanted = np.flatnonzero(rows >= 0)
        wanted = wanted[~self.analysed[rows[wanted]]]
        rows, analyses = rows[wanted], [decode_analysis(blobs[place][1]) for place in wanted.tolist()]
        self.analysed[rows] = True

        unread = np.flatnonzero(self.passages.count.values[rows] == 0)
        self.passages.add_words(rows[unread], [analyses[place] for place in unread.tolist()])
        embedded = [place for place, analysis in enumerate(analyses) if analysis.vectors]
        self.passages.add_vectors(rows[embedded], [analyses[place] for place in embedded])

        counts = np.array([len(analysis.events) for analysis in analyses], np.int64) // (2 * TIME.itemsize)
        self._first_event.values[rows] = len(self._events.values) + offsets(counts)
        self._event_count.values[rows] = counts
        self._event_rows.extend(rows.repeat(counts))
        self._events.extend(np.frombuffer(b"".join([each.events for each in analyses]), TIME).reshape(-1, 2))
        while self._unread and self.analysed[self._unread[-1]]:
            self._unread.pop()

    def read_new_turns(self, characters: int) -> None:
        """Makes turns that still wait for the indexer findable by keyword: about this much, newest first."""
        rows = []
        while self._unread and characters > 0:
            row = self._unread.pop()
            if self.alive[row] and not self.passages.count.values[row]:
                rows.append(row)
                characters -= len(self.turns[row].text)
        if rows:
            self.passages.add_words(np.array(rows), [analyse_words(self.turns[row]) for row in rows])

    def remove(self, numbers: Iterable[int]) -> None:
        rows = np.unique(self.rows_of(list(numbers)))
        rows = rows[rows >= 0]
        gone = [self.turns[row] for row in rows.tolist()]
        self.alive[rows] = False
        self.before[rows] = self.after[rows] = -1
        self.size -= len(rows)
        self.passages.remove(rows)
        self.speakers -= Counter(turn.speaker for turn in gone)
        self._text_bytes -= sum(len(turn.text) for turn in gone)
        for row in rows.tolist():
            self.turns[row] = _REMOVED
        shrunk = {}
        for call_id in {turn.call_id for turn in gone} - {NO_CALL}:
            self._call_order = None
            if kept := [row for row in self._calls.pop(call_id) if self.alive[row]]:
                shrunk[call_id] = kept
        self._join_calls(shrunk)

    def row_of(self, number: int) -> int | None:
        row = bisect_left(self.numbers.data, number)  # for one value, numpy takes twice as long
        is_there = row < len(self.turns) and self.turns[row].number == number
        return row if is_there and self.alive.item(row) else None

    def rows_of(self, numbers: ArrayLike) -> Rows:
        """-1 for a number that is absent."""
        numbers = np.asarray(numbers, np.int64)
        if not self.turns:
            return np.full(len(numbers), -1)
        rows = np.minimum(self.numbers.searchsorted(numbers), len(self.turns) - 1)
        return np.where((self.numbers[rows] == numbers) & self.alive[rows], rows, -1)

    def call_ids(self) -> Sequence[str]:
        """Oldest first."""
        if self._call_order is None:
            self._call_order = sorted(self._calls, key=lambda call_id: self._place(self._calls[call_id][0]))
        return self._call_order

    def call_rows(self, call_id: str) -> Rows:
        """In the order spoken."""
        return np.array(self._calls.get(call_id, ()), np.int64)

    def spoken_by(self, rows: Rows, speakers: Sequence[str]) -> NDArray[np.bool_]:
        """[speaker, row]"""
        return np.equal.outer(term_ids(speakers), self._speaker.values[rows])

    def labelled(self, label: Label) -> Rows:
        """Some of them may have been removed."""
        return np.array(self._labelled.get(label, ()), np.int64)

    def happened(self, row: int) -> list[tuple[int, int]]:
        """When the things that a turn tells of happened, as far as it says."""
        first = self._first_event.values[row]
        spans = self._events.values[first : first + self._event_count.values[row]]
        return [(start, end) for start, end in spans.tolist()]

    def events(self, rows: Rows | None = None) -> tuple[Rows, NDArray[np.int64]]:
        """The row and the (start, end) of every event, or of those that `rows` tell of."""
        if rows is None:
            return self._event_rows.values, self._events.values
        events = runs(self._first_event.values[rows], self._event_count.values[rows])
        return self._event_rows.values[events], self._events.values[events]

    def idf(self, terms: Sequence[str]) -> Scores:
        """How rare each stem is in this history."""
        counts = self.passages.holders(term_ids(terms))
        return np.log((len(self.turns) + 1) / (counts + 0.5)).astype(np.float32)

    def similarity(self, rows: ArrayLike, vector: Vectors) -> Scores:
        """The cosine of each turn's nearest passage, and 0 for a turn without a vector."""
        rows = np.asarray(rows, np.int64)
        counts = self.passages.count.values[rows]
        [cosines] = self.passages.cosines(self.passages.of(rows), vector)
        nearest = np.zeros(len(rows), np.float32)
        nearest[counts > 0] = np.maximum.reduceat(cosines, offsets(counts)[counts > 0])
        return nearest

    def vectors(self, rows: ArrayLike) -> Vectors:
        """One unit vector for each turn, and zeros for a turn that has none."""
        rows = np.asarray(rows, np.int64)
        counts = self.passages.count.values[rows]
        vectors = self.passages.vectors(self.passages.of(rows))
        sums = np.zeros((len(rows), vectors.shape[1]), np.float32)
        sums[counts > 0] = np.add.reduceat(vectors, offsets(counts)[counts > 0])
        return unit(sums)

    def _add_speakers(self, names: list[str]) -> None:
        counts = Counter(names)
        self._speaker.extend(list(map({name: term_id(name) for name in counts}.get, names)))
        del counts[""]
        self.speakers.update(counts)

    def _place(self, row: int) -> tuple[int, int]:
        turn = self.turns[row]
        return turn.said_at, turn.arrival or turn.number

    def _join_calls(self, added: Mapping[str, list[int]]) -> None:
        """Only the part of each call that changes is linked again."""
        changed: list[int] = []
        tails = []
        for call_id, new in added.items():
            rows = self._calls.setdefault(call_id, [])
            kept = len(rows)
            rows += sorted(new, key=self._place)
            if kept and self._place(rows[kept]) < self._place(rows[kept - 1]):
                rows.sort(key=self._place)
                kept = 0
            if not kept:
                self._call_order = None
            else:
                self.after[rows[kept - 1]] = rows[kept]
            changed += rows[kept:]
            tails.append((rows[0], rows[kept - 1] if kept else -1, kept, len(rows) - kept))
        if changed:
            self._link(np.array(changed), *np.array(tails).T)

    def _link(self, rows: Rows, first: Rows, previous: Rows, starts: Rows, counts: Rows) -> None:
        """`rows` are the ends of some calls, end to end. The other arrays have a value for each call."""
        self.call[rows] = first.repeat(counts)
        self.position[rows] = runs(starts, counts)
        self.before[rows[1:]], self.after[rows[:-1]] = rows[:-1], rows[1:]
        self.before[rows[offsets(counts)]] = previous
        self.after[rows[counts.cumsum() - 1]] = -1
