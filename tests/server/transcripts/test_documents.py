import json

import pytest

from harkback_server.transcripts import TranscriptError, read_calls

START = 1621779300  # 2021-05-23 14:15:00 UTC

VAPI = {
    "id": "call-1",
    "orgId": "org",
    "createdAt": "2021-05-23T14:15:00Z",
    "messages": [
        {"role": "system", "message": "Be kind.", "time": START * 1000},
        {"role": "bot", "message": "Hello.", "time": START * 1000 + 1000, "secondsFromStart": 1},
        {"role": "tool_call_result", "result": "ok", "time": START * 1000 + 2000},
        {"role": "user", "message": "My van broke.", "time": START * 1000 + 4000, "secondsFromStart": 0.5},
    ],
}
VAPI_WEBHOOK = {
    "message": {
        "type": "end-of-call-report",
        "call": {"id": "call-1"},
        "artifact": {"messages": VAPI["messages"]},
    }
}
RETELL = {
    "call_id": "call-1",
    "start_timestamp": START * 1000,
    "transcript": "Agent: Hello.\nUser: My van broke.\n",
    "transcript_object": [
        {"role": "agent", "content": "Hello.", "words": [{"word": "Hello.", "start": 1.0}]},
        {
            "role": "user",
            "content": "My van broke.",
            "words": [{"word": "My"}, {"word": "van", "start": 4.0}],
        },
    ],
}
ELEVENLABS = {
    "agent_id": "agent",
    "conversation_id": "call-1",
    "metadata": {"start_time_unix_secs": START},
    "transcript": [
        {
            "role": "agent",
            "message": "Hello.",
            "time_in_call_secs": 1,
            "interrupted": True,
            "original_message": "Hello. I",
        },
        {"role": "agent", "message": None, "time_in_call_secs": 2, "tool_calls": [{}]},
        {"role": "user", "message": "My van broke.", "time_in_call_secs": 4},
    ],
}
LIVEKIT = {
    "job_id": "call-1",
    "chat_history": {
        "items": [
            {"type": "agent_handoff", "id": "a"},
            {"type": "message", "id": "b", "role": "system", "content": ["Be kind."], "created_at": START},
            {
                "type": "message",
                "id": "c",
                "role": "assistant",
                "content": ["Hello."],
                "createdAt": START * 1000 + 1000,
                "interrupted": True,
            },
            {
                "type": "message",
                "id": "d",
                "role": "user",
                "content": [{"type": "image_content"}, "My van broke."],
                "created_at": START + 9,
                "metrics": {"started_speaking_at": START + 4},
            },
        ]
    },
}


def node(parent, role, text, seconds, **more):
    content = {"content_type": "text", "parts": [text]}
    return {
        "parent": parent,
        "message": {"author": {"role": role}, "content": content, "create_time": START + seconds, **more},
    }


CHATGPT = {
    "conversation_id": "call-1",
    "current_node": "kept",
    "mapping": {
        "root": {"parent": None, "message": None},
        "hello": node("root", "assistant", "Hello.\ue200cite\ue202turn0search1\ue201", 1),
        "search": node("hello", "assistant", "search()", 2, recipient="browser"),
        "kept": node("search", "user", "My van broke.", 4),
        "edited": node("search", "user", "My car broke.", 9),
    },
}
AGENT_REPORTS = [
    VAPI,
    VAPI_WEBHOOK,
    [VAPI],
    RETELL,
    {"event": "call_ended", "call": RETELL},
    [{"event": "call_ended", "call": RETELL}],
    ELEVENLABS,
    {"type": "post_call_transcription", "data": ELEVENLABS},
    LIVEKIT,
    [CHATGPT],
]


@pytest.mark.parametrize("report", AGENT_REPORTS)
def test_a_services_report_keeps_its_call_id_roles_and_true_times(report):
    [call] = read_calls(report)
    assert call.id == "call-1"
    assert [(turn.role, turn.text, turn.said_at.timestamp() - START) for turn in call.turns] == [
        ("agent", "Hello.", 1),
        ("user", "My van broke.", 4),
    ]
    assert read_calls(json.dumps(report).encode()) == [call]


@pytest.mark.parametrize("report", [ELEVENLABS, LIVEKIT])
def test_an_interrupted_turn_is_marked(report):
    assert [turn.interrupted for turn in read_calls(report)[0].turns] == [True, False]


def test_a_mid_call_webhook_and_the_final_report_agree_on_ids():
    [early] = read_calls(VAPI | {"messages": VAPI["messages"][:2]})
    [final] = read_calls(VAPI_WEBHOOK)
    assert (early.id, early.turns) == (final.id, final.turns[:1])


def test_a_report_with_only_a_written_transcript_is_still_read(said):
    assert said(RETELL | {"transcript_object": None}) == [("Agent", "Hello."), ("User", "My van broke.")]


def test_an_unanswered_call_is_no_call_and_no_error():
    assert read_calls({"event": "call_started", "call": {"call_id": "c", "call_status": "ongoing"}}) == []


def test_a_field_of_the_wrong_type_is_named():
    with pytest.raises(TranscriptError, match=r"transcript_object\[0\].content"):
        read_calls(RETELL | {"transcript_object": [{"role": "user", "content": ["Hi"]}]})


