"""Ranking, decay and confidence, as a caller meets them."""

from datetime import UTC, datetime, timedelta

import pytest

from harkback import Turn
from harkback.v1 import memory_pb2

NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)
EVERYDAY = [
    "My dog Biscuit has a sore paw.",
    "My cat Miso only eats tuna.",
    "My car needs a new clutch.",
    "We spent a week walking in the Dolomites.",
    "I've started evening classes in pottery.",
    "The landlord is putting the rent up by eighty pounds.",
    "My sister Orla is expecting twins.",
    "I left my passport in the desk drawer.",
    "The tomatoes in the greenhouse have blight.",
]


def tell(client, user, call, days_ago, *turns, **options):
    """Strings alternate between the caller and the agent, and are named after the call and their place."""
    said_at = NOW - timedelta(days=days_ago)
    roles = ("user", "agent")
    client.remember(
        user,
        call,
        [
            Turn(text, roles[at % 2], said_at=said_at, id=f"{call}{at or ''}", **options)
            for at, text in enumerate(turns)
        ],
    )


def ask(client, user, query, **options):
    client.flush(user)
    return client.recall(user, query, now=NOW, **options)


def found(client, user, query, **options):
    return [
        source.turn_id for memory in ask(client, user, query, **options).memories for source in memory.sources
    ]


@pytest.fixture(scope="module")
def everyday(client):
    for place, text in enumerate(EVERYDAY):
        tell(client, "everyday", f"e{place}", 10 + 40 * place, text)
    return "everyday"


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("my cat", 1),
        ("car", 2),
        ("Tell me about my pet's foot", 0),
        ("where did we go hiking", 3),
        ("What hobby have I taken up?", 4),
        ("how much more will I pay for the flat", 5),
        ("Who is pregnant?", 6),
        ("Where's my passport?", 7),
        ("what is wrong with my plants", 8),
    ],
)
def test_a_new_users_few_turns_are_told_apart(client, everyday, query, place):
    assert found(client, everyday, query)[:1] == [f"e{place}"]


@pytest.mark.parametrize(
    "query",
    ["Hello, how are you?", "okay thanks", "quantum chromodynamics", "What is the capital of Peru?", "?"],
)
def test_small_talk_and_unrelated_questions_get_an_empty_context(client, everyday, query):
    answer = ask(client, everyday, query)
    assert (answer.context, list(answer.memories)) == ("", [])
    assert answer.confidence < ask(client, everyday, "Where's my passport?").confidence / 2


def test_the_best_matches_come_however_weak_when_asked_for(client, everyday):
    assert len(found(client, everyday, "What is the capital of Peru?", min_confidence=0, limit=5)) == 5


def test_every_part_of_a_very_long_turn_can_be_found(client, user):
    filler = [
        f"Then on day {day} we carried on along the road and talked about nothing much." for day in range(200)
    ]
    planted = {
        0: ("The ferry captain gave us a jar of honey.", "who gave us honey", "honey"),
        100: ("I twisted my ankle on the monastery steps.", "How did I hurt my foot?", "ankle"),
        199: (
            "At the very end I lost my wedding ring in a lake.",
            "what jewellery went missing",
            "wedding ring",
        ),
    }
    text = " ".join(planted[day][0] if day in planted else line for day, line in enumerate(filler))
    tell(client, user, "long", 400, text, speaker="Ines")
    tell(client, user, "other", 3, EVERYDAY[2])
    for _, query, words in planted.values():
        memory = ask(client, user, query).memories[0]
        assert words in memory.text
        assert (memory.speaker, memory.said_at.ToDatetime(UTC)) == ("Ines", NOW - timedelta(days=400))


def test_an_old_call_imported_today_keeps_its_own_dates(client, user):
    said_at = datetime(2021, 3, 12, 10, tzinfo=UTC)
    client.remember(user, "old", Turn("I fell yesterday.", said_at=said_at, id="fall"))
    tell(client, user, "new", 1, "I fell asleep in front of the television.")
    memory = ask(client, user, "Did I fall on 11 March 2021?").memories[0]
    assert (memory.sources[0].turn_id, memory.said_at.ToDatetime(UTC)) == ("fall", said_at)
    assert memory.happened_from.ToDatetime(UTC) == datetime(2021, 3, 11, tzinfo=UTC)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I had a tooth pulled today.", "I had a tooth pulled today."),
        (
            "My tooth came out this morning.",
            "Another tooth came out, at the back, while I was eating toffee.",
        ),
        ("The dentist took out a wisdom tooth and it was awful.", "I lost a tooth again, a molar."),
    ],
)
def test_a_recurring_event_comes_with_every_instance_the_latest_first(client, user, first, second):
    for place, text in enumerate(EVERYDAY):
        tell(client, user, f"e{place}", 100 * place, text)
    tell(client, user, "2020-", 2200, "Hello.", "What's the matter?", first, "Rinse with salt water.")
    tell(client, user, "2025-", 400, "Hello.", "You sound muffled.", second, "Stick to soup for a day.")
    answer = ask(client, user, "tell me about my tooth")
    assert [memory.sources[0].turn_id for memory in answer.memories[:2]] == ["2025-2", "2020-2"]
    for words in ("2020", "2025", "What's the matter?", "salt water", "You sound muffled.", "soup"):
        assert words in answer.context


