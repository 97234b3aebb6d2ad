import pytest
from hypothesis import given
from hypothesis import strategies as st

from harkback.live.wording import words_of


@pytest.mark.parametrize(
    ("interim", "final"),
    [("where's my key", "Where’s my key?"), (" well  yes", "Well, yes..."), ("dónde está", "¿Dónde está?")],
)
def test_capitals_and_sentence_marks_are_not_words(interim, final):
    assert words_of(interim) == words_of(final)


@pytest.mark.parametrize(
    ("interim", "final"),
    [
        ("flat 214", "flat 215"),
        ("I can", "I can't"),
        ("well go", "we'll go"),
        ("35 mg", "3.5 mg"),
        ("5 mg", ".5 mg"),
        ("5 degrees", "-5 degrees"),
        ("my dog", "my dog's vet"),
        ("Ana called Sam", "Sam called Ana"),
    ],
)
def test_anything_that_changes_the_meaning_makes_other_words(interim, final):
    assert words_of(interim) != words_of(final)


@given(st.text(), st.text())
def test_a_turn_has_the_same_words_however_it_was_cut_into_segments(first, second):
    assert words_of(f"{first}. {second}") == words_of(first) + words_of(second)
