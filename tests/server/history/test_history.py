import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harkback_server.history.history import History
from harkback_server.history.postings import Postings
from harkback_server.language.analysis import analyse
from harkback_server.language.embedder import load_embedder
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.language.terms import term_ids, terms
from harkback_server.turns import NO_CALL, Turn

TEXTS = [
    "Okay.",
    "I fell yesterday.",
    "The boiler is leaking all over the floor again. My plumber says that the valve has to be replaced.",
]


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(EmbeddingSettings())


@pytest.fixture(scope="module")
def blobs(embedder):
    return {text: analyse(embedder, Turn("c", "t", text, 0), None) for text in TEXTS}


def holders(history, word):
    return history.passages.holders(term_ids(terms(word))).item()


def as_seen(history, vector):
    """All that a reader can learn, by turn number rather than by row."""
    number = dict(enumerate(history.numbers.tolist())) | {-1: None}
    turns = [
        (number[row], number[history.before[row]], number[history.after[row]], history.position[row])
        for row in np.flatnonzero(history.alive)
    ]
    rows = np.flatnonzero(history.alive)
    return (
        turns,
        [history.happened(row) for row in rows],
        history.similarity(rows, vector).round(3).tolist(),
        {call: history.numbers[history.call_rows(call)].tolist() for call in history.call_ids()},
        list(history.call_ids()),
        history.speakers,
        holders(history, "boiler"),
    )


_GIVEN = st.tuples(
    st.sampled_from(["a", "b", NO_CALL]),
    st.sampled_from(TEXTS),
    st.integers(0, 4),
    st.booleans(),
    st.booleans(),
)


@settings(max_examples=60)
@given(st.lists(_GIVEN, max_size=12))
def test_a_history_kept_up_turn_by_turn_equals_one_loaded_afresh(embedder, blobs, steps):
    live, kept = History(embedder.width), []
    for number, (call, text, said_at, is_read_early, removes) in enumerate(steps, 1):
        kept.append(Turn(call, str(number), text, said_at, speaker=call, number=number))
        live.add_turns(kept[-1:])
        if is_read_early:
            live.read_new_turns(1000)
        if removes:
            live.remove([kept.pop(said_at % len(kept)).number])
        live.add_analyses([(number, blobs[text])])
    cold = History(embedder.width)
    cold.add_turns(kept)
    cold.add_analyses([(turn.number, blobs[turn.text]) for turn in kept])
    vector = np.eye(embedder.width, dtype=np.float32)[0]
    assert as_seen(live, vector) == as_seen(cold, vector)
    assert live.passages.centre() == pytest.approx(cold.passages.centre(), abs=1e-5)


def test_a_call_is_in_the_order_spoken_and_then_of_arrival():
    history = History(4)
    history.add_turns([Turn("c", "late", "x", 9, number=1), Turn("c", "second", "x", 5, number=3, arrival=3)])
    history.add_turns([Turn("c", "corrected", "x", 5, number=4, arrival=2)])
    assert [history.turns[row].id for row in history.call_rows("c")] == ["corrected", "second", "late"]


def test_a_backlog_is_read_a_little_at_a_time_newest_first():
    history = History(4)
    history.add_turns([Turn("c", word, word, 0, number=at) for at, word in enumerate(["apple", "melon"], 1)])
    history.read_new_turns(1)
    assert (holders(history, "apple"), holders(history, "melon")) == (0, 1)
    history.read_new_turns(1)
    assert holders(history, "apple") == 1


def test_a_removed_turn_leaves_no_words_behind():
    history = History(4)
    history.add_turns([Turn("c", "t", "my secret", 0, speaker="Ida", number=1)])
    history.remove([1, 1, 7])
    assert (history.turns[0].text, history.size, history.row_of(1)) == ("", 0, None)
    assert not history.speakers
    assert not history.call_ids()


def test_postings_give_the_latest_rows_across_segments():
    postings, random, holding = Postings(), np.random.default_rng(0), []
    for start, count in [(0, 150_000), (150_000, 25_000), (175_000, 50), (175_050, 50)]:
        ids, rows = random.integers(20, size=count).astype(np.uint32), np.arange(start, start + count)
        postings.add(ids, rows)
        holding += rows[ids == 7].tolist()
    seven = np.array([7], np.uint32)
    assert postings.count(seven) == len(holding)
    assert sorted(postings.find(seven, np.array([2000]))[1]) == holding[-2000:]
