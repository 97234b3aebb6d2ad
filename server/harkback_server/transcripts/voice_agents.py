"""The call reports and webhooks of Vapi, Retell, ElevenLabs and LiveKit.

Each reader returns None for a document that is not its own.
"""

from typing import Any

from msgspec import Struct, convert, field

from harkback_server.transcripts.dialogue import read_dialogue
from harkback_server.transcripts.labels import fold
from harkback_server.transcripts.messages import words_of
from harkback_server.transcripts.stamps import from_epoch, from_seconds, read_moment
from harkback_server.transcripts.transcript import Transcript, Utterance

Document = dict[str, Any]


class _VapiMessage(Struct, rename="camel"):
    role: str
    message: str | None = None
    time: float | None = None
    seconds_from_start: float | None = None


class _VapiCall(Struct, rename="camel"):
    id: str = ""
    started_at: str | float | None = None
    created_at: str | float | None = None
    messages: list[_VapiMessage] | None = None
    transcript: str | None = None
    artifact: "_VapiCall | None" = None
    call: "_VapiCall | None" = None


def read_vapi(document: Document) -> Transcript | None:
    marks = {"artifact", "endedReason", "orgId", "assistantId"}
    if marks.isdisjoint(document) and document.get("type") != "end-of-call-report":
        return None
    if document.get("type") == "conversation-update" and "artifact" in document:
        document = {**document, "messages": None}
    report = convert(document, _VapiCall, strict=False)
    call = report.call or report
    # Which of these holds the turns depends on the event and on the API's version.
    places = [place for place in (report.artifact, report, call.artifact, call) if place]
    messages = max((place.messages or [] for place in places), key=len)
    utterances = [
        Utterance(
            message.message or "",
            message.role,
            # `secondsFromStart` begins again after a transfer, so it is only the second choice.
            from_epoch(message.time) or from_seconds(message.seconds_from_start),
            id=f"{message.role}-{message.time:.0f}" if message.time else "",
        )
        for message in messages
        if fold(message.role) in ("bot", "assistant", "user")
    ]
    written = max((place.transcript or "" for place in places), key=len)
    return Transcript(
        "vapi",
        utterances or _written_turns(written),
        id=call.id,
        started_at=read_moment(report.started_at or call.started_at or call.created_at),
    )


class _RetellWord(Struct):
    start: float | None = None


class _RetellUtterance(Struct):
    role: str
    content: str | None = None
    words: list[_RetellWord] | None = None


class _RetellCall(Struct):
    call_id: str = ""
    start_timestamp: float | None = None
    transcript: str | None = None
    transcript_object: list[_RetellUtterance] | None = None
    transcript_with_tool_calls: list[_RetellUtterance] | None = None


def read_retell(document: Document) -> Transcript | None:
    marks = {"transcript_object", "transcript_with_tool_calls", "call_status"}
    if marks.isdisjoint(document) and not {"call_id", "start_timestamp"} <= document.keys():
        return None
    call = convert(document, _RetellCall, strict=False)
    utterances = [
        Utterance(
            utterance.content or "",
            utterance.role,
            from_seconds(
                next((word.start for word in utterance.words or () if word.start is not None), None)
            ),
        )
        for utterance in call.transcript_object or call.transcript_with_tool_calls or ()
        if fold(utterance.role) in ("agent", "user", "transfer target")
    ]
    return Transcript(
        "retell",
        utterances or _written_turns(call.transcript or ""),
        id=call.call_id,
        started_at=from_epoch(call.start_timestamp),
    )


class _ElevenLabsTurn(Struct):
    role: str
    message: str | None = None  # what was spoken; `original_message` is what an interruption cut short
    time_in_call_secs: float | None = None
    interrupted: bool | None = None


class _ElevenLabsMetadata(Struct):
    start_time_unix_secs: float | None = None


class _ElevenLabsConversation(Struct):
    transcript: list[_ElevenLabsTurn]
    conversation_id: str = ""
    metadata: _ElevenLabsMetadata | None = None


def read_elevenlabs(document: Document) -> Transcript | None:
    turns = document.get("transcript")
    if not isinstance(turns, list):
        return None
    timed = any(isinstance(turn, dict) and "time_in_call_secs" in turn for turn in turns)
    if not timed and not {"agent_id", "conversation_id"} <= document.keys():
        return None
    call = convert(document, _ElevenLabsConversation, strict=False)
    return Transcript(
        "elevenlabs",
        [
            Utterance(
                turn.message or "",
                turn.role,
                from_seconds(turn.time_in_call_secs),
                interrupted=bool(turn.interrupted),
            )
            for turn in call.transcript
        ],
        id=call.conversation_id,
        started_at=from_epoch(call.metadata.start_time_unix_secs) if call.metadata else None,
    )


class _LiveKitMetrics(Struct):
    started_speaking_at: float | None = None
    started_speaking_at_js: float | None = field(default=None, name="startedSpeakingAt")


class _LiveKitItem(Struct):
    type: str = "message"
    id: str = ""
    role: str = ""
    content: Any = None
    interrupted: bool | None = None
    created_at: float | None = None
    created_at_js: float | None = field(default=None, name="createdAt")
    metrics: _LiveKitMetrics | None = None


def read_livekit(document: Document) -> Transcript | None:
    history = document.get("chat_history") or document.get("chatHistory") or document
    items = history.get("items") if isinstance(history, dict) else None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        return None
    if history is document and items and not any(item.get("type") == "message" for item in items):
        return None
    utterances = []
    for item in convert(items, list[_LiveKitItem], strict=False):
        if item.type == "message" and fold(item.role) in ("user", "assistant"):
            metrics = item.metrics or _LiveKitMetrics()
            spoken_at = metrics.started_speaking_at or metrics.started_speaking_at_js
            utterances.append(
                Utterance(
                    words_of(item.content),
                    item.role,
                    from_epoch(spoken_at or item.created_at or item.created_at_js),
                    id=item.id,
                    interrupted=bool(item.interrupted),
                )
            )
    return Transcript("livekit", utterances, id=str(document.get("job_id") or document.get("jobId") or ""))


def _written_turns(text: str) -> list[Utterance]:
    dialogue = read_dialogue(text, None)
    return list(dialogue.utterances) if dialogue else [Utterance(text)]
