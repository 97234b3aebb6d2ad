from datetime import UTC, datetime

import pytest

from harkback_server.transcripts import ReadOptions, read_calls

AT = datetime(2024, 3, 12, 9, 30, tzinfo=UTC)


@pytest.fixture
def turns_of():
    """The turns of a transcript that holds one call, which began at 09:30 on 12 March 2024 unless it says."""

    def read(source, name="", **options):
        [call] = read_calls(source, ReadOptions(**{"at": AT} | options), name)
        return call.turns

    return read


@pytest.fixture
def said(turns_of):
    return lambda *args, **options: [(turn.speaker, turn.text) for turn in turns_of(*args, **options)]


@pytest.fixture
def times(turns_of):
    return lambda *args, **options: [
        turn.said_at.strftime("%Y-%m-%d %H:%M:%S") for turn in turns_of(*args, **options)
    ]
