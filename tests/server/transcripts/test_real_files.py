import json
from datetime import UTC, datetime

from harkback_server.transcripts import ReadOptions, read_calls

JOINED = ("webvtt", "srt", "deepgram", "whisper", "assemblyai")


def test_real_exports_keep_their_speakers_and_words(shared_data):
    folder = shared_data / "formats"
    options = ReadOptions(at=datetime(2024, 3, 12, tzinfo=UTC))
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items():
        calls = read_calls((folder / name).read_bytes(), options, name)
        turns = [turn for call in calls for turn in call.turns]
        assert sorted({turn.speaker for turn in turns} - {""}) == expected["speakers"], name
        assert turns[0].text.startswith(expected["first_text"] or ""), name
        if "words" in expected:
            assert sum(len(turn.text.split()) for turn in turns) == expected["words"], name
        elif calls[0].format in JOINED:
            assert len(turns) <= 2 * expected["turns"], name
        else:
            assert len(turns) == expected["turns"], name
