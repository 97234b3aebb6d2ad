"""What `bench.fuzz` runs. Each function imports one parser and returns the check for one input.

The imports are inside, so that the fuzzer instruments only what a target needs. An input's length
chooses among its options, which keeps the seeds plain samples.
"""

import io
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from typing import TypeVar

T = TypeVar("T")
Check = Callable[[bytes], None]

_ZONES = ("UTC", "Europe/Dublin", "America/Santiago", "Pacific/Kiritimati", "Australia/Lord_Howe")
# A leap day, a change of the clocks, and the first and last days that the service accepts.
_MOMENTS = tuple(
    int(datetime(*day, tzinfo=UTC).timestamp()) * 1_000_000
    for day in ((2024, 2, 29, 23), (2023, 10, 29, 1), (1900, 1, 1), (2199, 12, 31))
)


def _choose(options: Sequence[T], data: bytes) -> T:
    return options[len(data) % len(options)]


def _text(data: bytes) -> str:
    """Protobuf lets only UTF-8 through."""
    return data.decode(errors="ignore")


def _turns(data: bytes) -> list:
    """A call in which the caller and the agent take a line each."""
    from harkback_server.turns import Role, Turn

    said_at, speaker = _choose(_MOMENTS, data), _choose(("", "Orla", "Speaker 1"), data)
    return [
        Turn("call", str(n), text, said_at, Role.USER if n % 2 else Role.AGENT, speaker, number=n, arrival=n)
        for n, text in enumerate(filter(None, _text(data).split("\n")), 1)
    ]


def transcripts() -> Check:
    from harkback.turns import turn_message
    from harkback_server.transcripts import ReadOptions, TranscriptError, read_calls

    def check(data: bytes) -> None:
        at = _choose((None, datetime(2024, 3, 12, tzinfo=UTC)), data)
        options = ReadOptions(at=at, time_zone=_choose(_ZONES, data))
        with suppress(TranscriptError):
            for call in read_calls(data, options, _choose(("", "call.txt", "2024-03-12 call"), data)):
                for turn in call.turns:
                    turn_message(turn)

    return check


def record_files() -> Check:
    from harkback_server.errors import InvalidInputError
    from harkback_server.records.batches import read_batches
    from harkback_server.records.files.options import DateOrder, FileOptions
    from harkback_server.records.files.reading import read_file

    def check(data: bytes) -> None:
        with tempfile.NamedTemporaryFile(buffering=0) as file, suppress(InvalidInputError):
            file.write(data)
            options = FileOptions(dates=_choose((None, *DateOrder), data))
            for batch in read_file(Path(file.name), options, lambda _remark: None).batches:
                read_batches(batch, None, False, nesting=64, most=20_000)

    return check


def record_batches() -> Check:
    from harkback_server.errors import InvalidInputError
    from harkback_server.records.batches import read_batches
    from harkback_server.records.collection import Collection
    from harkback_server.records.loading import apply_changes

    def check(data: bytes) -> None:
        key_field = _choose((None, None, "id"), data)
        try:
            batches = read_batches(_text(data).encode(), key_field, bool(key_field), nesting=64, most=20_000)
        except InvalidInputError:
            return
        for batch in batches:  # whatever is accepted must load
            with tempfile.TemporaryDirectory() as folder:
                collection = Collection(1, "records", is_plaid=batch.is_plaid)
                apply_changes(Path(folder), collection, True, list(enumerate(batch.blocks)))

    return check


def link_rows() -> Check:
    from harkback_server.cli.rows import FileFormat, read_rows
    from harkback_server.errors import InvalidInputError

    def check(data: bytes) -> None:
        for format in FileFormat:
            file = io.StringIO(data.decode("utf-8-sig", "surrogateescape"), newline="")
            with suppress(InvalidInputError):
                list(read_rows(file, format, ["text"]))

    return check


def dates() -> Check:
    from harkback_server.dates import describe, find_times, with_dates

    def check(data: bytes) -> None:
        text, now, zone = _text(data), _choose(_MOMENTS, data), _choose(_ZONES, data)
        for phrase in find_times(text, now, zone):
            assert 0 <= phrase.start < phrase.end <= len(text)
            describe(phrase.span, zone)
        with_dates(text, now, zone)

    return check


def queries() -> Check:
    from harkback_server.history.history import History
    from harkback_server.recall.question import Question
    from harkback_server.recall.understand import understand

    history = History(width=1)
    history.add_turns(_turns(b"My knee aches.\nSince when?\nSince the trip to Sligo in May."))

    def check(data: bytes) -> None:
        if (query := _text(data)).strip():
            assert understand(Question(query, _choose(_MOMENTS, data), _choose(_ZONES, data)), history)

    return check


