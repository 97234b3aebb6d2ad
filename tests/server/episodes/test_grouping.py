import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import harkback
from harkback_server.episodes.boundaries import MOST_TURNS, find_boundaries
from harkback_server.turns import SECOND
from tests.server.facts.calls import day, say, turns_of

GARDEN = [
    "The tomatoes in my garden have blight.",
    "agent: Cut the blighted leaves off the tomato plants.",
    "Should I spray the other tomatoes in the garden?",
    "agent: Yes, spray the tomato plants with copper.",
]
TAX = [
    "The tax return is due and I can't find the tax forms.",
    "agent: The tax office has the return forms online.",
    "Can I file the tax return late?",
    "agent: A late tax return brings a fine.",
]


def test_a_change_of_topic_starts_an_episode_with_its_own_title(client, user):
    say(client, user, "call", day(2021), *GARDEN, *TAX)
    client.flush(user)
    garden, tax = client.list_episodes(user)
    assert (list(garden.turn_ids), list(tax.turn_ids)) == (list("0123"), list("4567"))
    assert "tomato" in garden.title.lower()
    assert "tax" in tax.title.lower()


def test_every_turn_ends_in_one_episode_however_turns_arrive_and_go(client, user):
    lines = [*GARDEN, *TAX] * 3
    places = random.Random(0).sample(range(len(lines)), len(lines))
    for count, place in enumerate(places):
        said_at = day(2021).replace(second=place)
        client.remember(user, "call", harkback.Turn(id=str(place), text=lines[place], said_at=said_at))
        if count % 8 == 7:
            client.flush(user)
    client.forget(user, call_id="call", turn_ids=["0", "9"])
    client.distill(user)
    episodes = list(client.list_episodes(user))
    assert [id for episode in episodes for id in episode.turn_ids] == [
        str(n) for n in range(24) if n not in (0, 9)
    ]
    assert all(episode.title for episode in episodes)


def test_a_long_pause_ends_an_episode():
    turns = turns_of("a", "b", "c", "d")
    turns[2:] = [replace(turn, said_at=turn.said_at + 301 * SECOND) for turn in turns[2:]]
    assert find_boundaries(turns, np.ones((4, 1), np.float32), 300) == [0, 2]


def test_an_episode_ends_before_it_holds_more_key_facts_than_it_may_give():
    turns = turns_of("I live in Cork.", "I work at Aldi.", "I have asthma.", "I drive a Fiesta.")
    assert len(find_boundaries(turns, np.ones((4, 1), np.float32), 300)) == 2


@settings(max_examples=40)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=90))
def test_episodes_cover_the_call_and_none_is_too_long(topics):
    starts = find_boundaries(turns_of(*"x" * len(topics)), np.eye(4, 3, dtype=np.float32)[topics], 300)
    assert starts[0] == 0
    assert all(0 < length <= MOST_TURNS for length in np.diff([*starts, len(topics)]))
