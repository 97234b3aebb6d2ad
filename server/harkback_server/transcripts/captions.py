"""WebVTT and SRT.

Cues are found by their timing lines, because real files leave out the blank lines between them. The
caption libraries also keep at most one voice a cue, and a cue can hold several.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from harkback_server.transcripts.labels import split_labels
from harkback_server.transcripts.stamps import CLOCK, from_clock
from harkback_server.transcripts.transcript import Transcript, TranscriptError, Utterance

# Whisper prints "[00:00.000 --> 00:07.000] words" on one line.
_TIME = r"\d{1,3}(?::\d\d?){1,2}(?:[.,]\d{1,9})?"  # older Teams files write 0:0:1.5
_TIMING = re.compile(rf"\[?({_TIME}) {{0,9}}--> {{0,9}}({_TIME})(?:\](.*)|\s.*)?")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{1,100})?\s([^<>]{1,200})>")
_KARAOKE = re.compile(rf"<{CLOCK}>")
_STYLING = re.compile(
    rf"</?(?:[bciuv]|lang|ruby|rt|font|span)(?:[.\s][^<>]{{0,200}})?>|<{CLOCK}>|\{{\\[^{{}}]{{0,60}}\}}",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w{1,8};")
_NEW_SPEAKER = re.compile(r"^(?:>>+|[-–](?=\s|[^\W\d]))\s*")


def are_captions(text: str) -> bool:
    return text.startswith("WEBVTT") or any(
        _TIMING.fullmatch(line.strip()) for line in text.split("\n", 30)[:30]
    )


def read_captions(text: str) -> Transcript:
    lines = list(_spoken_lines(text))
    if not _VOICE.search(text):
        lines = _with_written_speakers(lines)
    return Transcript("webvtt" if text.startswith("WEBVTT") else "srt", lines, fragmented=True)


def _cues(text: str) -> Iterator[tuple[re.Match[str], list[str]]]:
    lines = [line.strip() for line in text.split("\n")]
    timings = {number: match for number, line in enumerate(lines) if (match := _TIMING.fullmatch(line))}
    for number, line in enumerate(lines):
        if "-->" in line and number not in timings and re.match(r"\d+:\d", line):
            raise TranscriptError(f"line {number + 1}: {line[:60]!r} is not a cue's start and end")
    for start, end in pairwise([*timings, len(lines)]):
        body = [(timings[start][3] or "").strip(), *lines[start + 1 : end]]
        if end < len(lines) and len(body) > 1 and (body[-1].isdigit() or (len(body) > 2 and not body[-2])):
            body.pop()  # the next cue's identifier
        blocks = "\n".join(body).split("\n\n")
        spoken = blocks[:1] + [
            block for block in blocks[1:] if not re.match(r"\n*(NOTE|STYLE|REGION)\b", block)
        ]
        yield timings[start], [line for block in spoken for line in block.split("\n") if line]


def _spoken_lines(text: str) -> Iterator[Utterance]:
    # Captions with word timings scroll: each cue repeats the line before it.
    scrolls = bool(_KARAOKE.search(text))
    previous = ""
    for timing, lines in _cues(text):
        start, end = from_clock(timing[1]), from_clock(timing[2])
        speaker = ""
        for line in lines:
            for place, piece in enumerate(_VOICE.split(line)):
                if place % 2:
                    speaker = _unescape(piece)
                    continue
                words, marks = _NEW_SPEAKER.subn("", _unescape(_STYLING.sub("", piece)))
                if words and not (scrolls and words == previous and not _KARAOKE.search(piece)):
                    yield Utterance(words, speaker, start, end, opens_turn=bool(marks))
                    previous = words


def _unescape(text: str) -> str:
    # Only whole entities: html.unescape alone would turn "salt&pepper&copy" into a copyright sign.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).strip()


def _with_written_speakers(lines: list[Utterance]) -> list[Utterance]:
    """Takes "Name: words" apart, if that is this file's habit and not a stray colon."""
    texts = [line.text for line in lines]
    cues = len({line.start for line in lines})
    # People join meetings under any name, so where nearly every cue has a label, each label is a name.
    labelled = split_labels(texts, trusting=True)
    if len(lines) > cues or sum(bool(name) for name, _ in labelled) < 0.9 * cues:
        labelled = split_labels(texts)
    names = [name for name, _ in labelled if name]
    if not names or not (
        2 * len(names) >= cues or (len(names) > 1 and (labelled[0][0] or names[0].isupper()))
    ):
        return lines
    # Some files name the speaker of every cue, so a cue without a name is by someone unknown.
    # The others name only each new speaker.
    names_every_cue = any(one == other for one, other in pairwise(names)) and 2 * len(names) > cues
    named: list[Utterance] = []
    for line, (name, words) in zip(lines, labelled, strict=True):
        if (
            not name
            and named
            and not line.opens_turn
            and (line.start == named[-1].start or not names_every_cue)
        ):
            name = named[-1].speaker
        named.append(replace(line, speaker=name, text=words))
    return named
