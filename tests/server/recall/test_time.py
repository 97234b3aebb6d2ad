"""Questions about time, through the whole service."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harkback import Turn

AUCKLAND = ZoneInfo("Pacific/Auckland")


def day(text, zone=UTC):
    return datetime.fromisoformat(text).replace(tzinfo=zone)


def store(client, user, calls, time_zone="UTC"):
    for call_id, (said_at, *texts) in calls.items():
        turns = [
            Turn(text, "agent" if place % 2 else "user", said_at=said_at, id=str(place))
            for place, text in enumerate(texts)
        ]
        client.remember(user, call_id, turns, time_zone=time_zone)
        client.end_call(user, call_id)
    client.flush(user)


def calls_of(response):
    return {
        each.call_id for memory in response.memories for each in (*memory.sources, *memory.context_sources)
    }


def test_a_fall_in_an_imported_call_is_dated_by_the_call(client, user):
    store(
        client,
        user,
        {
            "fall": (day("2021-03-12 10:00"), "I fell yesterday"),
            "other": (day("2021-06-01 10:00"), "The roses are out"),
        },
    )
    found = client.recall(user, "when did I fall")
    memory = found.memories[0]
    assert memory.said_at.ToDatetime(UTC) == day("2021-03-12 10:00")
    assert memory.happened_from.ToDatetime(UTC) == day("2021-03-11")
    assert "[Fri 12 Mar 2021]\nuser: I fell yesterday (refers to 11 March 2021)" in found.context
    assert calls_of(client.recall(user, "what happened on 11 March 2021")) == {"fall"}
    assert not client.recall(user, "what did we talk about on 11 March 2021").context


@pytest.mark.parametrize("yesterday", ["2026-03-15", "2026-04-05", "2026-09-27"])
def test_yesterday_at_half_past_midnight_in_auckland_also_across_a_clock_change(client, user, yesterday):
    midnight = day(yesterday, AUCKLAND)
    times = {"before": -10, "early": 10, "late": 24 * 60 - 10, "after": 24 * 60 + 10}
    calls = {
        name: (midnight + timedelta(minutes=time), f"The {name} bus was full") for name, time in times.items()
    }
    store(client, user, calls, "Pacific/Auckland")
    now = midnight + timedelta(days=1, minutes=30)
    assert calls_of(client.recall(user, "what did we talk about yesterday", now=now)) == {"early", "late"}


def test_a_span_that_does_not_fit_is_spread_over_its_calls_and_one_that_fits_is_whole(client, user):
    def call(date, subject):
        remarks = (f"About the {subject}, point {nth} is that it needs more work" for nth in range(12))
        return day(date), "Hello", "Hi there", *remarks

    subjects = {"2025-02-27": "fence", "2025-03-03": "boiler", "2025-03-15": "roof", "2025-03-30": "drains"}
    store(client, user, {subject: call(date, subject) for date, subject in subjects.items()})
    query, now = "what did we discuss in March", day("2025-06-01")

    short = client.recall(user, query, now=now, token_budget=130)
    assert calls_of(short) == {"boiler", "roof", "drains"}
    assert "Hello" not in short.context

    whole = client.recall(user, query, now=now, limit=1000, token_budget=100_000)
    assert sum(len(memory.sources) + len(memory.context_sources) for memory in whole.memories) == 3 * 14
    assert calls_of(client.recall(user, "what did we discuss in our third call", now=now)) == {"roof"}


def test_a_date_in_a_question_about_content_guides_and_does_not_shut_out_a_near_miss(client, user):
    store(
        client,
        user,
        {
            "near": (day("2023-04-02"), "I bought a red bicycle at the market"),
            "far": (day("2025-04-02"), "I bought a blue bicycle at the market"),
            "inside": (day("2023-03-15"), "The kitchen tap drips all night"),
        },
    )
    found = client.recall(user, "which bicycle did I buy in March 2023", now=day("2025-06-01"))
    assert found.memories[0].sources[0].call_id == "near"


def test_four_topics_without_commas_are_covered_in_one_budget(client, user):
    calls = {
        "dog": (day("2024-01-05"), "My dog Biscuit has a sore paw"),
        "cat": (day("2024-05-05"), "My cat Miso only eats tuna"),
        "car": (day("2024-09-05"), "My car needs a new clutch"),
        "old trip": (day("2023-07-05"), "Our trip to Oslo was cold"),
        "trip": (day("2025-05-20"), "Our trip to Lisbon was lovely"),
    }
    store(client, user, calls)
    found = client.recall(user, "my dog my cat my car my last months trip", now=day("2025-06-10"), limit=4)
    assert [memory.sources[0].call_id for memory in found.memories] == ["dog", "cat", "car", "trip"]
