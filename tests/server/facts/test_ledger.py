from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harkback_server.facts.consolidation import find_rewordings
from harkback_server.turns import SECOND
from tests.server.facts.calls import day, is_retired, read_pairs, view_of


def past_or_not(*lines):
    return [fact.until is not None for fact in view_of(*lines).ledger.facts()]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Leeds.", "We moved to Cork."),
        ("I live in Leeds.", "I live in Cork."),
        ("i live at 4 elm road", "my address is 19 harbour street"),
        ("I live in Leeds.", "We've just moved house to Galway."),
        ("I live in Leeds.", "We bought a house in Bristol."),
        ("I work at Aldi.", "I started a new job at Siemens."),
        ("I work for the council.", "I retired last month."),
        ("I'm a teacher.", "I work as a paramedic now."),
        ("I work as a teacher.", "I got a new job as a librarian."),
        ("I drive a Fiesta.", "I bought a Skoda Octavia."),
        ("I drive a Fiesta.", "I sold my car."),
        ("I drive a Fiesta.", "My new car is a Leaf."),
        ("I drive a Fiesta.", "I traded the Fiesta in for a Kia."),
        ("I take 50 mg of sertraline.", "I'm on 100mg of sertraline."),
        ("I take ten milligrams of ramipril every morning.", "The doctor raised my ramipril to twenty."),
        ("I take 20 mg of citalopram.", "I stopped taking citalopram."),
        ("My dentist is Dr Rao.", "My new dentist is Dr Finch."),
        ("I bank with Barclays.", "I bank with Monzo now."),
        ("The rent is 900 a month.", "The rent went up to 1100."),
        ("My favourite colour is green.", "My favourite colour is orange."),
        ("I love coffee.", "I gave up coffee."),
        ("I love running.", "I hate running."),
        ("I'm vegetarian.", "I'm not vegetarian any more."),
        ("I'm allergic to eggs.", "I'm no longer allergic to eggs."),
    ],
)
def test_a_new_state_retires_the_old_one(old, new):
    assert past_or_not(old, new) == [True, False]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I have a dog called Rex.", "I got a new dog called Bella."),
        ("My daughter is called Ana.", "My daughter is called Mia."),
        ("My sister lives in Perth.", "My sister lives in Oslo."),
        ("I'm allergic to peanuts.", "I'm allergic to shellfish."),
        ("I'm allergic to peanuts.", "I'm allergic to cats."),
        ("I'm allergic to penicillin.", "I stopped taking penicillin."),
        ("I'm allergic to peanuts.", "I'm no longer allergic to eggs."),
        ("I take 50 mg of sertraline.", "I take 500 mg of metformin now."),
        (
            "I take 5 mg of amlodipine for my blood pressure.",
            "I take 10 mg of ramipril for my blood pressure.",
        ),
        ("I take 5 mg of melatonin.", "My son takes 2 mg of melatonin."),
        ("I work at Aldi.", "I also work at the cinema."),
        ("I work at Aldi.", "My husband works at Siemens."),
        ("I work at Aldi.", "I work as a cashier."),
        ("I drive a Fiesta.", "We bought a second car, a Kia."),
        ("I have a Honda.", "I have a Ford."),
        ("I drive a Fiesta.", "I bought a Toyota for my son."),
        ("I live in Leeds.", "I live at 4 Elm Road."),
        ("I live in Leeds.", "My brother moved to Cork."),
        ("I live in Leeds.", "I moved to Hull when I was nine."),
        ("My doctor is Dr Rao.", "My doctor is Dr Finch."),
        ("I play the cello.", "I play the drums."),
        ("I love sushi.", "I love pizza."),
    ],
)
def test_a_second_of_something_retires_nothing(first, second):
    assert past_or_not(first, second) == [False, False]


@pytest.mark.parametrize(("old", "retired", "new"), read_pairs(Path(__file__).with_name("changes.txt")))
def test_a_change_is_told_from_a_look_alike_in_many_wordings(old, retired, new):
    assert is_retired(old, new) is retired


def test_a_move_that_is_dated_long_ago_does_not_retire_a_later_home():
    current = [
        fact.text
        for fact in view_of("I live in Leeds.", "I moved to Hull in 1994.").ledger.facts()
        if fact.until is None
    ]
    assert current == ["The caller lives in Leeds."]


@pytest.mark.parametrize(
    "wordings",
    [
        (
            "I'm allergic to peanuts.",
            "I have a peanut allergy.",
            "I can't eat peanuts.",
            "Peanuts make me ill.",
        ),
        ("I'm vegetarian.", "I don't eat meat.", "I've been a vegetarian for years.", "i am a vegetarian"),
        (
            "I love hiking.",
            "I really enjoy hiking.",
            "I'm a big fan of hiking.",
            "Hiking is my favourite thing.",
        ),
        ("I live in Leeds.", "My home is in Leeds.", "I'm based in Leeds.", "We're living in Leeds."),
        ("I have a dog called Rex.", "My dog is named Rex.", "Rex is my dog.", "My dog's name is Rex."),
        ("I'm a nurse.", "I work as a nurse.", "i am a nurse", "I'm working as a nurse."),
        (
            "I take my coffee black.",
            "I like my coffee black.",
            "I prefer black coffee.",
            "I always drink black coffee.",
        ),
    ],
)
def test_one_thing_in_four_wordings_is_one_fact(wordings):
    [fact] = view_of(*wordings).ledger.facts()
    assert sorted(fact.sources) == [1, 2, 3, 4]


def test_the_same_event_in_two_years_is_two_facts():
    assert len(list(view_of(*["I had a tooth pulled in Sligo."] * 2).ledger.facts())) == 2


def test_moving_back_is_a_third_fact_and_each_date_has_its_own_answer():
    ledger = view_of("I live in Leeds.", "I live in Cork.", "I live in Leeds.").ledger
    assert [fact.until is None for fact in ledger.facts()] == [False, False, True]
    then = int(day(2011, 6).timestamp()) * SECOND
    assert [fact.text for fact in ledger.facts(then) if fact.until is None] == ["The caller lives in Cork."]


_LIFE = (
    "I live in Leeds.",
    "I take 50 mg of sertraline.",
    "We moved to Cork.",
    "I live in Cork.",
    "I take 100 mg of sertraline.",
    "I moved back to Leeds.",
    "I stopped taking sertraline.",
)


@settings(max_examples=30)
@given(st.permutations(range(len(_LIFE))))
def test_the_order_in_which_calls_arrive_changes_nothing(order):
    def summary(view):
        return [
            (fact.id, fact.text, fact.since, fact.until, len(fact.sources)) for fact in view.ledger.facts()
        ]

    assert summary(view_of(*_LIFE, order=order)) == summary(view_of(*_LIFE))


def test_a_short_wording_joins_a_fuller_one_only_if_there_is_just_one():
    def joined(*lines):
        return len(find_rewordings(each.meaning for each in view_of(*lines).ledger.statements.values()))

    assert joined("I love hiking.", "I love hiking in the hills.") == 1
    assert joined("I love hiking.", "I love hiking in the hills.", "I love hiking at night.") == 0
    assert joined("I love hiking.", "I hate hiking at night.") == 0
