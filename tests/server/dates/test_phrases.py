from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harkback_server.dates import Grain, Span, closeness, describe, find_times, local_time
from harkback_server.dates.grammar import OPENERS
from harkback_server.turns import DAY, SECOND

LONDON = "Europe/London"
HOUR = 3600 * SECOND


def at(text, zone=LONDON):
    return int(datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone)).timestamp()) * SECOND


THURSDAY = at("2026-05-21 10:00")


def read(text, now=THURSDAY, zone=LONDON):
    return "; ".join(describe(phrase.span, zone) for phrase in find_times(text, now, zone))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("what did I say yesterday", "20 May 2026"),
        ("yesterday's news", "20 May 2026"),
        ("the day before yesterday", "19 May 2026"),
        ("earlier today", "21 May 2026"),
        ("what did i eat the night before last", "19 May 2026"),
        ("last Tuesday", "19 May 2026"),
        ("last Thursday", "14 May 2026"),
        ("what did I do on Monday", "18 May 2026"),
        ("what did i tell you monday", "18 May 2026"),
        ("what do I have on Monday", "25 May 2026"),
        ("tuesday last week", "12 May 2026"),
        ("last week on Tuesday I fell", "12 May 2026"),
        ("a week last friday", "8 May 2026"),
        ("the weekend just gone", "16 to 17 May 2026"),
        ("christmas time two years ago", "24 to 26 December 2024"),
        ("last month on the fifth", "5 April 2026"),
        ("what did I say in March or April", "March 2026; April 2026"),
        ("last Tues", "19 May 2026"),
        ("around 2 years and 5 months ago", "December 2023"),
        ("two fridays ago", "8 May 2026"),
        ("next friday", "22 May 2026"),
        ("where did I go at the weekend", "16 to 17 May 2026"),
        ("the weekend before last", "9 to 10 May 2026"),
        ("last week", "11 to 17 May 2026"),
        ("the week before last", "4 to 10 May 2026"),
        ("in the last week", "14 to 21 May 2026"),
        ("over the last three days", "18 to 21 May 2026"),
        ("the past couple of weeks", "30 April to 21 May 2026"),
        ("earlier this week", "18 to 24 May 2026"),
        ("a fortnight ago", "4 to 10 May 2026"),
        ("a week ago today", "14 May 2026"),
        ("12 days ago", "9 May 2026"),
        ("a hundred and ten days ago", "31 January 2026"),
        ("a few days back", "16 to 19 May 2026"),
        ("three months ago", "February 2026"),
        ("two or three months ago", "February to March 2026"),
        ("a year and a half ago", "November 2024"),
        ("my last month's trip", "April 2026"),
        ("my last months trip", "April 2026"),
        ("the end of last month", "21 to 30 April 2026"),
        ("this time last year", "7 May to 4 June 2025"),
        ("the year before last", "2024"),
        ("last Christmas", "24 to 26 December 2025"),
        ("two christmases ago", "24 to 26 December 2024"),
        ("what did I cook on Christmas Day", "25 December 2025"),
        ("easter 2024", "29 March to 1 April 2024"),
        ("last summer", "June to August 2025"),
        ("the summer of twenty nineteen", "June to August 2019"),
        ("last winter", "December 2025 to February 2026"),
        ("in March 2023", "March 2023"),
        ("march twenty twenty three", "March 2023"),
        ("march of '23", "March 2023"),
        ("what did we say in may", "May 2026"),
        ("what did we say last may", "May 2025"),
        ("what did we say in June", "June 2025"),
        ("where will I be in June", "June 2026"),
        ("mid-March 2024", "11 to 21 March 2024"),
        ("the first week of October 2023", "1 to 7 October 2023"),
        ("the last weekend of August 2023", "26 to 27 August 2023"),
        ("the second half of 2022", "July to December 2022"),
        ("the week before 9 June 2023", "2 to 8 June 2023"),
        ("the Sunday before 25 May, 2023", "21 May 2023"),
        ("what did we discuss may twenty fifth", "25 May 2025"),
        ("what did we discuss on the twenty-first of march", "21 March 2026"),
        ("what did we discuss on the 3rd", "3 May 2026"),
        ("the third of last month", "3 April 2026"),
        ("Friday the 8th of May, what did I say", "8 May 2026"),
        ("what did I say on Friday the 8th", "8 May 2026"),
        ("december first twenty twenty two", "1 December 2022"),
        ("on December 1,2023", "1 December 2023"),
        ("on Sept. 3, 2024", "3 September 2024"),
        ("what happened on february 29th", "29 February 2024"),
        ("2023-05-08", "8 May 2023"),
        ("on 3/4/2023", "3 April 2023"),
        ("on 4/25/23", "25 April 2023"),
        ("in two thousand and nine", "2009"),
        ("back in nineteen ninety eight", "1998"),
        ("what did we say between March 8th and April 9th", "8 March to 9 April 2026"),
        ("what did we say between December 22nd and January 9th", "22 December 2025 to 9 January 2026"),
        ("what did we say from May 18th to May 25th", "18 to 25 May 2026"),
        ("between August 11 and August 15 2023", "11 to 15 August 2023"),
        ("between August 11 and 15, 2023", "11 to 15 August 2023"),
        ("what did I do from the 3rd to the 9th of April", "3 to 9 April 2026"),
        ("between march and may 2023", "March to May 2023"),
        ("between 2020 and 2022", "2020 to 2022"),
        ("what did we say from monday through wednesday", "18 to 20 May 2026"),
        ("what did we say between last Tuesday and yesterday", "19 to 20 May 2026"),
        ("what have I bought since March", "March to May 2026"),
        ("what did we say yesterday and on the 3rd of May", "20 May 2026; 3 May 2026"),
    ],
)
def test_a_time_is_read_as_its_speaker_means_it(text, meant):
    assert read(text) == meant