@pytest.mark.parametrize(("newer", "older"), [(1, 2), (40, 400), (3000, 3600)])
def test_the_newer_of_two_equal_memories_wins_at_any_age(client, user, newer, older):
    tell(client, user, "older", older, "The gutter over the porch is dripping.")
    tell(client, user, "newer", newer, "The gutter over the porch is dripping.")
    assert found(client, user, "What is wrong with the gutter?") == ["newer", "older"]
    assert found(client, user, "When did I first mention the gutter?")[0] == "older"


def test_an_old_answer_beats_a_fresh_near_miss_unless_decay_multiplies(client, user):
    tell(client, user, "old", 2000, "The stopcock is behind the washing machine.")
    tell(client, user, "fresh", 0, "The washing machine is making a noise.")
    assert found(client, user, "Where is the stopcock?")[0] == "old"
    assert found(client, user, "Where is the stopcock?", decay="multiply", min_confidence=0)[0] == "fresh"


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (memory_pb2.DECAY_MODE_BOUNDED, lambda relevance: relevance * 0.6),
        (memory_pb2.DECAY_MODE_MULTIPLY, lambda relevance: relevance * 0.5),
        (memory_pb2.DECAY_MODE_BLEND, lambda relevance: 0.7 * relevance + 0.3 * 0.5),
        (memory_pb2.DECAY_MODE_NONE, lambda relevance: relevance),
    ],
)
def test_recency_is_one_half_after_a_half_life(client, user, mode, expected):
    tell(client, user, "c", 10, "The gutter is dripping.")
    decay = memory_pb2.Decay(mode=mode, half_life_days=10, floor=0.2, alpha=0.7, beta=0.3)
    [memory] = ask(client, user, "gutter", decay=decay, explain=True).memories
    assert memory.score == pytest.approx(expected(memory.explanation.relevance))
    assert memory.explanation.signals["words.exact"] == 1


@pytest.mark.parametrize("option", [{"pinned": True}, {"salience": 3.0}])
def test_a_pinned_or_salient_memory_beats_a_newer_equal(client, user, option):
    tell(client, user, "marked", 900, "The gutter over the porch is dripping.", **option)
    tell(client, user, "newer", 20, "The gutter over the porch is dripping.")
    assert found(client, user, "gutter")[0] == "marked"


def test_i_is_the_caller_and_you_is_the_agent(client, user):
    tell(
        client,
        user,
        "c",
        5,
        "I think lavender would suit the front border.",
        "I think roses would suit the front border.",
    )
    assert found(client, user, "What did I say would suit the border?")[0] == "c"
    assert found(client, user, "What did you say would suit the border?")[0] == "c1"


def test_a_named_speaker_is_asked_about_by_name(client, user):
    tell(client, user, "a", 5, "I adopted a greyhound, Noor!", speaker="Tomasz")
    tell(client, user, "b", 6, "I adopted a tortoise, Tomasz!", speaker="Noor")
    assert found(client, user, "What did Noor adopt?")[0] == "b"
    assert found(client, user, "What is Tomasz's pet?")[0] == "a"


def test_a_bare_answer_is_found_through_its_question(client, user):
    tell(
        client, user, "c", 5, "I need a flight.", "Do you prefer the window or the aisle?", "The second one."
    )
    tell(client, user, "d", 2, EVERYDAY[0])
    assert set(found(client, user, "Am I a window or an aisle person?")[:2]) == {"c1", "c2"}


def test_a_bare_answer_is_not_taken_for_no_answer(client, user):
    tell(
        client,
        user,
        "c",
        5,
        "I need a haircut.",
        "Do you want the morning slot or the afternoon?",
        "The second one.",
    )
    assert "The second one." in ask(client, user, "which slot did I pick").context


def test_a_follow_up_borrows_its_subject_from_the_last_few_turns(client, user):
    tell(client, user, "knee", 50, "The physio said that my knee needs six weeks of rest.")
    tell(client, user, "roof", 40, "The surveyor said that the roof needs new slates.")
    for subject, opening in (
        ("knee", "I saw the physio about my knee."),
        ("roof", "That surveyor came about the roof."),
    ):
        recent = [Turn(opening), Turn("Oh, right.", "agent")]
        assert found(client, user, "and what did she say about it?", recent_turns=recent)[0] == subject
    assert found(client, user, "How long must my knee rest?", recent_turns=recent)[0] == "knee"


def test_filters_apply_before_the_cut(client, user):
    client.remember(user, "many", [Turn(f"Invoice {number} was paid.", said_at=NOW) for number in range(80)])
    tell(client, user, "one", 300, "That bill is settled.", tags=["work"], metadata={"desk": "7"})
    for only in ({"tags": ["work"]}, {"metadata": {"desk": "7"}}, {"call_ids": ["one"]}, {"until": NOW}):
        assert found(client, user, "Which invoice was paid?", min_confidence=0, limit=1, **only) == ["one"]
    assert found(client, user, "invoice", min_confidence=0, roles=["agent"]) == []


@pytest.mark.parametrize(
    ("query", "place"),
    [("私の猫の名前は何ですか", 0), ("我的护照在哪里", 1), ("¿Dónde trabaja mi hermana?", 2)],
)
def test_other_languages_are_found_by_their_words(client, user, query, place):
    texts = [
        "うちの猫の名前はタマです。",
        "我把护照放在书房的抽屉里了。",
        "Mi hermana trabaja en un hospital de Sevilla.",
        *EVERYDAY[:3],
    ]
    for at, text in enumerate(texts):
        tell(client, user, f"t{at}", 30, text)
    assert found(client, user, query)[:1] == [f"t{place}"]
