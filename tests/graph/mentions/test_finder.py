import pytest

from harkback_graph.mentions.finder import MentionFinder
from tests.linking_stories import listed


@pytest.mark.parametrize(
    ("text", "mention", "type"),
    [
        ("I saw Dr. Okafor today.", "Dr. Okafor", "person"),
        ("I saw Dr\u00a0Okafor today.", "Dr\u00a0Okafor", "person"),
        ("i saw mrs tanaka today", "mrs tanaka", "person"),
        ("Lakshmi aunty sent sweets.", "Lakshmi aunty", "person"),
        ("Remind me to ring Will.", "Will", "person"),
        ("Our dog, a beagle, howls.", "Our dog", "pet"),
        ("we live on copper street now", "copper street", "place"),
        ("i started at brightside dental", "brightside dental", "organisation"),
        ("I'm on candesartan.", "candesartan", "medication"),
        ("She prescribed Zenvora.", "Zenvora", "medication"),
        ("it turned out to be diverticulitis", "diverticulitis", "condition"),
        ("He has Lyme disease.", "Lyme disease", "condition"),
        ("the hilux needs a clutch", "hilux", "vehicle"),
        ("My old iPhone died.", "iPhone", "product"),
        ("i do tai chi in the park", "tai chi", "activity"),
        ("We read Pride and Prejudice.", "Pride and Prejudice", None),
        ("We bought a heat pump.", "heat pump", "thing"),
    ],
)
def test_it_finds(text, mention, type):
    found = listed(text)
    assert mention in found
    assert type in (None, found[mention])


@pytest.mark.parametrize(
    "text",
    [
        "Okay, thanks. See you on Monday.",
        "um yeah i think so",
        "Will you ring in May?",
        "I miss you a lot.",
        "",
    ],
)
def test_small_talk_has_no_mentions(text):
    assert listed(text) == {}


def test_the_capitals_of_a_heading_make_no_names():
    text = "Some tips:\n\n### Getting Around Town\n1. **Book Early**: hotels in Sintra fill up."
    assert listed(text, using=MentionFinder()).keys() == {"Sintra"}


def test_an_operators_terms_come_before_all_else():
    finder = MentionFinder(own_terms={"plan": ["Gold Saver", "Flexi-20"], "ward": ["Dr Who"]})
    assert listed("is gold saver cheaper than flexi 20 at dr who", using=finder) == {
        "gold saver": "plan",
        "flexi 20": "plan",
        "dr who": "ward",
    }


def test_the_rules_read_past_the_words_that_the_model_reads():
    assert listed("so it went on. " * 400 + "Then Dr Eze gave me ramipril.").keys() >= {"Dr Eze", "ramipril"}
