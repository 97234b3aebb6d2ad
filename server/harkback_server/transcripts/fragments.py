"""Joins cues, segments and single words into turns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from harkback_server.transcripts.transcript import Utterance

_SENTENCE_END = re.compile(r"[.?!…。？！؟।][\"'”’)\]]*$")

# Seconds of silence, and characters, that end a turn. Where nobody is named, a short pause after
# a sentence is the only sign that someone else may be speaking.
_PAUSE_AFTER_SENTENCE, _PAUSE_AFTER_UNNAMED_SENTENCE, _PAUSE_IN_SENTENCE = 3.0, 0.8, 6.0
_LENGTH_AFTER_SENTENCE, _LENGTH_AFTER_UNNAMED_SENTENCE, _LENGTH_IN_SENTENCE = 600, 300, 1500


def join_fragments(fragments: Sequence[Utterance]) -> Iterator[Utterance]:
    run: list[Utterance] = []
    length = 0
    for fragment in fragments:
        if run and _ends_turn(run[-1], fragment, length):
            yield _joined(run)
            run, length = [], 0
        run.append(fragment)
        length += len(fragment.text) + 1
    if run:
        yield _joined(run)


def _ends_turn(last: Utterance, following: Utterance, length: int) -> bool:
    if following.opens_turn or (following.speaker, following.role) != (last.speaker, last.role):
        return True
    pause = 0.0
    if isinstance(last.end, timedelta) and isinstance(following.start, timedelta):
        pause = (following.start - last.end).total_seconds()
    if not _SENTENCE_END.search(last.text[-8:]):
        return pause > _PAUSE_IN_SENTENCE or length > _LENGTH_IN_SENTENCE
    if last.speaker:
        return pause > _PAUSE_AFTER_SENTENCE or length > _LENGTH_AFTER_SENTENCE
    return pause > _PAUSE_AFTER_UNNAMED_SENTENCE or length > _LENGTH_AFTER_UNNAMED_SENTENCE


def _joined(run: Sequence[Utterance]) -> Utterance:
    return replace(run[0], text=" ".join(fragment.text for fragment in run), end=run[-1].end)
