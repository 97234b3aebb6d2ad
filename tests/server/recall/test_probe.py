import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harkback_server.history.history import History
from harkback_server.language.analysis import analyse
from harkback_server.language.embedder import load_embedder
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.recall.hits import Topic
from harkback_server.recall.probe import make_probe
from harkback_server.recall.question import Question
from harkback_server.recall.rank import rank
from harkback_server.recall.ranker import load_ranker
from harkback_server.recall.seeds import find_seeds
from harkback_server.recall.signals import describe_candidates
from harkback_server.turns import Turn


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(EmbeddingSettings())


def history_of(embedder, texts, speakers=("",), analysed=0):
    turns = [
        Turn("c", str(at), text, 0, speaker=speakers[at % len(speakers)], number=at + 1)
        for at, text in enumerate(texts)
    ]
    history = History(embedder.width)
    history.add_turns(turns)
    history.add_analyses([(turn.number, analyse(embedder, turn, None)) for turn in turns[:analysed]])
    history.read_new_turns(10**6)
    return history


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("What did Dr. Varga prescribe?", ("Dr Varga",)),
        ("What did Dr Holt prescribe?", ()),
        ("what is zoë's job", ("Zoë (host)",)),
        ("What did Sam Reyes lend Zoë?", ("Sam Reyes", "Zoë (host)")),
        ("Was it a speaker that the user broke?", ()),
    ],
)
def test_only_a_speakers_own_name_selects_their_turns(embedder, query, named):
    speakers = ["Dr Varga", "Zoë (host)", "Sam Ito", "Sam Reyes", "A", "Speaker 1", "user"]
    history = history_of(embedder, ["x"] * len(speakers), speakers)
    assert make_probe(history, Topic(query), embedder).speakers == named


@pytest.mark.parametrize(("asked", "said"), [("ice cream", "icecream"), ("gate 12", "gate twelve")])
def test_another_spelling_matches_every_term(embedder, asked, said):
    probe = make_probe(history_of(embedder, [said]), Topic(asked), embedder)
    assert probe.keywords.likeness.max(axis=0).min() > 0.9


def test_without_the_store_the_oldest_of_many_turns_is_still_found_by_meaning(embedder):
    history = history_of(embedder, ["My violin needs a new string.", *["x"] * 6000], analysed=1)
    probe = make_probe(history, Topic("Beethoven orchestra"), embedder)
    assert 0 in find_seeds(history, probe, history.alive, lambda vector, count: None, 10)


@settings(max_examples=40)
@given(st.lists(st.text(min_size=1), min_size=1, max_size=4), st.text(), st.integers(0, 4))
@example(["ok", "the"], "the of it", 2)
@example(["word " * 500], "word " * 1600, 0)
def test_any_query_of_any_history_gets_chances_from_0_to_1(embedder, texts, query, analysed):
    history = history_of(embedder, texts, texts, analysed)
    probe = make_probe(history, Topic(query), embedder)
    seeds = find_seeds(history, probe, history.alive, lambda vector, count: None, 10)
    candidates = describe_candidates(history, probe, seeds, history.alive)
    hits, confidence = rank(history, Question(query, 0), candidates, load_ranker())
    assert np.isfinite(candidates.signals).all()
    assert len(hits) == len(texts)
    assert all(0 <= chance <= 1 for chance in (confidence, *(hit.relevance for hit in hits)))