@pytest.mark.parametrize(
    "text",
    [
        "May I have the recipe?",
        "may i ask you something",
        "this may be a silly question",
        "you may first want to check",
        "the second may be better",
        "How do I make the Sunday roast?",
        "sunday roast recipe",
        "what did I say about Sunday roast",
        "what do I cook for Sunday lunch",
        "what do I do every Monday",
        "where do I swim on Tuesdays",
        "the market runs on Monday and Thursday mornings",
        "my friend April",
        "what did April say",
        "a present for June",
        "did I leave it in April's car",
        "what did I get from May",
        "is August coming to dinner",
        "what happened after April left",
        "I talked to Jan and Mar",
        "the protest march",
        "when did I have a fall",
        "was I hurt in the fall off the ladder",
        "the spring in my mattress",
        "my daughter Summer",
        "where is the Christmas tree stand",
        "Black Friday deals",
        "my Saturday morning class",
        "my last year at school",
        "when is her last day",
        "the last night of the holiday",
        "flat 2014",
        "did I pay in 2000 dollars",
        "I read it in two days",
        "I lived there for three years",
        "the twenty twenty vision thing",
        "good morning",
        "on the second floor",
        "on 30 February 2023",
        "Wann war mein Termin beim Zahnarzt?",
        "",
    ],
)
def test_a_look_alike_is_not_a_time(text):
    assert read(text) == ""


@pytest.mark.parametrize(
    ("now", "first", "hours"),
    [
        ("2026-03-16 00:30", "2026-03-15", 24),
        ("2026-04-06 00:30", "2026-04-05", 25),
        ("2026-09-28 00:30", "2026-09-27", 23),
    ],
)
def test_yesterday_is_on_the_callers_calendar_also_across_a_clock_change(now, first, hours):
    zone = "Pacific/Auckland"
    (phrase,) = find_times("what did we talk about yesterday", at(now, zone), zone)
    assert phrase.span == Span(at(first, zone), at(first, zone) + hours * HOUR)


def test_parts_of_a_day_have_their_hours_and_a_night_runs_past_midnight():
    morning, night = (phrase.span for phrase in find_times("this morning or last night", THURSDAY, LONDON))
    assert (morning.start, morning.end) == (at("2026-05-21 00:00"), at("2026-05-21 12:00"))
    assert (night.start, night.end) == (at("2026-05-20 17:00"), at("2026-05-21 05:00"))


def test_in_the_small_hours_this_evening_is_the_one_just_gone():
    assert read("what did I say this evening", at("2026-05-21 00:30")) == "20 May 2026"


def test_the_time_zone_settles_seasons_holidays_and_the_order_of_a_numeric_date():
    assert read("last summer", zone="Pacific/Auckland") == "December 2025 to February 2026"
    assert read("on 3/4/2023", zone="America/Chicago") == "4 March 2023"
    assert read("last thanksgiving", zone="America/Chicago") == "27 November 2025"
    assert read("last thanksgiving", zone="America/Toronto") == "13 October 2025"


def test_closeness_is_whole_inside_a_span_and_falls_more_slowly_after_it_than_before():
    span = Span(10 * DAY, 11 * DAY, Grain.DAY)
    before, inside, after, far = closeness([span], np.array([8, 10, 13, 400]) * DAY)
    assert inside == 1 > after > before > far > 0


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.integers(at("1975-01-01"), at("2060-01-01")),
    st.sampled_from([LONDON, "Pacific/Auckland", "America/Santiago", "Asia/Kathmandu", "America/Havana"]),
)
def test_yesterday_and_today_meet_and_today_holds_now(now, zone):
    yesterday, today = (phrase.span for phrase in find_times("yesterday, today", now, zone))
    assert yesterday.end == today.start <= now < today.end
    assert local_time(yesterday.start, zone).date() == local_time(now, zone).date() - timedelta(1)


_JOINTS = "the of ago before after between and to in on from 0 31 9999 1/1/0000 9999-99-99 , - ² İ"


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.lists(st.sampled_from(sorted(OPENERS)) | st.sampled_from(_JOINTS.split()), max_size=10).map(" ".join),
    st.integers(at("2000-01-01"), at("2040-01-01")) | st.sampled_from([-(2**62), 2**62]),
)
def test_any_jumble_of_time_words_gives_ordered_phrases_with_real_spans(text, now):
    done = 0
    for phrase in find_times(text, now, LONDON):
        assert done <= phrase.start < phrase.end <= len(text)
        assert phrase.span.start < phrase.span.end
        assert describe(phrase.span, LONDON)
        done = phrase.end


def test_a_chain_of_modifiers_as_long_as_a_turn_does_not_overflow_the_stack():
    assert "March" in read("early " * 3000 + "March 2023")
