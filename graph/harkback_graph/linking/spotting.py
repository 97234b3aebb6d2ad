"""Finds names that the parse could not know: those that this user has used before, however spelt."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from harkback_graph.entities import THING, Form
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.parsed import Span
from harkback_graph.text.lexicon import (
    CALENDAR,
    DETERMINERS,
    EVERYDAY,
    FUNCTION_WORDS,
    GIVEN_NAMES,
    UNCOMMON,
    commonness,
)
from harkback_graph.text.mishearing import misheard_phrases
from harkback_graph.text.words import Word, joined, keys_of


class KnownNames(Protocol):
    def match(self, words: list[Word], first: int) -> tuple[int, str, object] | None: ...


def spot_names(markup: Markup, names: KnownNames, by_sound: Mapping[str, Sequence[str]]) -> None:
    """Put a name in place of the weaker spans that cover a known one."""
    known = list(_written(markup, names))
    for first, stop, key in known:
        _claim(markup, first, stop, key, 0.8)
    if markup.cased:
        return
    taken = {index for first, stop, _ in known for index in range(first, stop)}
    for first, stop, key in misheard_phrases(markup.words, by_sound):
        span = markup.span_at(first)
        already_name = (
            span and span.form == Form.NAME and span.stop == stop and (span.first == first or span.title)
        )
        if not already_name and (stop - first > 1 or _stands_alone(markup, first)):
            if not taken.issuperset(range(first, stop)):
                _claim(
                    markup, first, stop, key if stop - first > 1 else keys_of(markup.words, first, stop), 0.6
                )


def _written(markup: Markup, names: KnownNames) -> Iterator[tuple[int, int, str]]:
    first = 0
    while first < len(markup.words):
        match = names.match(markup.words, first)
        if match and match[2] and _reads_as_name(markup, first, match[0], match[1]):
            yield first, match[0], match[1]
            first = match[0]
        else:
            first += 1


def _reads_as_name(markup: Markup, first: int, stop: int, key: str) -> bool:
    words = markup.words[first:stop]
    if all(word.key in FUNCTION_WORDS or word.key in CALENDAR for word in words):
        return markup.is_proper(first)
    if len(words) == 1 and words[0].key != key and (markup.cased or words[0].key in GIVEN_NAMES):
        return False  # Jonas is not Jona's
    if len(words) > 1 or commonness(key) < UNCOMMON - markup.cased:
        return True
    span = markup.span_at(first)
    if markup.cased:
        return words[0].capitalised and (span is not None or commonness(key) < EVERYDAY)
    # An everyday word such as "tank" or "biscuit" must be a noun, and have no article.
    noun = span is not None and (span.form == Form.NAME or span.first == first == span.stop - 1)
    return (noun or commonness(key) < UNCOMMON + 0.6) and _stands_alone(markup, first) and words[0].key == key


def _stands_alone(markup: Markup, index: int) -> bool:
    return not joined(markup.words, index) or markup.key(index - 1) not in DETERMINERS - {"that", "her"}


def _claim(markup: Markup, first: int, stop: int, key: str, confidence: float) -> None:
    covered = {span.stop: span for index in range(first, stop) if (span := markup.span_at(index))}
    for span in covered.values():
        if (
            span.form == Form.NAME
            and span.stop == stop
            and (span.first == first or (span.title and span.first + 1 == first))
        ):
            span.key = key
            return
        reaches_out = span.first < first or span.stop > stop
        if span.form in (Form.DESCRIPTION, Form.PRONOUN) or span.title:
            return
        if (span.form == Form.NAME and reaches_out) or (
            span.form == Form.TERM
            and span.type != THING
            and (reaches_out or len(covered) == 1 == stop - first or span.key == key)
        ):
            return
    kept = covered.get(stop)  # relations refer to it
    for span in covered.values():
        markup.remove(span)
    markup.add(Span(first, stop, Form.NAME, key, confidence=confidence, same=kept.same if kept else 0))
