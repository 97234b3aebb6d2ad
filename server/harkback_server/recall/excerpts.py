"""Trims a turn to the sentences that matter."""

import re
from collections.abc import Iterable, Sequence

from harkback_server.language.terms import terms
from harkback_server.recall.tokens import count_tokens

GAP = "…"

Range = tuple[int, int]  # in characters

_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.MULTILINE)
_LONGEST_TOKEN = 8  # characters; longer text cannot fit, and need not be counted to know it
_LONGEST_SEARCH = 2000  # characters, which is more than any passage has


def fits(text: str, tokens: int) -> bool:
    return len(text) <= _LONGEST_TOKEN * tokens and count_tokens(text) <= tokens


def join_ranges(text: str, ranges: Iterable[Range]) -> str:
    """The ranges in the text's order, merged where they touch, with a mark where words are left out."""
    pieces, done = [], 0
    for start, end in sorted(ranges):
        if start > done:
            pieces.append(text[done:start] if text[done:start].isspace() else f" {GAP} ")
        pieces.append(text[max(start, done) : end].rstrip())
        done = max(done, start + len(text[start:end].rstrip()))
    if done < len(text) and not text[done:].isspace():
        pieces.append(f" {GAP}")
    return "".join(pieces).strip()


def narrow(text: str, within: Range, wanted: frozenset[str], tokens: int, from_end: bool = False) -> Range:
    """About `tokens` of a range: whole sentences around the one with most of the `wanted` stems.

    Without such a sentence it keeps the start, or the end. A sentence that is too long is cut between words.
    """
    start, end = within
    if fits(text[start:end], tokens):
        return within

    start, end = (
        (max(start, end - _LONGEST_SEARCH), end) if from_end else (start, min(end, start + _LONGEST_SEARCH))
    )
    sentences = [match.span() for match in _SENTENCE.finditer(text, start, end)] or [(start, end)]
    matches = [len(wanted.intersection(terms(text[a:b]))) if wanted else 0 for a, b in sentences]
    places = range(len(sentences))
    best = max(reversed(places) if from_end else places, key=matches.__getitem__)
    if not fits(text[slice(*sentences[best])], tokens):
        return _cut_words(text, sentences[best], wanted, tokens, from_end)
    return _widen(text, sentences, best, tokens)


def _widen(text: str, sentences: Sequence[Range], best: int, tokens: int) -> Range:
    start, end = sentences[best]
    for _, further in sentences[best + 1 :]:
        if not fits(text[start:further], tokens):
            break
        end = further
    for earlier, _ in reversed(sentences[:best]):
        if not fits(text[earlier:end], tokens):
            break
        start = earlier
    return start, end


def _cut_words(text: str, within: Range, wanted: frozenset[str], tokens: int, from_end: bool) -> Range:
    start, end = within
    length = max((end - start) * tokens // (count_tokens(text[start:end]) + 1), 1)
    first = end - length if from_end else start
    for word in re.finditer(r"\S+", text[start:end]) if wanted else ():
        if not wanted.isdisjoint(terms(word[0])):
            first = max(min(start + word.start() - length // 3, end - length), start)
            break
    last = first + length
    if first > start and (space := text.find(" ", first, last)) > 0:
        first = space + 1
    if last < end and (space := text.rfind(" ", first + 1, last + 1)) > 0:
        last = space
    return first, last
