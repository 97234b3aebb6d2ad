from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harkback_server.language.passages import split_passages, text_to_embed
from harkback_server.turns import Role, Turn


def passages(text, role=Role.USER):
    return [text[start:end].strip() for start, end in split_passages(Turn("c", "t", text, 0, role))]


@given(
    st.lists(st.text(min_size=1) | st.sampled_from([". ", "\n", "。", "word " * 80]), min_size=1),
    st.sampled_from(Role),
)
def test_passages_cover_the_whole_turn_without_gaps(pieces, role):
    text = "".join(pieces)
    ranges = split_passages(Turn("c", "t", text, 0, role))
    assert (ranges[0][0], ranges[-1][1]) == (0, len(text))
    assert all(one[1] == next_one[0] for one, next_one in pairwise(ranges))
    assert all(0 < end - start < 1200 for start, end in ranges)


def test_a_remark_in_passing_gets_its_own_passage():
    asked = "Hi! Could you find me a recipe for a quick lentil soup?"
    aside = "By the way, after the scan yesterday I finally saw Dr. Amin about my knee."
    assert passages(f"{asked} {aside}") == [asked, aside]


def test_speech_without_punctuation_is_divided_between_words():
    found = passages("and then we drove on " * 100)
    assert len(found) > 5
    assert {word for passage in found for word in passage.split()} == {"and", "then", "we", "drove", "on"}


@pytest.mark.parametrize("text", ["a" * 200_000, ". " * 100_000, "\n" * 200_000, "猫" * 200_000], ids="abcd")
def test_the_longest_turn_gives_a_bounded_number_of_passages(text):
    assert 100 < len(passages(text + "end")) < 5000


def test_an_agents_monologue_is_embedded_by_its_content_words():
    turn = Turn("c", "t", "You should water the ferns in the morning. " * 20, 0, Role.AGENT)
    assert text_to_embed(turn, *split_passages(turn)[0]) == "water ferns morning"
