"""Lists of messages under any of the usual field names: OpenAI's and its kin, and the rows of a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

from harkback_server.transcripts.dialogue import read_dialogue
from harkback_server.transcripts.fields import (
    CALL,
    DATE,
    END,
    MOMENT,
    OFFSET,
    ROLE,
    SPEAKER,
    TEXT,
    Message,
    by_field_name,
    first_value,
)
from harkback_server.transcripts.labels import is_unspoken
from harkback_server.transcripts.stamps import read_stamps
from harkback_server.transcripts.transcript import DateOrder, Stamp, Transcript, TranscriptError, Utterance

# Speech takes about 0.07 s a character. Times that make it this slow are in milliseconds.
_SLOWEST_SPEECH = timedelta(seconds=10)


def is_message(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    fields = by_field_name(item)
    if "role" in fields:
        return True
    if first_value(fields, ROLE + SPEAKER) is not None:
        return any(isinstance(fields.get(name), str | list) for name in TEXT)
    return any(isinstance(fields.get(name), str) for name in TEXT if name != "value")


def read_messages(format_: str, messages: Sequence[Message], order: DateOrder | None) -> Iterator[Transcript]:
    """One transcript for each call that the messages name, or one in all."""
    rows = [by_field_name(message) for message in messages]
    if rows and not any(name in row for row in rows for name in (*TEXT, "toolcalls", "audio")):
        raise TranscriptError("its messages have no field such as text, content or message")
    names = {name for row in rows for name, value in row.items() if value not in (None, "")}
    texts = [_text(row) for row in rows]
    starts, ends = _spans(rows, names, texts, order)
    dates = read_stamps([first_value(row, DATE) for row in rows], order)

    calls: dict[str, list[Utterance]] = {}
    call_dates: dict[str, datetime] = {}
    call = ""
    for row, text, start, end, date in zip(rows, texts, starts, ends, dates, strict=True):
        role = _label(first_value(row, ROLE))
        speaker = _label(first_value(row, SPEAKER)) or role
        start = date if start is None else start
        if not role and (not speaker or "transcript" in row) and (whole := _whole_call(text, order)):
            known = [stamp for stamp in (start, date, whole.started_at) if isinstance(stamp, datetime)]
            yield replace(whole, format=format_, started_at=known[0] if known else None)
        elif not is_unspoken(role):
            call = _label(first_value(row, CALL)) or call
            if isinstance(date, datetime):
                call = date.date().isoformat() if names.isdisjoint(CALL) else call
                if call_dates.setdefault(call, date) != date and isinstance(start, time):
                    start = datetime.combine(date, start)
            interrupted = str(row.get("interrupted")).lower() == "true"
            calls.setdefault(call, []).append(
                Utterance(text, speaker, start, end, role, interrupted=interrupted)
            )
    for call, utterances in calls.items():
        segments = not any(each.speaker or each.end is None for each in utterances)
        yield Transcript(format_, utterances, started_at=call_dates.get(call), fragmented=segments)


def words_of(content: object) -> str:
    """The spoken or written parts of a message; images, tool calls and reasoning have none."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(words_of, content)))
    if isinstance(content, dict):
        if content.get("thought") or content.get("type") in ("reasoning", "reasoning_text"):
            return ""
        return words_of([content.get(key) for key in ("text", "transcript", "refusal", "value", "parts")])
    return str(content) if isinstance(content, str | int | float) else ""


def _text(row: Message) -> str:
    words = words_of(next((row[name] for name in TEXT if name in row), None))
    audio = row.get("audio")  # in a table this is a file's name
    return words or words_of(
        [row.get("content"), row.get("refusal"), audio if isinstance(audio, dict) else None]
    )


def _label(value: object) -> str:
    if isinstance(value, dict):
        value = value.get("name") or value.get("role") or value.get("id")
    return str(value) if isinstance(value, str | int) else ""


def _whole_call(text: str, order: DateOrder | None) -> Transcript | None:
    """Dashboards export one call a row, with all its turns in one cell."""
    dialogue = read_dialogue(text, order) if "\n" in text else None
    return dialogue if dialogue and len({each.speaker for each in dialogue.utterances} - {""}) > 1 else None


def _spans(
    rows: Sequence[Message], names: set[str], texts: Sequence[str], order: DateOrder | None
) -> tuple[list[Stamp | None], list[Stamp | None]]:
    start_name, end_name = (
        next((name for name in choices if name in names), "") for choices in (MOMENT + OFFSET, END)
    )
    starts, ends = (
        _column(rows, name, order, counts_seconds=bool(end_name)) for name in (start_name, end_name)
    )
    spoken = [
        (end - start, len(text))
        for start, end, text in zip(starts, ends, texts, strict=True)
        if isinstance(start, timedelta) and isinstance(end, timedelta) and text
    ]
    if 2 * sum(duration > _SLOWEST_SPEECH * length for duration, length in spoken) > len(spoken):
        starts, ends = (
            [stamp / 1000 if isinstance(stamp, timedelta) else stamp for stamp in column]
            for column in (starts, ends)
        )
    return starts, ends


def _column(
    rows: Sequence[Message], name: str, order: DateOrder | None, counts_seconds: bool
) -> list[Stamp | None]:
    if not name:
        return [None] * len(rows)
    values = [row.get(name) for row in rows]
    # Beside a date, "09:30" is a time of day, unless the column starts from zero.
    if name in MOMENT and first_value(rows[0], DATE) and not re.match(r"0?0:", str(values[0])):
        values = [re.sub(r"^(\d\d?:\d\d(:\d\d)?)$", r"at \1", str(value or "")) for value in values]
    unit = 0.001 if name.endswith("ms") else 1.0 if counts_seconds or name in OFFSET else None
    try:
        stamps = read_stamps(values, order, unit)
    except TranscriptError as error:
        raise TranscriptError(f"{name}: {error}") from None
    if name.endswith("utc"):
        return [
            each.replace(tzinfo=each.tzinfo or UTC) if isinstance(each, datetime) else each for each in stamps
        ]
    return stamps