def mentions() -> Check:
    from harkback_graph.linking.linker import Linker
    from harkback_graph.mentions.finder import MentionFinder
    from harkback_server.entities.stage import utterance_of

    finder = MentionFinder()

    def check(data: bytes) -> None:
        linker, turns = Linker(), _turns(data)
        for turn, parsed in zip(turns, finder.parse([(turn.text, 0) for turn in turns]), strict=True):
            for mention in linker.link(utterance_of(turn), parsed).mentions:
                assert 0 <= mention.start < mention.end <= len(turn.text)

    return check


def distiller() -> Check:
    from harkback_server.facts.cues import find_cues
    from harkback_server.facts.local_distiller import distil_locally
    from harkback_server.facts.meaning import make_statement

    def check(data: bytes) -> None:
        turns, zone = _turns(data), _choose(_ZONES, data)
        for turn in turns:
            find_cues(turn)
        for draft in distil_locally(turns, zone):
            make_statement(draft, turns[draft.sources[0] - 1], zone)

    return check


def passages() -> Check:
    from harkback_server.language.analysis import analyse_words
    from harkback_server.language.noise import is_noise
    from harkback_server.language.passages import split_passages, text_to_embed

    def check(data: bytes) -> None:
        for turn in _turns(data):
            ranges = split_passages(turn)
            assert "".join(turn.text[start:end] for start, end in ranges) == turn.text
            for start, end in ranges:
                text_to_embed(turn, start, end)
            analyse_words(turn)
            is_noise(turn, turn)

    return check


def context() -> Check:
    from harkback_server.recall.context import CLOSING, make_line, speaker_label
    from harkback_server.recall.excerpts import shorten
    from harkback_server.turns import Turn

    def check(data: bytes) -> None:
        text = _text(data)
        label = speaker_label(Turn("call", "1", text, 0, speaker=text))
        for words in (text, shorten(text, 40), shorten(text, 90, from_end=True)):
            shown = make_line(0, label, words).shown
            assert len(shown.splitlines()) == 1
            assert CLOSING not in shown.lower()

    return check


def cypher() -> Check:
    from harkback_graph.cypher import CypherError, check_cypher

    def check(data: bytes) -> None:
        with suppress(CypherError):
            check_cypher(_text(data))

    return check


def user_export() -> Check:
    from harkback_server.errors import InvalidInputError
    from harkback_server.facts.settings import FactSettings
    from harkback_server.facts.view import FactView
    from harkback_server.forgetting import delete_user
    from harkback_server.journal.migrate import migrate
    from harkback_server.journal.sqlite import SqliteJournal
    from harkback_server.journal.users import find_user
    from harkback_server.limits import Limits
    from harkback_server.portability.exporting import export_user
    from harkback_server.portability.importing import import_user
    from harkback_server.turns import UserName

    def ignore(*_arguments: object) -> None:
        pass

    journal, name = SqliteJournal(Path(tempfile.mkdtemp()) / "journal.db"), UserName("default", "orla")
    migrate(journal)
    # A real journal, with no indexer behind it. Records have a target of their own.
    service = SimpleNamespace(
        journal=journal,
        limits=Limits(),
        indexer=SimpleNamespace(skip=ignore, notify=ignore),
        records=SimpleNamespace(put=ignore),
        episodes=None,
        drop_user=ignore,
    )

    def check(data: bytes) -> None:
        try:
            import_user(service, io.BytesIO(data), lambda _id: name)
        except InvalidInputError:
            return
        with journal.read() as connection:  # whatever is accepted must be readable
            FactView(FactSettings().banks).catch_up(connection, find_user(connection, name))
        export_user(journal, name, io.BytesIO())
        delete_user(service, name)

    return check


def requests() -> Check:
    from harkback.v1 import call_pb2, graph_pb2, memory_pb2, record_pb2
    from harkback_server.errors import InvalidInputError
    from harkback_server.limits import Limits
    from harkback_server.rpc import decoding

    kinds = (memory_pb2.RememberRequest, call_pb2.StreamCallRequest, graph_pb2.QueryGraphRequest)
    kinds += (record_pb2.DeleteRecordsRequest,)
    decoding.SMALL_REQUEST = decoding._SMALL_PART = 0  # so that it reads inputs as short as the fuzzer's
    limits = Limits(request_turns=50)

    def check(data: bytes) -> None:
        for kind in kinds:
            with suppress(InvalidInputError):
                decoding.decode(data, kind.DESCRIPTOR, limits)

    return check


TARGETS: dict[str, Callable[[], Check]] = {
    target.__name__: target
    for target in (
        transcripts,
        record_files,
        record_batches,
        link_rows,
        dates,
        queries,
        mentions,
        distiller,
        passages,
        context,
        cypher,
        user_export,
        requests,
    )
}
