from datetime import UTC, datetime, timedelta

import pytest

from harkback import Turn
from tests.sample_caller import NOW, tell_story

PILL, DOCTOR, WARNING = ("2025-01-14", "0"), ("2025-03-27", "0"), ("2025-08-08", "0")


@pytest.fixture(scope="module")
def tiago(client):
    tell_story(client, "links-tiago")
    return "links-tiago"


def sources(answer):
    return [(source.call_id, source.turn_id) for memory in answer.memories for source in memory.sources]


def memory_of(answer, turn):
    return next(m for m in answer.memories if (m.sources[0].call_id, m.sources[0].turn_id) == turn)


def test_an_answer_two_hops_away_comes_by_default_and_not_without_hops(client, tiago):
    def found(**options):
        return sources(client.recall(tiago, "Why am I dizzy?", now=NOW, limit=4, **options))

    assert {PILL, DOCTOR, WARNING} <= set(found())
    assert PILL in found(hops=0)
    assert WARNING not in found(hops=0)
    assert DOCTOR in found(hops=1)
    assert WARNING not in found(hops=1)


def test_a_chain_comes_whole_in_order_with_its_path_and_does_not_age(client, tiago):
    answer = client.recall(tiago, "Why am I dizzy?", now=NOW + timedelta(days=3000), explain=True)

    why = memory_of(answer, WARNING).explanation
    assert [(hop.from_turn.call_id, hop.entity_name) for hop in why.path] == [
        (PILL[0], "tamsulosin"),
        (DOCTOR[0], "Dr Achterberg"),
    ]
    assert why.decay == 1
    places = [answer.context.index(words) for words in ("dizzy", "prescribed", "ladders")]
    assert places == sorted(places)


def test_a_chain_starts_from_an_entity_that_the_query_only_describes(client, tiago):
    answer = client.recall(tiago, "Can we visit my sister's husband's vineyard this summer?", now=NOW)

    assert {("2024-08-30", "0"), ("2026-05-16", "0")} <= set(sources(answer))


def test_a_filter_holds_for_linked_turns_too(client, tiago):
    answer = client.recall(tiago, "Why am I dizzy?", now=NOW, until=datetime(2025, 6, 1, tzinfo=UTC))

    assert DOCTOR in sources(answer)
    assert "ladders" not in answer.context


def test_a_name_is_found_under_a_spelling_that_no_turn_has(client, user):
    texts = [
        "my sister siobhan is a vet",
        "the boiler is leaking",
        "i need new tyres",
        "siobhan moved to perth",
    ]
    for call, text in enumerate(texts):
        client.remember(user, str(call), text)
    client.flush(user)

    answer = client.recall(user, "any news of shivon", limit=2)

    assert {call for call, _ in sources(answer)} == {"0", "3"}


def test_a_name_in_most_turns_does_not_flood_the_results(client, user):
    chores = ["swept the yard", "rang the bank", "fixed a shelf", "went to town", "did the washing"]
    said = [Turn(f"Marisol {chores[number % 5]} today.") for number in range(200)]
    client.remember(user, "chores", said)
    client.remember(user, "rash", Turn("Marisol got a rash from Lumivex.", id="0"))
    client.remember(user, "maker", Turn("Lumivex has been withdrawn from sale.", id="0"))
    client.flush(user)

    answer = client.recall(user, "What caused the rash?", explain=True, min_confidence=0)

    linked = [memory for memory in answer.memories if memory.explanation.path]
    assert [memory.sources[0].call_id for memory in linked] == ["maker"]