def test_a_chatgpt_tree_with_a_loop_and_no_current_node_ends(said):
    mapping = {
        "a": node("b", "user", "One", 1),
        "b": node("a", "user", "Two", 2),
        "c": node("b", "user", "Three", 3),
    }
    assert [text for _, text in said({"mapping": mapping})] == ["One", "Two", "Three"]


def words(unit, key, *speakers):
    said = [("My", 1), ("van.", 2), ("Where?", 4)]
    return [
        {key: text, "start": start * unit, "end": (start + 1) * unit, "speaker": speaker}
        for (text, start), speaker in zip(said, (speakers[0], *speakers), strict=True)
    ]


def deepgram(*channels):
    return {"results": {"channels": [{"alternatives": [{"words": words}]} for words in channels]}}


@pytest.mark.parametrize(
    "result",
    [
        deepgram(words(1, "punctuated_word", 0, 1)),
        deepgram(words(1, "word", 0, 0)[:2], words(1, "word", 0, 0)[2:]),
        {"results": {"utterances": words(1, "transcript", 0, 1)}},
        {"status": "completed", "utterances": None, "words": words(1000, "text", "0", "1")},
        {"segments": words(1, "text", "0", "1")},
        {"text": "My van. Where?", "words": words(1, "text", "0", "1")},
    ],
)
def test_a_recognisers_words_are_joined_by_speaker(said, times, result):
    assert said(result) == [("0", "My van."), ("1", "Where?")]
    assert times(result) == ["2024-03-12 09:30:01", "2024-03-12 09:30:04"]


@pytest.mark.parametrize(
    "result",
    [
        {"text": " My van."},
        {
            "text": "My van.",
            "chunks": [{"text": " My", "timestamp": [0, 1]}, {"text": " van.", "timestamp": [1, None]}],
        },
        {"transcription": [{"text": " My van.", "offsets": {"from": 0, "to": 900}}]},
        [{"text": " My", "start": 0.0, "end": 0.5}, {"text": " van.", "start": 0.5, "end": 1.0}],
    ],
)
def test_each_build_of_whisper_is_read(said, result):
    assert said(result) == [("", "My van.")]


def test_an_unfinished_transcription_says_so():
    with pytest.raises(TranscriptError, match="'processing'"):
        read_calls({"status": "processing", "audio_url": "https://example.com/a", "text": None})


PLAIN = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": [{"type": "image_url"}, {"type": "text", "text": "My van: it broke."}]},
    {"role": "assistant", "tool_calls": [{}]},
    {"role": "tool", "name": "find_garage", "content": "{}"},
    {"role": "Assistant ", "content": "Where?"},
]


@pytest.mark.parametrize(
    "messages",
    [
        PLAIN,
        {"model": "any", "messages": PLAIN},
        "\n".join(map(json.dumps, PLAIN)),
        {
            "conversations": [
                {"from": "human", "value": "My van: it broke."},
                {"from": "gpt", "value": "Where?"},
            ]
        },
        {
            "contents": [
                {"role": "user", "parts": [{"text": "My van: it broke."}]},
                {"role": "model", "parts": [{"text": "Where?"}]},
            ]
        },
        [{"sender": "Noor", "message": "My van: it broke."}, {"sender": "Bot", "message": "Where?"}],
        {"transcript": "Noor: My van: it broke.\nAI: Where?"},
    ],
)
def test_a_list_of_messages_keeps_what_was_said_and_no_more(turns_of, messages):
    assert [(turn.role, turn.text) for turn in turns_of(messages)] == [
        ("user", "My van: it broke."),
        ("agent", "Where?"),
    ]


def test_each_line_of_json_lines_may_be_a_conversation_with_its_own_date():
    lines = "\n".join(json.dumps({"created_at": f"2021-05-0{day}", "messages": PLAIN}) for day in (1, 2))
    assert [call.turns[0].said_at.day for call in read_calls(lines)] == [1, 2]


def test_a_recall_set_keeps_its_user_zone_and_ids():
    turns = [
        {"id": "c1-1", "role": "user", "text": "Hi", "speaker": "Agent Smith"},
        {"id": "c1-2", "role": "agent", "text": "Yes"},
    ]
    calls = [{"id": "c1", "started_at": "2021-05-23T14:15:00Z", "turns": turns}]
    [call] = read_calls({"user": "noor", "time_zone": "Europe/Dublin", "calls": calls})
    assert (call.user_id, call.time_zone, call.id) == ("noor", "Europe/Dublin", "c1")
    assert [(turn.id, turn.role) for turn in call.turns] == [("c1-1", "user"), ("c1-2", "agent")]


def test_only_the_final_results_of_a_live_recognition_count(said):
    frames = [
        {"is_final": final, "channel": {"alternatives": [{"transcript": text}]}}
        for final, text in ((False, "My fan"), (True, "My van"), (True, "broke."))
    ]
    assert said([*frames, {"type": "Metadata"}]) == [("", "My van broke.")]


def test_a_logged_request_keeps_its_response(said):
    logged = {"messages": PLAIN[:2], "choices": [{"message": {"role": "assistant", "content": "Where?"}}]}
    assert said(logged)[-1] == ("assistant", "Where?")
