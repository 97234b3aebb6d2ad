import pytest

from harkback_server.evaluation import measures
from harkback_server.evaluation.measures import FoundMention, Pairs, Returned
from harkback_server.evaluation.recall_set import SetEntity, SetMention


def test_each_source_takes_a_place_once_and_neighbours_take_none():
    ranked = measures.ranked_turns([Returned(["a", "b"], ["x"]), Returned(["b", "c"])])
    assert ranked == ["a", "b", "c"]
    assert measures.recall(ranked[:2], ["b", "c"]) == 0.5


def test_past_three_sources_a_turn_counts_only_if_its_words_are_in_the_context():
    texts = {"d": "one two three four five", "e": "one two three and four", "x": "Yes, please", "y": "no"}
    memories = [Returned(["a", "b", "c", "d", "e"], ["x", "y"])]
    found = measures.turns_in_context(
        memories, "user: … two three four five\nuser: yes please, not now", texts
    )
    assert found == {"a", "b", "c", "d", "x"}


def test_span_f1_counts_turns_of_either_kind():
    assert measures.span_f1([Returned(["a"], ["b", "z"])], ["a", "b"]) == pytest.approx(0.8)
    assert measures.span_f1([], ["a"]) == 0


@pytest.mark.parametrize(
    ("ranked", "first"),
    [(["new", "old"], True), (["new"], True), (["old", "new"], False), ([*"abcdefghij", "new"], False)],
)
def test_current_first_needs_the_evidence_in_the_top_ten_above_the_stale(ranked, first):
    assert measures.is_current_first(ranked, ["new"], ["old"]) is first


def test_a_labelled_mention_takes_the_found_one_that_overlaps_it_most_or_stands_alone():
    texts = {"1": "Samantha met Sam", "2": "my dog Sam", "3": "Sam again", "4": "Sam"}
    labels = [
        SetEntity("man", (SetMention("1", "Sam"), SetMention("3", "Sam"), SetMention("4", "Sam"))),
        SetEntity("dog", (SetMention("2", "my dog"),)),
    ]
    found = [
        FoundMention("1", 0, 8, "samantha"),
        FoundMention("1", 13, 16, "sam"),
        FoundMention("2", 0, 2, "me"),
        FoundMention("2", 3, 10, "sam"),
        FoundMention("3", 0, 3, "sam"),
    ]
    pairs = measures.count_pairs(labels, found, texts)
    assert pairs == Pairs(by_both=1, by_service=3, by_labels=3)
    assert measures.linking_f1([pairs]) == pytest.approx(1 / 3)
