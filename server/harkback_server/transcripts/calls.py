"""From a transcript to calls that the client can send: whole turns, with roles, times and stable ids."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath

from harkback import Turn
from harkback.turns import RoleName
from harkback_server.transcripts.formats import Source, read_transcripts
from harkback_server.transcripts.fragments import join_fragments
from harkback_server.transcripts.labels import fold, is_agent, is_caller, usual_spellings
from harkback_server.transcripts.options import ReadOptions
from harkback_server.transcripts.stamps import read_zone
from harkback_server.transcripts.timeline import find_start, place_in_time
from harkback_server.transcripts.transcript import Transcript, TranscriptError, Utterance

# Half of an emoji, which JSON can hold and UTF-8 cannot.
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_LONGEST_TURN = 200_000  # the service's default limit
_PIECE = re.compile(rf".{{1,{_LONGEST_TURN}}}(?:(?<=\s)|\Z)|.{{{_LONGEST_TURN}}}", re.DOTALL)


@dataclass(frozen=True, slots=True)
class ImportedCall:
    id: str
    turns: tuple[Turn, ...]
    format: str
    user_id: str = ""
    """Whose call it is, if the transcript says so. Only recall sets do."""
    time_zone: str = ""
    remark: str = ""
    """What had to be assumed, for a person to read."""


def read_calls(source: Source, options: ReadOptions | None = None, name: str = "") -> list[ImportedCall]:
    """The calls in a file's content or a webhook's parsed body, leaving out any in which nothing was said.

    `name` is the file's name, if there is one. Raises `TranscriptError`.
    """
    options = options or ReadOptions()
    name = PurePath(name).name
    calls = [
        _call(transcript, utterances, options, name)
        for transcript in read_transcripts(source, options, name)
        if (utterances := _whole_turns(transcript))
    ]
    speakers = {turn.speaker: None for call in calls for turn in call.turns}
    if options.callers and any(speakers) and not any(map(is_caller, speakers)):
        _require_a_caller(options.callers, list(filter(None, speakers)))
    return calls


def _require_a_caller(callers: Sequence[str], speakers: Sequence[str]) -> None:
    # A misspelt name would otherwise turn all that the caller said into the agent's words.
    if set(map(fold, callers)).isdisjoint(map(fold, speakers)):
        raise TranscriptError(f"no speaker matches --caller; the speakers are {', '.join(speakers[:12])}")


def _whole_turns(transcript: Transcript) -> list[Utterance]:
    spellings = usual_spellings(each.speaker for each in transcript.utterances)
    speakers = {label: " ".join(_clean(usual).split()) for label, usual in spellings.items()}
    spoken = [
        replace(each, text=text, speaker=speakers[each.speaker])
        for each in transcript.utterances
        if (text := _clean(each.text))
    ]
    return list(join_fragments(spoken)) if transcript.fragmented else spoken


def _clean(text: str) -> str:
    text = _LONE_SURROGATE.sub("\ufffd", text).replace("\0", "").replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).strip()


def _call(
    transcript: Transcript, utterances: list[Utterance], options: ReadOptions, name: str
) -> ImportedCall:
    start, remark = find_start(transcript, options.at, name)
    moments = place_in_time(utterances, start, read_zone(options.time_zone))
    timed = sorted(zip(moments, utterances, strict=True), key=lambda pair: pair[0])
    voices = {(each.speaker, each.role) for each in utterances}
    roles = {voice: _role(*voice, options) for voice in voices}
    turns = tuple(
        Turn(
            text=text,
            role=roles[utterance.speaker, utterance.role],
            speaker=utterance.speaker,
            said_at=moment,
            id=turn_id,
            interrupted=utterance.interrupted,
        )
        for turn_id, text, moment, utterance in _numbered(timed)
    )
    if transcript.format in ("prose", "csv") and not any(each.speaker for each in utterances):
        remark = remark or "no speakers were found"
    return ImportedCall(
        id=_clean(transcript.id) or _id_from_content(timed),
        turns=turns,
        format=transcript.format,
        user_id=transcript.user_id,
        time_zone=options.time_zone or transcript.time_zone,
        remark=remark,
    )


def _role(speaker: str, role: str, options: ReadOptions) -> RoleName:
    labels = {fold(speaker), fold(role)} - {""}
    if role == "tool":
        return "tool"
    if not labels.isdisjoint(map(fold, options.callers)):
        return "user"
    if not labels.isdisjoint(map(fold, options.agents)):
        return "agent"
    for label in (role, speaker):
        if is_caller(label):
            return "user"
        if is_agent(label):
            return "agent"
    return "agent" if labels and options.callers and not options.agents else "user"


def _numbered(timed: Sequence[tuple[datetime, Utterance]]) -> Iterator[tuple[str, str, datetime, Utterance]]:
    """Each turn's id and text. An id met again, as for the rest of an overlong turn, gets a suffix."""
    seen = Counter[str]()
    for place, (moment, utterance) in enumerate(timed, start=1):
        turn_id = _clean(utterance.id) or str(place)
        for piece in filter(str.strip, _PIECE.findall(utterance.text)):
            seen[turn_id] += 1
            yield turn_id if seen[turn_id] == 1 else f"{turn_id}~{seen[turn_id]}", piece, moment, utterance


def _id_from_content(timed: Sequence[tuple[datetime, Utterance]]) -> str:
    """The same for the same words at the same time, whatever the file is called and however it was saved."""
    start = timed[0][0]
    words = [(fold(each.speaker), each.text.split()) for _, each in timed]
    digest = hashlib.sha256(json.dumps([start.isoformat(), words]).encode()).hexdigest()
    return f"{start.date().isoformat()}-{digest[:16]}"
