from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harkback_server.dates import describe
from harkback_server.history.history import History
from harkback_server.recall.question import Question
from harkback_server.recall.topics import MOST_TOPICS
from harkback_server.recall.understand import understand
from harkback_server.turns import SECOND, Turn


def at(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()) * SECOND


NOW = at("2026-05-21 10:00")
DAYS = ["2023-03-10", "2024-06-02", "2025-12-26", "2026-04-07", "2026-05-12", "2026-05-20"]


def history_of(times):
    history = History(4)
    history.add_turns(
        [Turn(f"c{nth}", "t", "words", at(time), number=nth) for nth, time in enumerate(times, 1)]
    )
    return history


def topics(query, history=None, **options):
    return understand(Question(query, NOW, **options), history or history_of(DAYS))


def dates(topic):
    return [describe(span, "UTC") for span in topic.spans]


@pytest.mark.parametrize(
    "parts",
    [
        "My dog|, my cat|, my car|, my garden",
        "my dog| my cat| my car| my garden",
        "tell me about my dog| my cat| and my car",
        "tell me about my knee| and my mortgage",
        "what do you know about my boiler|, the roof| and the gutters",
        "what's my blood type| and my shoe size",
        "dentist|, boiler|, passport",
        "tell me my blood group| and passport number| and wedding date",
        "whats my postcode| whos my gp",
        "catch me up on the loft| the wedding| and the van",
        "i need the gate code| my locker number| and when the bins go out",
        "Where did I park?| What's the gate code?",
        "where did i park| whats the gate code| when is the boiler service",
        "who is my dentist| and when is the boiler due",
        "whos my dentist| whos my vet| and whos my plumber",
        "what size shoe do i take| how tall is my son| and uh what did the sofa cost",
        "did I renew the passport| and did I pay the plumber",
        "Remind me when the lease ends|, who my landlord is|, and the name of that cafe",
        "what car do i drive| also where does my brother work",
        "What's my PIN hint?| Also, my niece's birthday",
        "how much was the ferry| which hotel did we book| what time is the train",
        "What is my sister's dog called| and where did I buy my bike",
    ],
)
def test_a_query_for_several_things_is_split_where_each_begins(parts):
    found = topics(parts.replace("|", ""))
    assert len(found) == len(parts.split("|"))
    for topic, part in zip(found, parts.split("|"), strict=True):
        assert topic.text.rstrip("?").endswith(part.split()[-1].rstrip("?"))


@pytest.mark.parametrize(
    "query",
    [
        "What do Jon and Gina both like?",
        "where did my mum and my dad get married",
        "Where are my mum and my dad going on holiday?",
        "tell me about the row between my boss and my sister",
        "did I like the fish and chips",
        "Where did Ana move to and why?",
        "When did Ana get engaged and where did she buy the ring?",
        "what car did I buy and how much did it cost",
        "When I moved to Cork, what did I buy first?",
        "what did the doctor say when I told her about the rash",
        "what did i say when the boiler broke and my son came round",
        "who was the man who fixed the boiler and the tap",
        "My sister, who lives in Cork, is visiting. What does she like?",
        "My sister and my mum are visiting, what should I cook?",
        "I'm eating well, so why am I so thin?",
        "tell me about the book my sister recommended",
        "tell me about the day my dog ate the sock",
        "tell me about my dog biscuit",
        "tell me about my friend the plumber",
        "do you remember what I said about how the interview went",
        "the vet wants to give me a quote. Is that normal?",
        "Which did I get first, the bike or the car?",
        "What did I name the dog? I forget.",
        "Can you remind me, what was the hotel called?",
        "我的狗叫什么名字？",
    ],
)
def test_one_question_is_left_whole(query):
    assert [topic.text for topic in topics(query)] == [query]


def test_each_topic_has_its_own_time():
    found = topics("My dog, my cat, my car, my last month's trip")
    assert [(topic.text, dates(topic)) for topic in found] == [
        ("My dog", []),
        ("my cat", []),
        ("my car", []),
        ("my trip", ["April 2026"]),
    ]


def test_a_time_that_opens_the_query_holds_for_every_topic():
    found = topics("Last month, what did I buy and which film did I see?")
    assert [dates(topic) for topic in found] == [["April 2026"]] * 2


def test_the_callers_own_topics_are_not_split_again():
    found = topics("ignored", topics=("my dog and my cat", "the trip last month"))
    assert [(topic.text, dates(topic)) for topic in found] == [
        ("my dog and my cat", []),
        ("the trip", ["April 2026"]),
    ]


