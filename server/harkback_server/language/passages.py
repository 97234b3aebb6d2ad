"""Splitting a turn into passages, each of which gets a vector."""

import re
from itertools import pairwise

from harkback_server.language.terms import UNSPACED, content_words
from harkback_server.turns import Turn

# In characters. A vector of one sentence finds a remark made in passing, which a vector of the turn hides.
_SHORTEST = 45
_LONGEST = 320
# A chat assistant or a tool can say ten times as much as the caller, and is asked about far less.
_MONOLOGUE = 700
_SHORTEST_OF_MONOLOGUE = 600
_LONGEST_OF_MONOLOGUE = 1000

_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b[DMS][rst])(?<!\bMrs)[.!?…][\"'”’)\]]?\s+|[。！？؟।]\s*|\n\s*",
)
_UNSPACED = re.compile(f"[{UNSPACED}]")


def split_passages(turn: Turn) -> list[tuple[int, int]]:
    """Character ranges that cover the whole text: sentences, with short ones joined and long ones divided."""
    text = turn.text
    shortest, longest = (
        (_SHORTEST_OF_MONOLOGUE, _LONGEST_OF_MONOLOGUE) if _is_monologue(turn) else (_SHORTEST, _LONGEST)
    )
    if _UNSPACED.search(text):  # a character there says about as much as three letters
        shortest, longest = shortest // 3, longest // 3
    cuts = [0]
    for end in _SENTENCE_END.finditer(text):
        if end.end() - cuts[-1] >= shortest and len(text) - end.end() >= shortest // 2:
            cuts.append(end.end())
    cuts.append(len(text))
    return [piece for start, end in pairwise(cuts) for piece in _divide(text, start, end, longest)]


def text_to_embed(turn: Turn, start: int, end: int) -> str:
    """A monologue is embedded by its distinct content words, in less than half the time."""
    passage = turn.text[start:end].strip()
    if _is_monologue(turn) and not _UNSPACED.search(passage):
        return " ".join(dict.fromkeys(content_words(passage)))
    return passage


def _is_monologue(turn: Turn) -> bool:
    return turn.by_agent and len(turn.text) > _MONOLOGUE


def _divide(text: str, start: int, end: int, longest: int) -> list[tuple[int, int]]:
    """Pieces of about equal length, cut at a space where one is near."""
    count = -(-(end - start) // longest)
    cuts = [start]
    for piece in range(1, count):
        target = start + (end - start) * piece // count
        space = text.rfind(" ", target - longest // 8, target)
        cuts.append(space + 1 if space > 0 else target)
    return list(pairwise([*cuts, end]))
