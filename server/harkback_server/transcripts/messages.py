"""Lists of messages under any of the usual field names: OpenAI's and its kin, and the rows of a table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from harkback_server.transcripts.dialogue import read_dialogue
from harkback_server.transcripts.labels import fold, is_unspoken
from harkback_server.transcripts.stamps import read_moment, read_stamps
from harkback_server.transcripts.transcript import DateOrder, Stamp, Transcript, TranscriptError, Utterance

Message = Mapping[str, object]

# Field names, most telling first, in the form that `field_name` gives.
TEXT = ["text", "content", "message", "utterance", "transcript", "transcription", "body", "parts", "sentence"]
TEXT += [
    "messagetext",
    "utterancetext",
    "transcripttext",
    "dialogue",
    "speech",
    "said",
    "words",
    "line",
    "value",
]
SPEAKER = [
    "speakername",
    "speaker",
    "name",
    "speakerlabel",
    "speakerid",
    "sender",
    "sendername",
    "author",
    "from",
]
SPEAKER += ["participant", "participantname", "who", "person", "party", "username", "user", "channel"]
ROLE = ["role", "speakerrole", "speakertype", "sendertype", "participantrole"]
TIME = ["saidat", "at", "timestamp", "datetime", "createdat", "createtime", "created", "sentat", "ts", "time"]
TIME += [
    "start",
    "starttime",
    "startedat",
    "begin",
    "offset",
    "seconds",
    "startseconds",
    "startsec",
    "starts",
]
TIME += ["timestamputc", "timeutc", "startms", "starttimems", "offsetms", "timems", "timestampms"]
END = ["end", "endtime", "endseconds", "endsec", "ends", "endms", "endtimems"]
DATE = ["date", "calldate", "day"]
CALL = ["callid", "conversationid", "sessionid", "threadid", "chatid", "meetingid", "callsid", "call"]
CALL += ["conversation", "session"]
CALL_START = [
    "startedat",
    "starttime",
    "createdat",
    "createtime",
    "timestamp",
    "datetime",
    "date",
    "calldate",
]


@lru_cache(maxsize=1024)
def field_name(key: str) -> str:
    return fold(key).replace(" ", "")


def is_message(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    fields = _fields(item)
    has_speaker = _first(fields, ROLE + SPEAKER) is not None
    return "role" in fields or any(
        isinstance(fields.get(name), str) or (has_speaker and name in ("content", "parts") and name in fields)
        for name in TEXT[:-1] + (TEXT[-1:] if has_speaker else [])
    )


def read_call_start(holder: Message, order: DateOrder | None) -> datetime | None:
    """The date on the object that holds a list of messages."""
    return read_moment(_first(_fields(holder), CALL_START) or None, order)


def read_messages(format_: str, messages: Sequence[Message], order: DateOrder | None) -> Iterator[Transcript]:
    """One transcript for each call that the messages name, or one in all."""
    rows = [_fields(message) for message in messages]
    names = {name for row in rows for name, value in row.items() if value not in (None, "")}
    if rows and not any(name in row for row in rows for name in (*TEXT, "toolcalls", "audio")):
        raise TranscriptError("its messages have no field such as text, content or message")
    starts = _times(rows, names, TIME, order)
    has_ends = not names.isdisjoint(END)
    ends = _times(rows, names, END, order) if has_ends else [None] * len(rows)
    dates = read_stamps([_first(row, DATE) for row in rows], order)
    calls: dict[str, list[Utterance]] = {}
    call_dates: dict[str, datetime] = {}
    call = ""
    for row, start, end, date in zip(rows, starts, ends, dates, strict=True):
        role = _label(_first(row, ROLE))
        if is_unspoken(role):
            continue
        speaker = _label(_first(row, SPEAKER)) or role
        text = next(filter(None, (words_of(row[name]) for name in TEXT if name in row)), "")
        text = text or words_of(row.get("refusal") or row.get("audio"))
        start = date if start is None else start
        # A row that holds a whole call, as dashboards export them.
        if (
            not speaker
            and "\n" in text
            and (whole := read_dialogue(text, order))
            and len(whole.utterances) > 1
        ):
            yield replace(whole, format=format_, started_at=start if isinstance(start, datetime) else None)
            continue
        call = _label(_first(row, CALL)) or call
        if not names.intersection(CALL) and isinstance(date, datetime):
            call = date.date().isoformat()
        if isinstance(date, datetime):
            call_dates.setdefault(call, date)
        interrupted = str(row.get("interrupted")).lower() == "true"
        calls.setdefault(call, []).append(Utterance(text, speaker, start, end, role, interrupted=interrupted))
    for call, utterances in calls.items():
        unnamed = not any(utterance.speaker for utterance in utterances)
        yield Transcript(
            format_, utterances, started_at=call_dates.get(call), fragmented=has_ends and unnamed
        )


def _times(
    rows: Sequence[Message], names: set[str], choices: Sequence[str], order: DateOrder | None
) -> list[Stamp | None]:
    name = next((name for name in choices if name in names), "")
    values = [row.get(name) for row in rows]
    # Beside a date, "09:30" is a time of day and not nine and a half minutes.
    if name == "time" and not any(re.match(r"0?0:", str(value)) for value in values[:1]):
        values = [
            f"{value}:00" if _first(row, DATE) and re.fullmatch(r"\d\d?:\d\d", str(value)) else value
            for row, value in zip(rows, values, strict=True)
        ]
    # Whisper's own table has exactly these columns, in whole milliseconds.
    from_whisper = names == {"start", "end", "text"} and all(
        isinstance(value, str) and value.isdigit() for value in values
    )
    try:
        return read_stamps(values, order, 0.001 if name.endswith("ms") or from_whisper else 1.0)
    except TranscriptError as error:
        raise TranscriptError(f"{name}: {error}") from None


def _fields(message: Message) -> Message:
    return {field_name(str(key)): value for key, value in message.items()}


def _first(fields: Message, names: Sequence[str]) -> object:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def _label(value: object) -> str:
    if isinstance(value, dict):
        value = value.get("name") or value.get("role") or value.get("id")
    return str(value) if isinstance(value, str | int) else ""


def words_of(content: object) -> str:
    """The spoken or written parts of a message; images, tool calls and reasoning have none."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(words_of, content)))
    if isinstance(content, dict):
        if content.get("thought") or content.get("type") in ("reasoning", "reasoning_text"):
            return ""
        return words_of([content.get(key) for key in ("text", "transcript", "refusal", "value", "parts")])
    return str(content) if isinstance(content, str | int | float) else ""
