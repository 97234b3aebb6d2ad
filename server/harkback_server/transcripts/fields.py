"""The usual names of a message's fields and of a table's columns, most telling first."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from harkback_server.transcripts.labels import fold

Message = Mapping[str, object]


@lru_cache(maxsize=1024)
def field_name(key: str) -> str:
    """The same for `speaker_name`, `speakerName` and "Speaker Name"."""
    return fold(key).replace(" ", "")


def _names(spaced: str) -> tuple[str, ...]:
    return tuple(map(field_name, spaced.split()))


TEXT = _names(
    "text content message utterance transcript transcription body parts sentence message_text message_body"
    " message_content utterance_text transcript_text msg dialogue speech said words line value"
)
SPEAKER = _names(
    "speaker_name speaker name speaker_label speaker_id sender sender_name author from participant"
    " participant_name who person party user_name user channel"
)
ROLE = _names("role speaker_role speaker_type sender_type participant_role")
MOMENT = _names(
    "said_at at timestamp timestamp_utc timestamp_ms date_time date_time_utc date_and_time created_at"
    " create_time created sent_at sent when ts time time_utc time_ms message_time call_time started_at"
    " start_time"
)
OFFSET = _names(
    "start begin offset seconds start_seconds start_sec start_s start_ms start_time_s start_time_ms offset_ms"
    " time_s timecode time_in_call_secs seconds_from_start"
)
END = _names("end end_time end_seconds end_sec end_s end_ms end_time_s end_time_ms")
DATE = _names("date call_date message_date date_sent")
CALL = _names(
    "call_id conversation_id session_id thread_id chat_id meeting_id call_sid call conversation session"
)
CALL_START = _names("started_at start_time created_at create_time timestamp date_time date call_date")


def by_field_name(message: Message) -> Message:
    return {field_name(str(key)): value for key, value in message.items()}


def first_value(fields: Message, names: Sequence[str]) -> object:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)
