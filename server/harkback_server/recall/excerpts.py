"""Trims a turn to the sentences that matter."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence

from harkback_server.recall.tokens import CHARACTERS_A_TOKEN, count_tokens

GAP = "…"

Range = tuple[int, int]  # in characters

_WORDS = re.compile(r"\S")
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？]|\n\s*")
_LONGEST_SEARCH = 2000  # characters, which is more than any passage has


def characters_for(text: str, tokens: int) -> int:
    """About how much of this text the tokens pay for. Trimming goes by this; the budget goes by the count."""
    sample = text[:200]
    if len(sample.encode(errors="ignore")) < 1.1 * len(sample):
        return CHARACTERS_A_TOKEN * tokens
    return max(tokens * len(sample) // max(count_tokens(sample), 1), 1)


def join_ranges(text: str, ranges: Sequence[Range]) -> str:
    """The ranges in the text's order, merged where they touch, with a mark where words are left out."""
    joined, done = "", 0
    for start, end in sorted(ranges):
        if start > done:
            joined = f"{joined.rstrip()} {GAP} " if _WORDS.search(text, done, start) else f"{joined} "
        joined += text[max(start, done) : end]
        done = max(done, end)
    return f"{joined.strip()} {GAP}" if _WORDS.search(text, done) else joined.strip()


def shorten(text: str, length: int, from_end: bool = False) -> str:
    if len(text) <= length:
        return text
    return join_ranges(text, [narrow(text, (0, len(text)), frozenset(), length, from_end)])


def narrow(text: str, within: Range, wanted: frozenset[str], length: int, from_end: bool = False) -> Range:
    """At most `length` characters of a range: whole sentences around the one with most `wanted` stems.

    Without such a sentence it keeps the start, or the end. A sentence that is too long is cut between words.
    """
    start, end = within
    if end - start <= length:
        return within
    reach = max(_LONGEST_SEARCH if wanted else 0, length + 2)
    start, end = (max(start, end - reach), end) if from_end else (start, min(end, start + reach))
    cuts = [start, *(match.end() for match in _SENTENCE_END.finditer(text, start, end - 1)), end]
    best = len(cuts) - 2 if from_end else 0
    hits = _find_stems(text[start:end], wanted, start)
    if hits:
        counts = Counter(
            sentence for sentence, _ in {(bisect_right(cuts, at) - 1, stem) for at, stem in hits}
        )
        best = min(counts, key=lambda sentence: (-counts[sentence], sentence))
    if cuts[best + 1] - cuts[best] > length:
        focus = next((at for at, _ in hits if at >= cuts[best]), cuts[best + 1] if from_end else cuts[best])
        return _cut_words(text, (cuts[best], cuts[best + 1]), focus, length)
    last = cuts[bisect_right(cuts, cuts[best] + length) - 1]
    return cuts[bisect_left(cuts, last - length)], last


def _find_stems(text: str, stems: frozenset[str], offset: int) -> list[tuple[int, str]]:
    """Where words begin with each stem. That is near enough to choose a sentence, and needs no stemming."""
    found = []
    lowered = text.lower()[: len(text)] if stems else ""
    for stem in stems:
        start = stem.removesuffix("i") or stem  # the stemmer writes "family" as "famili"
        at = lowered.find(start)
        while at >= 0:
            if not (at and lowered[at - 1].isalpha() and start.isascii()):
                found.append((offset + at, stem))
            at = lowered.find(start, at + len(start))
    return sorted(found)


def _cut_words(text: str, within: Range, focus: int, length: int) -> Range:
    start, end = within
    first = max(min(focus - length // 3, end - length), start)
    last = first + length
    if first > start and (space := text.find(" ", first - 1, first + length // 2)) >= 0:
        first = space + 1
    if last < end and (space := text.rfind(" ", last - length // 2, last + 1)) > first:
        last = space
    return first, last
