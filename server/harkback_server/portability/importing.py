"""Reads an export into a user who is hidden until the last line, so that it lands whole or not at all."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import IO, TYPE_CHECKING, Any

import msgspec
from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from harkback_server.concurrency.right_of_way import give_way
from harkback_server.episodes.episode import Episode
from harkback_server.errors import InvalidInputError
from harkback_server.forgetting import delete_user
from harkback_server.journal import calls, episodes, links, users
from harkback_server.journal.progress import record_progress
from harkback_server.journal.turns import in_lists, turns_by_number
from harkback_server.limits import known_time_zone
from harkback_server.portability import lines
from harkback_server.records.writing import Put
from harkback_server.turns import NO_CALL, STAGING_TENANT, Role, Turn, UserName, current_time

if TYPE_CHECKING:
    from harkback_server.service import Service

_decode: Callable[[bytes], lines.Line] = msgspec.json.Decoder(lines.Line).decode
_ORDER = (lines.TurnLine, lines.CallLine, lines.CorrectionLine, lines.EpisodeLine)
_SPARE_NUMBERS = 10_000_000  # the indexer passes over every number, used or not
_RECORD_BYTES_AT_ONCE = 8 << 20


def import_user(
    service: "Service", file: IO[bytes], name_for: Callable[[str], UserName]
) -> tuple[UserName, int]:
    """`name_for` takes the id in the file. Returns the new user's name and number of turns."""
    read = _read(file, service.limits.request_mib << 20)
    header = next(read, None)
    if not isinstance(header, lines.UserLine):
        raise InvalidInputError("the file does not start as `harkback export` writes it")
    if header.harkback_export > lines.FORMAT:
        raise InvalidInputError(
            f"the file has format {header.harkback_export}; import it with a newer Harkback"
        )
    name = name_for(header.id)
    with service.journal.read() as connection:
        _refuse_if_present(connection, name)
    staged = UserName(STAGING_TENANT, f"{current_time()} {uuid.uuid4().hex}")
    try:
        turn_count = _Import(service, staged, header).run(read)
        with service.journal.write(name) as connection:
            _refuse_if_present(connection, name)
            users.rename_user(connection, staged, name)
    except BaseException as error:
        delete_user(service, staged)
        if isinstance(error, IntegrityError):
            raise InvalidInputError("the file holds the same turn or number twice") from None
        raise
    return name, turn_count


def _refuse_if_present(connection: Connection, name: UserName) -> None:
    if users.find_user(connection, name):
        raise InvalidInputError("that user exists; delete them first, or import under another id", "user_id")


def _read(file: IO[bytes], longest: int) -> Iterator[lines.Line]:
    for place, line in enumerate(iter(lambda: file.readline(longest), b""), 1):
        give_way()
        if line := line.removeprefix(b"\xef\xbb\xbf").strip():
            try:
                yield _decode(line)
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise InvalidInputError(f"line {place} is not a line of an export: {error}") from None


