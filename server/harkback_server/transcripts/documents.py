"""Finds the transcripts in parsed JSON, through webhook envelopes and lists of calls."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from harkback_server.transcripts.chatgpt import read_chatgpt
from harkback_server.transcripts.dialogue import read_dialogue
from harkback_server.transcripts.fields import CALL_START, by_field_name, first_value
from harkback_server.transcripts.messages import is_message, read_messages
from harkback_server.transcripts.recall_sets import read_recall_set
from harkback_server.transcripts.recognisers import (
    read_assemblyai,
    read_deepgram,
    read_deepgram_stream,
    read_whisper,
)
from harkback_server.transcripts.stamps import read_moment
from harkback_server.transcripts.transcript import DateOrder, Transcript, TranscriptError
from harkback_server.transcripts.voice_agents import read_elevenlabs, read_livekit, read_retell, read_vapi

# Each returns None for a document that is not its own. The least particular shapes come last.
_READERS = (
    read_chatgpt,
    read_vapi,
    read_retell,
    read_elevenlabs,
    read_livekit,
    read_deepgram,
    read_assemblyai,
    read_whisper,
)

_ENVELOPES = [
    *("messages", "chat_messages", "conversation", "conversations", "turns", "utterances", "transcript"),
    *("history", "chat_history", "dialogue", "contents", "input", "message", "call", "calls", "data"),
    *("body", "payload", "result", "results", "items", "transcripts", "segments"),
]


def find_transcripts(document: Any, order: DateOrder | None) -> list[Transcript]:
    if isinstance(document, list):
        return list(_in_list(document, order))
    if not isinstance(document, dict):
        return []
    if recall_set := read_recall_set(document):
        return recall_set
    for read in _READERS:
        if transcript := read(document):
            return [transcript]
    match document:
        case {
            "messages": [*asked],
            "choices": [{"message": answer}, *_],
        }:  # a request logged with its response
            document = {**document, "messages": [*asked, answer]}
    for key in _ENVELOPES:
        inner = document.get(key)
        if isinstance(inner, str) and key in ("transcript", "conversation", "dialogue"):
            found = [dialogue] if (dialogue := read_dialogue(inner, order)) else []
        else:
            found = find_transcripts(inner, order)
        if found:
            return [_dated_by(document, transcript, order) for transcript in found]
    return []


def _in_list(items: list[Any], order: DateOrder | None) -> Iterator[Transcript]:
    if stream := read_deepgram_stream(items):
        yield stream
        return
    # A call has a `transcript` too, so an item is a message only if it holds no conversation.
    found = [[] if _is_segment(item) else find_transcripts(item, order) for item in items]
    if any(found):
        for number, (item, transcripts) in enumerate(zip(items, found, strict=True), start=1):
            if not transcripts and is_message(item):
                raise TranscriptError(f"item {number} is a single message in a list of whole conversations")
            yield from transcripts
    elif any(map(is_message, items)):
        yield from read_messages("messages", [item for item in items if isinstance(item, dict)], order)


def _is_segment(item: Any) -> bool:
    return (
        isinstance(item, dict)
        and (not {"role", "speaker", "start"}.isdisjoint(item) or item.keys() == {"text"})
        and is_message(item)
    )


def _dated_by(holder: dict[str, Any], transcript: Transcript, order: DateOrder | None) -> Transcript:
    if transcript.started_at or transcript.first_moment():
        return transcript
    return replace(
        transcript, started_at=read_moment(first_value(by_field_name(holder), CALL_START) or None, order)
    )