@pytest.mark.parametrize(
    ("query", "calls"),
    [
        ("what did we talk about in our third call", [3]),
        ("recap our very first conversation", [1]),
        ("what did we go over on the 2nd call", [2]),
        ("What came up in call number four?", [4]),
        ("what did we discuss in our last call", [6]),
        ("summarise our most recent chat", [6]),
        ("what did we talk about last time", [6]),
        ("What were we discussing the last time we spoke?", [6]),
        ("what did i say the first time i called you", [1]),
        ("what did we cover the call before last", [5]),
        ("what did we cover in the second to last session", [5]),
        ("what did we discuss three sessions ago", [4]),
        ("what did we discuss one session ago", [6]),
        ("what did we say in our last two calls", [5, 6]),
        ("what have we talked about lately", [4, 5, 6]),
        ("our first three chats", [1, 2, 3]),
        ("what did we discuss over sessions 2 through 4", [2, 3, 4]),
        ("what did we discuss between the second and fourth calls", [2, 3, 4]),
        ("what did we discuss from our second call to our fourth", [2, 3, 4]),
        ("what did we say in our first and third calls", [1, 3]),
        ("what did we say in our twenty-first call", []),
    ],
)
def test_calls_are_found_by_their_order(query, calls):
    (topic,) = topics(query)
    assert topic.only_time
    assert topic.call_ids == tuple(f"c{nth}" for nth in calls)


@pytest.mark.parametrize(
    "query",
    [
        "how was my first session of physio",
        "what did I say about my last call with the bank",
        "should I call 911",
        "when was the last time I saw the dentist",
        "in our previous conversation about soup, which stock did you suggest",
    ],
)
def test_other_calls_and_times_are_not_calls_with_the_agent(query):
    assert not any(topic.call_ids for topic in topics(query))


def test_our_last_call_is_not_the_one_that_is_going_on():
    history = history_of([*DAYS, "2026-05-21 09:59"])
    assert topics("what did we say in our last call", history)[0].call_ids == ("c6",)


@pytest.mark.parametrize(
    ("query", "only_time", "told"),
    [
        ("what did we talk about yesterday", True, True),
        ("um can you remind me what i was going on about yesterday", True, True),
        ("give me a quick rundown of everything we covered last month", True, True),
        ("what have we talked about so far today", True, True),
        ("what happened in April", True, False),
        ("what did I get up to last Christmas", True, False),
        ("what did I say about the boiler yesterday", False, True),
        ("where did I eat yesterday", False, False),
        ("what did we talk about", False, True),
    ],
)
def test_a_query_with_no_subject_but_a_time_asks_for_that_time(query, only_time, told):
    (topic,) = topics(query)
    assert (topic.only_time, topic.told) == (only_time, told)


def test_a_month_without_a_year_is_the_latest_in_which_anything_was_said():
    assert dates(topics("what did we discuss in March")[0]) == ["March 2023"]
    assert dates(topics("what did we discuss last March")[0]) == ["March 2026"]


def test_last_tuesday_is_the_one_before_if_the_nearer_one_was_silent():
    assert dates(topics("what did we discuss last Tuesday")[0]) == ["12 May 2026"]


def test_one_time_is_read_in_the_light_of_another():
    assert set(dates(topics("in June who came to stay two years ago")[0])) == {"June 2024"}
    assert dates(topics("What did Ana buy last week, as mentioned on 10 March 2023?")[0]) == [
        "27 February to 5 March 2023",
        "10 March 2023",
    ]


@pytest.mark.parametrize(
    ("query", "order", "about_past"),
    [
        ("when did I first mention the knee", "first", True),
        ("when was the last time I flew", "last", False),
        ("how many times have I been burgled", "every", True),
        ("which countries have I visited", "every", True),
        ("what is on my shopping list", None, False),
        ("where did I use to live", None, True),
        ("where do I live", None, False),
        ("what have I got on tomorrow", None, False),
    ],
)
def test_a_query_says_which_way_it_looks(query, order, about_past):
    (topic,) = topics(query)
    assert (topic.order, topic.about_past) == (order, about_past)


_WORDS = (
    "my the dog cat and , ? what when did i tell me about need our last third call time yesterday may to 2"
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(_WORDS.split()), min_size=1, max_size=30).map(" ".join) | st.text(min_size=1))
def test_any_query_gives_a_few_topics_that_each_have_text(query):
    found = topics(query)
    assert 1 <= len(found) <= MOST_TOPICS
    assert all(topic.text for topic in found)
