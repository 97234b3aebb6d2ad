from datetime import UTC, datetime

import pytest

from harkback_server.dates import event_times, with_dates
from harkback_server.turns import DAY, SECOND

FRIDAY = int(datetime(2021, 3, 12, 15, tzinfo=UTC).timestamp()) * SECOND


def test_a_fall_told_the_day_after_is_dated_the_day_before():
    text = "🙂 I fell yesterday."
    (phrase,) = event_times(text, FRIDAY, "UTC")
    assert text[phrase.start : phrase.end] == "yesterday"
    assert phrase.span.end == FRIDAY - FRIDAY % DAY == phrase.span.start + DAY


@pytest.mark.parametrize(
    ("said", "rewritten"),
    [
        ("I fell yesterday", "I fell on 11 March 2021"),
        ("Yesterday I fell.", "On 11 March 2021 I fell."),
        ("I was fine. Yesterday I fell.", "I was fine. On 11 March 2021 I fell."),
        ("i saw her on tuesday", "i saw her on 9 March 2021"),
        ("the scan is on tuesday", "the scan is on 16 March 2021"),
        ("I'll go on Tuesday", "I'll go on 16 March 2021"),
        ("i got a summons for july thirteenth", "i got a summons for 13 July 2021"),
        ("I booked the flight on Monday", "I booked the flight on 8 March 2021"),
        ("we are moving in October", "we are moving in October 2021"),
        ("um were having a baby in june", "um were having a baby in June 2021"),
        ("they called a strike on 2 April", "they called a strike on 2 April 2021"),
        ("I got back yesterday from Cork", "I got back on 11 March 2021 from Cork"),
        ("we moved in October", "we moved in October 2020"),
        ("my exam is in two weeks", "my exam is between 23 and 29 March 2021"),
        ("we moved last month", "we moved in February 2021"),
        ("the shop I worked at yesterday", "the shop I worked at on 11 March 2021"),
        ("a letter from last year", "a letter from 2020"),
        ("we met last Christmas", "we met last Christmas (24 to 26 December 2020)"),
        ("I was born on 4 May 1980", "I was born on 4 May 1980"),
        ("I have had it since last week", "I have had it since last week (1 to 7 March 2021)"),
        ("I swim every Friday", "I swim every Friday"),
    ],
)
def test_relative_times_are_rewritten_as_dates(said, rewritten):
    assert with_dates(said, FRIDAY, "UTC") == rewritten
