import os
import time

import pytest

from harkback import HarkbackError
from harkback_server.errors import SetupError
from harkback_server.history.history import History
from harkback_server.recall.hits import Hit, Topic
from harkback_server.recall.rerank import DEFAULT_CROSS_ENCODER, CrossEncoder, rerank
from harkback_server.recall.settings import RecallSettings
from harkback_server.turns import Turn

TOPIC = Topic("How much did the new roof cost?")
HITS = [Hit(0, 0.5), Hit(1, 0.4), Hit(2, 0.1)]


@pytest.fixture(scope="module")
def encoder():
    model = os.environ.get("HARKBACK_TEST_CROSS_ENCODER", DEFAULT_CROSS_ENCODER)
    try:
        return CrossEncoder(model, RecallSettings().rerank_file, depth=2)
    except SetupError:
        pytest.skip(f"cannot fetch {model}; set HARKBACK_TEST_CROSS_ENCODER to a folder that holds it")


@pytest.fixture
def history():
    history = History(4)
    texts = ["There is a cat on the roof.", "The new roof cost nine thousand pounds.", "The roof cost a lot."]
    history.add_turns(
        [Turn(str(number), "t", text, 0, number=number) for number, text in enumerate(texts, 1)]
    )
    return history


def test_the_top_hits_trade_places_and_each_place_keeps_its_relevance(history, encoder):
    reranked = rerank(history, TOPIC, HITS, encoder, None)
    assert [(hit.row, hit.relevance) for hit in reranked] == [(1, 0.5), (0, 0.4), (2, 0.1)]


def test_with_no_time_left_the_order_stands(history, encoder):
    assert rerank(history, TOPIC, HITS, encoder, time.monotonic()) == HITS


def test_asking_for_it_without_a_model_names_the_setting(client, user):
    client.remember(user, "c", "The new roof cost nine thousand pounds.")
    with pytest.raises(HarkbackError, match=r"recall\.rerank_model"):
        client.recall(user, TOPIC.text, rerank=True)
