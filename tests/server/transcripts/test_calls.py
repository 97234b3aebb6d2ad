import contextlib
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harkback.turns import turn_message
from harkback_server.transcripts import ReadOptions, TranscriptError, read_calls

DATED = ReadOptions(at=datetime(2024, 3, 12, tzinfo=UTC))
TALK = "Noor: My van broke.\nMaya: Where?\nLi: In Cork."


def test_a_transcript_with_no_date_is_refused():
    with pytest.raises(TranscriptError, match=r"no date.*--at"):
        read_calls(TALK)


def test_a_transcripts_own_date_outranks_the_option(times):
    assert times("Date: 2021-05-23\n" + TALK)[0] == "2021-05-23 00:00:00"


def test_the_last_clues_to_a_date_are_used_openly():
    [named] = read_calls(TALK, name="calls/GMT20210523-141500_Recording.txt")
    assert (named.turns[0].said_at, named.remark) == (
        datetime(2021, 5, 23, 14, 15, tzinfo=UTC),
        "dated by the file's name",
    )
    result = {
        "metadata": {"created": "2021-05-23T14:15:00Z"},
        "results": {"utterances": [{"transcript": "Hi"}]},
    }
    assert "transcribed" in read_calls(result)[0].remark
    assert read_calls(result, DATED)[0].turns[0].said_at == DATED.at


def test_times_without_a_zone_are_read_in_the_given_one_across_a_clock_change(times):
    captions = "[00:00:00] Noor: Before.\n[01:30:00] Li: After."
    at = datetime.fromisoformat("2024-10-27T00:45")
    assert times(captions, at=at, time_zone="Europe/Dublin") == ["2024-10-26 23:45:00", "2024-10-27 01:15:00"]


@pytest.mark.parametrize(
    ("options", "roles"),
    [
        ({}, ["user", "user", "user"]),
        ({"callers": ("noor",)}, ["user", "agent", "agent"]),
        ({"agents": ("Maya",)}, ["user", "agent", "user"]),
    ],
)
def test_options_say_who_the_caller_is(turns_of, options, roles):
    assert [turn.role for turn in turns_of(TALK, **options)] == roles


def test_a_misspelt_caller_is_refused_with_the_speakers_names(turns_of):
    with pytest.raises(TranscriptError, match="Noor, Maya, Li"):
        turns_of(TALK, callers=("Nor",))


def test_a_calls_id_follows_its_words_and_time_and_not_its_file():
    [call] = read_calls(TALK, DATED, "a.txt")
    assert read_calls(("\ufeff" + TALK.replace("\n", "\r\n")).encode(), DATED, "b.txt") == [call]
    assert read_calls(TALK + "!", DATED, "a.txt")[0].id != call.id
    assert read_calls(TALK, ReadOptions(at=datetime(2025, 1, 1, tzinfo=UTC)), "a.txt")[0].id != call.id


def test_a_turn_past_the_services_limit_is_split_between_words(turns_of):
    text = "harbour " * 60_000
    turns = turns_of([{"role": "user", "content": text}])
    assert [turn.id for turn in turns] == ["1", "1~2", "1~3"]
    assert max(len(turn.text) for turn in turns) <= 200_000
    assert [word for turn in turns for word in turn.text.split()] == text.split()


def test_another_encoding_is_asked_for_and_never_guessed(said):
    content = "José: Olá".encode("cp1252")
    with pytest.raises(TranscriptError, match="--encoding"):
        said(content)
    assert said(content, encoding="cp1252") == [("José", "Olá")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ('{"harkback_export": 1}\n{"text": "Hi"}', "import-user"),
        ('[{"role": "user", "content": "Hi"', "not valid JSON"),
        ('{"a":' * 5000, "nested"),
        ("{}", "no messages"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(TranscriptError, match=cause):
        read_calls(content, DATED)


def read_or_refuse(source, name=""):
    with contextlib.suppress(TranscriptError):
        for call in read_calls(source, DATED, name):
            assert len({turn.id for turn in call.turns}) == len(call.turns)
            assert all(turn_message(turn).text.strip() for turn in call.turns)


PIECES = ["WEBVTT", "\n", "\n\n", " ", "00:01.000", " --> ", "99:99:99,9", "<v Li>", "</v>", "<", "&#0;"]
PIECES += ["Li", ": ", "[", "]", "(", ")", ",", "\t", '"', "speaker,text,time\n", "start\tend\ttext\n"]
PIECES += ["date;text\n", "Date: ", "1e99", "\0", "31/12/9999", "0001-01-01T00:00+23:59", "13 May 2021"]
PIECES += ["pm", "+99:99", "- ", "**", "45000", "\ud800", "é"]
KEYS = "role content message text transcript transcript_object words start end time speaker messages"
KEYS += " artifact call id items type created_at results channels alternatives utterances segments status"
KEYS += " mapping parent author parts metadata time_in_call_secs call_id start_timestamp user calls turns"
LEAVES = (
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from([*PIECES, "user", "bot", "message"])
)
DOCUMENTS = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["", "a.csv", "a.txt"]))
def test_any_text_is_read_or_refused(text, name):
    read_or_refuse(text, name)


@settings(derandomize=True, deadline=None)
@given(DOCUMENTS)
def test_any_json_is_read_or_refused(document):
    read_or_refuse(json.dumps(document))


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["Noor", "Dr Li", "Agent"]),
            st.text("ab :,\"'<&é1", min_size=1).map("x{}x".format),
        ),
        min_size=1,
    )
)
def test_words_and_speakers_survive_every_plain_format(talk):
    quoted = [(name, '"' + text.replace('"', '""') + '"') for name, text in talk]
    for source in (
        "\n".join(f"{name}: {text}" for name, text in talk),
        "\n".join(["speaker,text", *map(",".join, quoted)]),
        [{"speaker": name, "text": text} for name, text in talk],
    ):
        [call] = read_calls(source, DATED)
        assert [(turn.speaker, turn.text) for turn in call.turns] == talk


def test_one_speaker_has_one_spelling_and_two_speakers_stay_two(said):
    speakers = ["José", "JOSÉ", "Jose\u0301", "राम", "रीम"]
    turns = said([{"speaker": speaker, "text": "Hi"} for speaker in speakers])
    assert [speaker for speaker, _ in turns] == ["José", "José", "José", "राम", "रीम"]


def test_messages_whose_words_cannot_be_found_are_refused(said):
    with pytest.raises(TranscriptError, match="no field such as text"):
        said([{"role": "user", "wording": "Hi"}])
