"""Plain text: "Name: words", with or without times, and text that names nobody."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from harkback_server.transcripts.labels import DETAILS, fold, split_labels
from harkback_server.transcripts.stamps import CLOCK, read_moment, read_stamps
from harkback_server.transcripts.transcript import DateOrder, Transcript, Utterance

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = rf"(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|{_DAY} {_MONTH},? \d{{4}}|{_MONTH} {_DAY},? \d{{4}})"
_TIME = rf"{CLOCK}(?:\s?[ap]\.?m\b\.?)?(?:Z| ?UTC| ?GMT)?(?: ?[+-]\d\d:?\d\d(?!:))?"
_DATED = rf"{_DATE}(?:(?:T|,? |,? at ){_TIME})?"
_STAMP = rf"(?P<stamp>{_DATED}|{_TIME})(?: ?[-–] ?{CLOCK})?"

_STAMP_THEN_NAME = re.compile(rf"[\[(]?{_STAMP}(?:[\])]\s*|\s+|$)(?:[-–|]\s+)?", re.IGNORECASE)
_NAME_THEN_STAMP = re.compile(
    rf"(?P<name>[^:\n]{{1,60}}?)(?:(?::\**)? ?[\[(]|\s{{1,9}}(?:[-–|] )?){_STAMP}"
    r"(?:[\])]?(?:\*\*)?:(?!\d)|[\])]|$)",
    re.IGNORECASE,
)
_DATE_DETAIL = re.compile(_DATED, re.IGNORECASE)
_TIME_DETAIL = re.compile(rf"\W{{0,3}}(?:start )?time\W{{1,6}}({_TIME})", re.IGNORECASE)
_BEFORE_NEW_DAY = re.compile(
    rf"\n\n(?=[-=#*\[ ]{{0,9}}(?:date:[* ]{{0,3}}{_DATED}|{_DATE})[-=#*\] ]{{0,9}}\n)", re.IGNORECASE
)
_RULE = re.compile(r"```\w*|[-=_*]{3,}")
_PARTICIPANTS = {"caller", "customer", "agent", "host", "from", "to"}
_LONGEST_HEADING = 15  # lines


@dataclass(frozen=True, slots=True)
class _Line:
    text: str
    stamp: str = ""
    name: str = ""
    words: str = ""  # the text without the stamp and the name


def read_dialogues(text: str, order: DateOrder | None) -> list[Transcript]:
    """One call, or one for each date that heads a part of the text."""
    first, *rest = _BEFORE_NEW_DAY.split(text)
    if rest:
        head, *days = (read_dialogue(part, order) for part in (first, *rest))
        if head and all(days):
            return [head, *filter(None, days)]
        if all(days):  # the first part is a title
            return list(filter(None, [read_dialogue(f"{first}\n{rest[0]}", order), *days[1:]]))
    return [whole] if (whole := read_dialogue(text, order)) else []


def read_dialogue(text: str, order: DateOrder | None) -> Transcript | None:
    """None if the text is not a dialogue."""
    lines = _take_apart([line for line in text.split("\n") if not _RULE.fullmatch(line.strip())])
    starts = _turn_starts(lines)
    if not starts:
        return None
    heading, above = _part_heading([line.text for line in lines[: starts[0]] if line.text])

    # A time on a line of its own belongs to the turn below it.
    alone = {at for at, line in enumerate(lines) if line.stamp and not (line.name or line.words)}
    stamps = [lines[at].stamp or (lines[at - 1].stamp if at - 1 in alone else "") for at in starts]
    utterances = [Utterance("\n".join(above))]
    for start, end, time in zip(starts, [*starts[1:], len(lines)], read_stamps(stamps, order), strict=True):
        more = [lines[at].text for at in range(start + 1, end) if at not in alone]
        utterances.append(Utterance("\n".join([lines[start].words, *more]), lines[start].name, time))
    return Transcript("text", utterances, started_at=_heading_date(heading, order))


def read_prose(text: str) -> Transcript:
    """Text with no speakers and no times, such as Whisper's `.txt`. A blank line starts a turn."""
    lines = text.split("\n")
    return Transcript(
        "prose",
        [
            Utterance(line, opens_turn=not above.strip())
            for above, line in zip(["", *lines], lines, strict=False)
        ],
        fragmented=True,
    )


