"""The output of speech recognisers: Deepgram, AssemblyAI, and Whisper in its several builds.

Each reader returns None for a document that is not its own.
"""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, convert, structs

from harkback_server.transcripts.stamps import from_seconds, read_moment
from harkback_server.transcripts.transcript import Transcript, TranscriptError, Utterance

Document = dict[str, Any]


class _Span(Struct):
    """A word, sentence or utterance. The services differ in little but the names of these fields."""

    punctuated_word: str | None = None
    text: str | None = None
    transcript: str | None = None
    word: str | None = None
    start: float | None = None
    end: float | None = None
    speaker: str | int | None = None
    speaker_id: str | int | None = None
    channel: str | int | None = None

    @property
    def words(self) -> str:
        return self.punctuated_word or self.text or self.transcript or self.word or ""


def _utterances(spans: Sequence[_Span], unit: float = 1.0) -> list[Utterance]:
    several_channels = len({span.channel for span in spans}) > 1
    voices = {(span.channel, span.speaker) for span in spans}
    # Deepgram counts speakers from 0 on each channel; AssemblyAI's labels already hold the channel.
    labels_clash = len({speaker for _, speaker in voices}) < len(voices)
    one_voice_a_channel = len({channel for channel, _ in voices}) == len(voices)
    utterances = []
    for span in spans:
        speaker = span.speaker_id if span.speaker is None else span.speaker
        if several_channels and (speaker is None or labels_clash):
            speaker = span.channel if one_voice_a_channel else f"{span.channel}-{speaker}"
        start, end = (from_seconds(None if time is None else time * unit) for time in (span.start, span.end))
        utterances.append(Utterance(span.words, "" if speaker is None else str(speaker), start, end))
    return utterances


class _DeepgramAlternative(Struct):
    transcript: str = ""
    words: list[_Span] | None = None


class _DeepgramChannel(Struct):
    alternatives: list[_DeepgramAlternative] = []

    def spans(self, number: int) -> list[_Span]:
        words = [
            span for best in self.alternatives[:1] for span in best.words or [_Span(text=best.transcript)]
        ]
        return [structs.replace(span, channel=number) for span in words]


class _DeepgramFrame(Struct):
    channel: _DeepgramChannel
    is_final: bool
    channel_index: list[int] = []


class _DeepgramResults(Struct):
    channels: list[_DeepgramChannel] = []
    utterances: list[_Span] | None = None


class _DeepgramMetadata(Struct):
    created: str | None = None


class _DeepgramResponse(Struct):
    results: _DeepgramResults
    metadata: _DeepgramMetadata | None = None


def read_deepgram(document: Document) -> Transcript | None:
    results = document.get("results")
    if not isinstance(results, dict) or {"channels", "utterances"}.isdisjoint(results):
        return None
    response = convert(document, _DeepgramResponse, strict=False)
    spans = response.results.utterances or [
        span for number, channel in enumerate(response.results.channels) for span in channel.spans(number)
    ]
    created = read_moment(response.metadata.created) if response.metadata else None
    return Transcript("deepgram", _utterances(spans), transcribed_at=created, fragmented=True)


def read_deepgram_stream(frames: list[Any]) -> Transcript | None:
    """The logged messages of a live connection, of which only the final results count."""
    results = [
        frame for frame in frames if isinstance(frame, dict) and {"channel", "is_final"} <= frame.keys()
    ]
    if not results:
        return None
    spans = []
    for frame in convert(results, list[_DeepgramFrame], strict=False):
        if frame.is_final:
            spans += frame.channel.spans(frame.channel_index[0] if frame.channel_index else 0)
    return Transcript("deepgram", _utterances(spans), fragmented=True)


class _AssemblyAITranscript(Struct):
    status: str = "completed"
    text: str | None = None
    utterances: list[_Span] | None = None
    sentences: list[_Span] | None = None
    paragraphs: list[_Span] | None = None
    words: list[_Span] | None = None


def read_assemblyai(document: Document) -> Transcript | None:
    marked = not {"audio_url", "audio_duration", "acoustic_model", "confidence", "status"}.isdisjoint(
        document
    )
    has_spans = not {"utterances", "words", "sentences", "paragraphs"}.isdisjoint(document)
    unfinished = "audio_url" in document and document.get("status") in ("queued", "processing", "error")
    if not (unfinished or (marked and has_spans) or {"text", "utterances"} <= document.keys()):
        return None
    result = convert(document, _AssemblyAITranscript, strict=False)
    if result.status != "completed":
        raise TranscriptError(
            f"AssemblyAI gives this transcript's status as {result.status!r}, not 'completed'"
        )
    spans = result.utterances or result.paragraphs or result.sentences or result.words
    utterances = _utterances(spans or [_Span(text=result.text)], unit=0.001)
    return Transcript("assemblyai", utterances, fragmented=not result.utterances)


class _Chunk(Struct):
    """A segment from the transformers pipeline (`timestamp`, seconds) or whisper.cpp (`offsets`, ms)."""

    text: str
    timestamp: tuple[float | None, float | None] = (None, None)
    offsets: dict[str, float] = {}
    speaker: str | int | None = None

    def span(self) -> _Span:
        start, end = self.timestamp
        if self.offsets:
            start, end = (self.offsets.get(key, 0) / 1000 for key in ("from", "to"))
        return _Span(text=self.text, start=start, end=end, speaker=self.speaker)


def read_whisper(document: Document) -> Transcript | None:
    """Also ElevenLabs' speech to text, which has the shape of Whisper's word timings."""
    chunks = document.get("chunks") or document.get("transcription")
    if _holds(document.get("segments"), "text"):
        spans = convert(document["segments"], list[_Span], strict=False)
    elif _holds(chunks, "timestamp") or _holds(chunks, "offsets"):
        spans = [chunk.span() for chunk in convert(chunks, list[_Chunk], strict=False)]
    elif _holds(document.get("words"), "text"):
        spans = [word for word in convert(document["words"], list[_Span], strict=False) if word.words.strip()]
    elif isinstance(document.get("text"), str) and document.keys() <= _BARE_WHISPER_FIELDS:
        spans = [_Span(text=document["text"])]
    else:
        return None
    return Transcript("whisper", _utterances(spans), fragmented=True)


_BARE_WHISPER_FIELDS = {
    "text",
    "language",
    "duration",
    "task",
    "usage",
    "segments",
    "words",
    "logprobs",
    "x_groq",
}


def _holds(items: object, key: str) -> bool:
    return isinstance(items, list) and any(isinstance(item, dict) and key in item for item in items)
