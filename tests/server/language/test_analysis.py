from datetime import UTC, datetime

import numpy as np
import pytest

from harkback_server.language.analysis import analyse, decode_analysis, passage_vectors
from harkback_server.language.embedder import load_embedder
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.turns import DAY, SECOND, Role, Turn


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(EmbeddingSettings())


def blob(embedder, text, before=None, role=Role.USER, said_at=0):
    previous = before and Turn("c", "p", before, said_at, Role.AGENT)
    return analyse(embedder, Turn("c", "t", text, said_at, role), previous)


@pytest.mark.parametrize(
    ("text", "before", "role"),
    [
        ("Hello!", None, Role.USER),
        ("ok thanks so much bye", "I've booked it.", Role.USER),
        ("Good morning, how can I help you today?", None, Role.AGENT),
        ("I'm fine, thank you.", "Hi, how are you?", Role.USER),
        ("Yes.", "I've booked it.", Role.USER),
        ('{"status": "ok", "rows": [1, 2]}', None, Role.TOOL),
        ('[{"id": 1}]', "Shall I look?", Role.TOOL),
        ("...", None, Role.USER),
    ],
)
def test_noise_gets_no_vector(embedder, text, before, role):
    assert not len(passage_vectors(blob(embedder, text, before, role), embedder.width))


@pytest.mark.parametrize(
    ("text", "before"),
    [
        ("Yes.", "Are you allergic to penicillin?"),
        ("no", "do you still smoke"),
        ("The second one.", "Window or aisle?"),
        ("Hello, my boiler has burst.", None),
        ("[laughs] I sold the boat [sighs]", None),
        ("はい、引っ越しました", None),
    ],
)
def test_an_answer_or_a_statement_gets_a_vector(embedder, text, before):
    assert len(passage_vectors(blob(embedder, text, before), embedder.width)) == 1


def test_the_turn_before_leaves_no_trace(embedder):
    assert blob(embedder, "Yes.", "Are you pregnant?") == blob(embedder, "Yes.", "Is the door red?")


def test_a_kept_vector_is_all_but_the_models_own(embedder):
    [kept] = passage_vectors(blob(embedder, "I keep bees on the roof."), embedder.width)
    assert kept @ embedder.embed_query("I keep bees on the roof.") > 0.999


def test_yesterday_is_counted_from_when_it_was_said(embedder):
    day = int(datetime(2021, 3, 12, tzinfo=UTC).timestamp()) * SECOND
    events = decode_analysis(blob(embedder, "I fell yesterday", said_at=day + DAY // 2)).events
    assert np.frombuffer(events, np.int64).tolist() == [day - DAY, day]