class _Import:
    def __init__(self, service: "Service", staged: UserName, header: lines.UserLine) -> None:
        self._service, self._staged, self._header = service, staged, header
        with service.journal.write(staged) as connection:
            self._key = users.ensure_user(connection, staged, known_time_zone(header.time_zone)).key
        self._turn_count = 0
        self._ended: list[str] = []
        self._is_numbered = False

    def run(self, read: Iterator[lines.Line]) -> int:
        writers: dict[type, Callable[[Connection, Any], None]] = dict(
            zip(_ORDER, (self._turns, self._calls, self._corrections, self._episodes), strict=True)
        )
        collection = None
        for kind, run in groupby(read, type):
            if kind in writers and not self._is_numbered:
                for some in in_lists(run):
                    with self._service.journal.write(self._key) as connection:
                        writers[kind](connection, some)
                continue
            self._finish_numbering()
            if kind is lines.EndLine:
                if next(read, None):
                    raise InvalidInputError("the file goes on after its end; import one user at a time")
                return self._turn_count
            if kind is lines.CollectionLine:
                for collection in run:
                    self._records(collection, iter(()))
            elif kind is lines.RecordLine and collection:
                self._records(collection, run)
            else:
                raise InvalidInputError("the file's lines are not in the order that `harkback export` writes")
        raise InvalidInputError("the file was cut short: it has no end line")

    def _turns(self, connection: Connection, some: Sequence[lines.TurnLine]) -> None:
        turns = [
            Turn(
                line.call_id,
                line.id,
                line.text,
                lines.from_datetime(line.said_at),
                Role[line.role.upper()],
                line.speaker,
                line.tags,
                line.metadata,
                line.salience,
                line.pinned,
                line.interrupted,
                self._number(line.number),
                line.arrival,
            )
            for line in some
        ]
        for turn in turns:
            self._service.limits.check_turn(turn, f"turn {turn.number}: ")
            if turn.role is not Role.NOTE and turn.call_id == NO_CALL:
                raise InvalidInputError(f"turn {turn.number}: only a note has no call")
        calls.insert_turns(connection, self._key, turns)
        self._turn_count += len(turns)

    def _calls(self, _connection: Connection, some: Sequence[lines.CallLine]) -> None:
        self._ended += [line.id for line in some if line.ended]

    def _corrections(self, connection: Connection, some: Sequence[lines.CorrectionLine]) -> None:
        for line in some:
            links.insert_correction(connection, self._key, self._number(line.number), line.correction)

    def _episodes(self, connection: Connection, some: Sequence[lines.EpisodeLine]) -> None:
        turns = turns_by_number(connection, self._key, {number for line in some for number in line.turns})
        written = []
        for line in some:
            used = {*line.cues, *(number for fact in line.facts for number in fact.sources or (0,))}
            if not (used <= set(line.turns) <= turns.keys()):
                raise InvalidInputError(f"the episode at turn {line.turns[0]} points at a turn that it lacks")
            if any(turns[number].call_id != line.call_id for number in line.turns):
                raise InvalidInputError(f"the episode at turn {line.turns[0]} has a turn of another call")
            places = [(turns[number].said_at, turns[number].arrival) for number in line.turns]
            facts = tuple(fact.statement() for fact in line.facts)
            episode = Episode(
                line.call_id, line.turns, line.title, min(places), max(places), line.cues, facts
            )
            written.append(episodes.Stored(episode, episodes.State[line.waiting_for.upper()]))
        episodes.write_episodes(connection, self._key, written)

    def _number(self, number: int) -> int:
        if number > self._header.last_number:
            raise InvalidInputError(f"the number {number} is past the file's `last_number`")
        return number

    def _finish_numbering(self) -> None:
        """Until now the user's sequence was empty, and so the indexer left them alone."""
        if self._is_numbered:
            return
        self._is_numbered = True
        if self._header.last_number > _SPARE_NUMBERS + 100 * self._turn_count:
            raise InvalidInputError("`last_number` is far past what the file holds")
        service, grouped = self._service, min(self._header.episodes_up_to, self._header.last_number)
        service.indexer.skip(self._key, service.episodes, grouped)
        with service.journal.write(self._key) as connection:
            record_progress(connection, self._key, episodes.STAGE, grouped)
            ends = users.take_numbers(connection, self._key, self._header.last_number + len(self._ended))
            calls.mark_ended(connection, self._key, dict(zip(self._ended, reversed(ends), strict=False)))
        service.indexer.notify(self._key, ends.stop - 1)

    def _records(self, collection: Any, run: Iterator[Any]) -> None:
        seen: Counter[bytes] = Counter()
        batch: list[bytes] = []
        size = 0

        def put() -> None:
            array = b"[" + b",".join(batch) + b"]"
            text = b'{"added":%b,"modified":[],"removed":[]}' % array if collection.is_plaid else array
            self._service.records.put(
                self._staged, Put(collection.name, text, collection.key_field, collection.notes), seen
            )

        for line in run:
            batch.append(bytes(line.record))
            if (size := size + len(batch[-1])) > _RECORD_BYTES_AT_ONCE:
                put()
                batch, size = [], 0
        put()