def _take_apart(raw: Sequence[str]) -> list[_Line]:
    texts = [line.strip().lstrip("\u200e\ufeff") for line in raw]
    stamps, rests = zip(*map(_take_stamp, texts, [*texts[1:], ""]), strict=True) if texts else ((), ())
    labelled = split_labels(rests)
    # Where most turns have no time, "Tuesday 10:30" on a line is something that was said.
    timed, named = sum(map(bool, stamps)), sum(bool(name) for name, _ in labelled)
    if timed and (2 * timed < named or (timed == 1 and named > 1)):
        stamps, labelled = ("",) * len(texts), split_labels(texts)
    lines = [_Line(text, stamp, *label) for text, stamp, label in zip(texts, stamps, labelled, strict=True)]

    # An indented "Milk: two pints" continues a turn, as does "Right: noted" under "Noor  0:05".
    stamped = [line for line in lines if line.stamp and line.name]
    names_stand_alone = bool(stamped) and not any(line.words for line in stamped)
    speakers = {
        fold(line.name)
        for line, original in zip(lines, raw, strict=True)
        if line.name and (line.stamp if names_stand_alone else not original[:2].isspace())
    }
    return [
        replace(line, name="", words=line.text)
        if line.name and speakers and fold(line.name) not in speakers
        else line
        for line in lines
    ]


def _take_stamp(line: str, below: str) -> tuple[str, str]:
    """The line's time, and the line as it would be without one."""
    if match := _STAMP_THEN_NAME.match(line):
        rest = line[match.end() :]
        heads_a_turn = below and not _STAMP_THEN_NAME.match(below) and re.fullmatch(r"[^:.,?!]{1,40}", rest)
        return match["stamp"], f"{rest}:" if heads_a_turn and rest.istitle() else rest
    if match := _NAME_THEN_STAMP.match(line):
        return match["stamp"], f"{match['name'].strip('* ')}: {line[match.end() :].lstrip('* ')}"
    return "", line


def _turn_starts(lines: Sequence[_Line]) -> list[int]:
    named = [at for at, line in enumerate(lines) if line.name]
    timed = [at for at, line in enumerate(lines) if line.stamp]
    one_off_names = len({fold(lines[at].name) for at in named}) == len(named)
    stray_colons = not named or (
        named[0] > 0 and one_off_names and 4 * len(named) < sum(bool(line.text) for line in lines)
    )
    if stray_colons and not any(_is_detail(line.text) for line in lines[: named[0] if named else 0]):
        return timed if len(timed) > 1 else []

    # "Caller: Noor Haddad" beside "Date: ..." in the first block is a detail and not a turn.
    end = next((at for at, line in enumerate(lines) if not line.text), 0)
    only_names = all(
        fold(line.name) in _PARTICIPANTS and re.fullmatch(r"[^.?!,]{1,40}", line.words)
        for line in lines[:end]
        if line.name
    )
    has_details = any(_is_detail(line.text) for line in lines[:end])
    return (only_names and has_details and [at for at in named if at > end]) or named


def _part_heading(above: Sequence[str]) -> tuple[list[str], list[str]]:
    """The lines above the first speaker, as titles and details, and as words that somebody said."""
    heading: list[str] = []
    spoken: list[str] = []
    for line in above:
        is_sentence = (
            line.endswith((".", "?", "!", ",")) or line[0].islower() or len(above) > _LONGEST_HEADING
        )
        (spoken if is_sentence and not _is_detail(line) else heading).append(line)
    return heading, spoken


def _is_detail(line: str) -> bool:
    label, colon, _ = line[:40].partition(":")
    return bool(colon) and fold(label) in DETAILS


def _heading_date(heading: Sequence[str], order: DateOrder | None) -> datetime | None:
    """A line that begins with "Date" outranks one that only mentions a date."""
    ranked = sorted(heading, key=lambda line: not fold(line).startswith(("date", "call date")))
    date = next((match[0] for line in ranked if (match := _DATE_DETAIL.search(line))), None)
    time = next((match[1] for line in heading if (match := _TIME_DETAIL.match(line))), None)
    return read_moment(f"{date} {time}" if date and time and ":" not in date else date, order)
