import os
import threading
from contextlib import closing

import pytest

from harkback_server.errors import UnavailableError
from harkback_server.indexing.indexer import Indexer
from harkback_server.indexing.model_stage import ModelStage
from harkback_server.indexing.settings import IndexingSettings
from harkback_server.indexing.stage import Stage
from harkback_server.indexing.workers import Workers
from harkback_server.journal.calls import store_turns
from harkback_server.journal.migrate import migrate
from harkback_server.journal.outputs import read_outputs
from harkback_server.journal.progress import record_progress
from harkback_server.journal.sqlite import SqliteJournal
from harkback_server.journal.users import ensure_user
from harkback_server.turns import Turn, UserName


@pytest.fixture
def journal(tmp_path):
    with closing(SqliteJournal(tmp_path / "journal.db")) as journal:
        migrate(journal)
        yield journal


@pytest.fixture
def indexer(journal):
    indexer = Indexer(journal, 1, lambda user_key: None)
    yield indexer
    indexer.stop()
    indexer.join()


def store(journal, name, texts):
    with journal.write() as connection:
        key = ensure_user(connection, UserName("t", name)).key
        numbers = store_turns(connection, key, "c", [Turn("c", text, text, 0) for text in texts])
    return {key: numbers[-1]}


def forever():
    return True


class Recorder(Stage):
    batch_size = 10

    def __init__(self, journal):
        super().__init__(journal, "recorder")
        self.seen = []
        self.broken = threading.Event()

    def advance(self, user, changes):
        if self.broken.is_set():
            raise ValueError(changes.added[0].text)
        with self.journal.write() as connection:
            record_progress(connection, user.key, self.name, changes.up_to)
        self.seen += [turn.text for turn in changes.added]


def test_a_small_history_does_not_wait_behind_an_import(journal, indexer):
    imported = [f"import {n}" for n in range(200)]
    targets = store(journal, "big", imported) | store(journal, "small", [f"live {n}" for n in range(8)])
    indexer.start([stage := Recorder(journal)])
    indexer.wait_for(stage, targets, forever)
    assert stage.seen.index("live 7") < 20
    assert [text for text in stage.seen if "import" in text] == imported


def test_a_failing_stage_is_reported_without_the_users_words_and_recovers(journal, indexer, caplog):
    targets = store(journal, "ann", ["a secret"])
    stage = Recorder(journal)
    stage.broken.set()
    indexer.start([stage])
    with pytest.raises(UnavailableError, match="recorder: ValueError"):
        indexer.wait_for(stage, targets, forever)
    assert indexer.problems()
    assert "secret" not in str([vars(record) for record in caplog.records])
    stage.broken.clear()
    indexer.wait_for(stage, targets, forever)
    assert (stage.seen, indexer.problems()) == (["a secret"], [])


def touchy_model(all_heard):
    for heard in all_heard:
        if heard.turn.text == "crash":
            os._exit(1)
        if heard.turn.text == "raise":
            raise ValueError
    return [heard.turn.text.encode() for heard in all_heard]


def test_a_turn_that_breaks_the_model_or_its_process_does_not_stop_the_others(journal, indexer):
    [(key, seq)] = store(journal, "ann", ["one", "raise", "two", "crash", "three"]).items()
    with closing(Workers(IndexingSettings(workers=1, niceness=0))) as workers:
        indexer.start([stage := ModelStage(journal, workers, "touchy", touchy_model)])
        indexer.wait_for(stage, {key: seq}, forever)
    with journal.read() as connection:
        assert [blob for _, blob in read_outputs(connection, key, "touchy", 0, seq)] == [
            b"one",
            b"two",
            b"three",
        ]


def test_a_wait_ends_when_an_earlier_stage_keeps_failing(journal, indexer):
    targets = store(journal, "ann", ["hello"])
    first, second = Recorder(journal), Recorder(journal)
    first.broken.set()
    second.name, second.follows = "second", [first]
    indexer.start([first, second])
    with pytest.raises(UnavailableError, match="recorder"):
        indexer.wait_for(second, targets, forever)
