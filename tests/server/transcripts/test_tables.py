import pytest

from harkback_server.transcripts import DateOrder, ReadOptions, TranscriptError, read_calls


@pytest.mark.parametrize(
    "table",
    [
        'speaker,text\nNoor,"Yes, ""that"" one"\nAgent,42\n',
        '\ufeffMessage ;Speaker Name\r\n"Yes, ""that"" one";Noor\r\n;\r\n42;Agent\r\n',
        'sep=,\nExported calls\n\nspeaker, text\nNoor, "Yes, ""that"" one"\nAgent, 42',
        'speaker\ttext\nNoor\tYes, "that" one\nAgent\t42',
        'speaker,text\nNoor,"Yes, ""that"" one"\nspeaker,text\nAgent,42',
        '| Speaker | Text |\n|---|---|\n| Noor | Yes, "that" one |\n| Agent | 42 |',
    ],
)
def test_a_table_is_read_however_it_was_saved(said, table):
    assert said(table) == [("Noor", 'Yes, "that" one'), ("Agent", "42")]


@pytest.mark.parametrize(
    "time",
    [
        "2021-05-23T14:15:00Z",
        "2021-05-23 16:15:00+0200",
        "23/05/2021 14:15",
        "5/23/2021 2:15 PM",
        "2021/05/23 14:15",
        "23 May 2021 16:15 GMT+2",
        "23 May 2021 10:15 EDT",
        "1621779300",
        "1621779300000",
        "44339.59375",
    ],
)
def test_a_time_is_read_in_any_common_spelling(times, time):
    assert times(f"timestamp,speaker,text\n{time},Noor,Hello") == ["2021-05-23 14:15:00"]


def test_a_date_column_and_a_time_column_make_one_time(times):
    assert times("date,time,speaker,text\n2021-05-23,14:15,Noor,Hello") == ["2021-05-23 14:15:00"]
    assert times("date,time,speaker,text\n2021-05-23,01:15:00,Noor,Hello") == ["2021-05-23 01:15:00"]


def test_an_ambiguous_date_is_settled_by_another_row_or_an_option_or_refused(times):
    table = "time,speaker,text\n01/02/2021 10:00,Noor,Hello\n"
    with pytest.raises(TranscriptError, match=r"01/02/2021.*--date-order"):
        times(table)
    assert times(table, date_order=DateOrder.MONTH_FIRST) == ["2021-01-02 10:00:00"]
    assert times(table + "01/13/2021 10:00,Noor,Again")[0] == "2021-01-02 10:00:00"


@pytest.mark.parametrize("time", ["23 May", "Monday", "soon", "23 May 2021 10:15 IST"])
def test_a_partial_time_is_never_completed_by_guessing(times, time):
    with pytest.raises(TranscriptError, match="time: '"):
        times(f"time,speaker,text\n{time},Noor,Hello")


def test_rows_are_grouped_into_their_calls():
    table = (
        "call_id,date,role,text\n1,2021-05-23,user,A\n2,2021-06-01,user,B\n1,2021-05-23,agent,C\n1,,system,D"
    )
    assert [[turn.text for turn in call.turns] for call in read_calls(table)] == [["A", "C"], ["B"]]


def test_a_row_may_hold_a_whole_call():
    table = 'Call ID,Start Time,Transcript\n7,2021-05-23 10:00,"AI: Hello.\nUser: Hi."\n8,2021-05-24 10:00,'
    [call] = read_calls(table)
    assert [(turn.role, turn.text, turn.said_at.day) for turn in call.turns] == [
        ("agent", "Hello.", 23),
        ("user", "Hi.", 23),
    ]


def test_whispers_table_counts_milliseconds_and_does_not_quote(said, times):
    table = 'start\tend\ttext\n2000\t4000\t"Stop," she\n4000\t6000\tsaid.'
    assert (said(table), times(table)) == ([("", '"Stop," she said.')], ["2024-03-12 09:30:02"])


def test_an_unclosed_quote_is_refused_rather_than_swallowing_the_rows_below():
    with pytest.raises(TranscriptError, match="quote"):
        read_calls('speaker,text\nNoor,"Hello\nAgent,Hi', ReadOptions())


def test_a_table_of_something_else_is_refused(said):
    with pytest.raises(TranscriptError, match="no row names the columns"):
        said("Date,Amount\n2021-05-23,4.50", "bank.csv")


@pytest.mark.parametrize("span", ["45,47", "45000,47000", "0:45,0:47", "00:00:45:00,00:00:47:12"])
def test_offsets_are_read_in_seconds_milliseconds_or_timecode(times, span):
    assert times(f"speaker,text,start,end\nNoor,Hello there,{span}") == ["2024-03-12 09:30:45"]


def test_a_column_that_says_utc_is_not_moved_to_the_users_zone(times):
    table = "Timestamp (UTC),Sender Name,Message Body\n2021-05-23 14:15,Noor,Hello"
    assert times(table, time_zone="Asia/Tokyo") == ["2021-05-23 14:15:00"]


def test_an_empty_cell_is_not_filled_from_another_column(said):
    assert said("line,speaker,text,audio\n1,Noor,Hi,a.wav\n2,Li,,b.wav") == [("Noor", "Hi")]


def test_a_call_may_span_several_dates(times):
    table = "call_id,date,time,speaker,text\n1,2021-05-23,14:15,Noor,Hi\n1,2021-05-26,15:00,Noor,Again"
    assert times(table) == ["2021-05-23 14:15:00", "2021-05-26 15:00:00"]
