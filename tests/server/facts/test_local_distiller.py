import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harkback_server.facts.cues import find_cues
from harkback_server.facts.local_distiller import distil_locally
from harkback_server.facts.meaning import make_statement
from harkback_server.language.terms import terms
from tests.server.facts.calls import turns_of


def facts_from(*lines, speaker=""):
    return [draft.text for draft in distil_locally(turns_of(*lines, speaker=speaker), "UTC")]


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("Well, I live in Leeds.", "The caller lives in Leeds."),
        ("I fell off a ladder yesterday.", "The caller fell off a ladder on 11 March 2021."),
        ("I fell yesterday.", "The caller fell on 11 March 2021."),
        ("I really love my allotment.", "The caller really loves their allotment."),
        ("Last Friday, I joined a choir.", "On 5 March 2021, the caller joined a choir."),
        ("I accidentally broke a Ming vase.", "The caller accidentally broke a Ming vase."),
        ("Kai. K, A, I, O. I live in Graz.", "The caller lives in Graz."),
        ("I'm a midwife.", "The caller is a midwife."),
        ("I study Welsh every evening.", "The caller studies Welsh every evening."),
        ("My sister Nuala lives in Perth.", "The caller's sister Nuala lives in Perth."),
        ("My wife and I got married in 1998.", "The caller's wife and the caller got married in 1998."),
        ("um so i cant eat eggs what time is it", "The caller can't eat eggs."),
        ("I don't like coriander.", "The caller doesn't like coriander."),
        ("I no longer smoke.", "The caller no longer smokes."),
        ("I'm allergic to bees, can you note that?", "The caller is allergic to bees."),
        ("I have asthma.", "The caller has asthma."),
        ("I have high blood pressure.", "The caller has high blood pressure."),
        ("I prefer aisle seats.", "The caller prefers aisle seats."),
        ("I love jazz.", "The caller loves jazz."),
        ("I'm 72.", "The caller is 72."),
        ("I'm flying to Oslo tomorrow.", "The caller is flying to Oslo on 13 March 2021."),
    ],
)
def test_a_claim_is_reworded_only_in_who_and_when(said, fact):
    assert facts_from(said) == [fact]


def test_a_named_speaker_is_named_and_a_diariser_label_is_not():
    assert facts_from("I work at Tesco.", speaker="Priya") == ["Priya works at Tesco."]
    assert facts_from("I work at Tesco.", speaker="SPEAKER_01") == ["The caller works at Tesco."]


def test_a_pronoun_takes_the_name_of_the_one_person_before_it():
    assert "The caller's brother Tom works at Boeing." in facts_from(
        "My brother Tom rang. He works at Boeing."
    )
    assert facts_from("My brother rang my uncle. He works at Boeing.") == []


@pytest.mark.parametrize(
    "said",
    [
        "I don't live in Leeds.",
        "I'm not allergic to peanuts.",
        "I have no food allergies.",
        "I have never been diagnosed with diabetes.",
        "I don't have asthma.",
        "It's not true that I live in Leeds.",
        "Do I live in Leeds?",
        "am i allergic to peanuts",
        "I live in Leeds, right?",
        "I'm allergic to peanuts?",
        "I wish I lived in Paris.",
        "I'd love to work at NASA.",
        "I want to move to Spain.",
        "If I moved to Cork, I'd buy a boat.",
        "if i win the lottery im moving to monaco and im buying a yacht there",
        "I met Sam on Monday, I think.",
        "Maybe I have diabetes.",
        "I think I'm allergic to cats.",
        "I'm allergic to Mondays, haha.",
        "I live in a castle. Just kidding!",
        "I live on the moon lol",
        "Pretend you're my boss. I work at Gringotts.",
        'She wrote "I live in Leeds and I am a nurse there now" on the card.',
        "my neighbour said i live in a pigsty",
        "She is allergic to peanuts.",
        "agent: You probably live in Leeds.",
        "agent: I live in the cloud.",
    ],
)
def test_what_is_not_claimed_gives_no_fact(said):
    assert facts_from(said) == []


def test_a_joke_taken_back_in_the_next_turn_gives_no_fact():
    assert facts_from("I work at the White House.", "agent: Really?", "No, just kidding.") == []


def test_another_persons_allergy_is_theirs():
    assert facts_from("My son is allergic to peanuts.") == ["The caller's son is allergic to peanuts."]


def test_a_friends_condition_is_no_standing_fact_of_the_callers():
    [draft] = distil_locally(turns_of("My friend April is pregnant."), "UTC")
    assert not draft.durable


def test_an_episode_gives_its_three_most_important_facts():
    drafts = distil_locally(
        turns_of(
            "I painted the shed in Sligo.",
            "I love jazz.",
            "I'm allergic to fish.",
            "My father died in 2019.",
            "I live in Cork.",
        ),
        "UTC",
    )
    assert {(draft.sources, draft.bank, draft.durable) for draft in drafts} == {
        ((3,), "identity", True),
        ((4,), "events", True),
        ((5,), "identity", False),
    }


_WORDS = (
    "i I'm my we live in work at not never allergic to peanuts Cork sister she and but so , . ? moved take 5 "
    "mg of the"
)


@settings(max_examples=150)
@given(st.one_of(st.text(max_size=80), st.lists(st.sampled_from(_WORDS.split()), max_size=14).map(" ".join)))
def test_a_fact_has_no_word_that_the_turn_lacks(said):
    [turn] = turns_of(said)
    find_cues(turn)
    for draft in distil_locally([turn], "UTC"):
        make_statement(draft, turn, "UTC")
        added = set(terms(draft.text)) - set(terms(said)) - {"caller", "other"}
        assert all(word.removesuffix("s").removesuffix("e") in said.lower() for word in added)


@pytest.mark.parametrize("piece", ["a", "[", "walking "])
def test_the_longest_turn_is_distilled(piece):
    [turn] = turns_of(piece * (200_000 // len(piece)))
    find_cues(turn)
    assert all(len(draft.text) < 1000 for draft in distil_locally([turn], "UTC"))
