"""Finds names made of a word and a number, in digits or spoken."""

from harkback_graph.entities import THING, Form
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.name_extent import MOST_WORDS
from harkback_graph.mentions.parsed import Span
from harkback_graph.text.lexicon import (
    DETERMINERS,
    LIGHT_NOUNS,
    NUMBERS,
    word_class,
)
from harkback_graph.text.words import joined, singular

_NUMBERED = dict.fromkeys(word_class("numbered places"), "place") | dict.fromkeys(
    word_class("numbered things"), THING
)


def find_numbered(markup: Markup) -> None:
    """ "Flat 214" and "flat two fourteen", which share a key."""
    for index, word in markup.free_words():
        if word.key in _NUMBERED and not word.tag.startswith("VB"):
            stop, number = _read_number(markup, index + 1)
            counts = singular(markup.key(stop)) in LIGHT_NOUNS  # "the flat two years ago"
            spelt_after_article = markup.key(index - 1) in DETERMINERS and markup.key(index + 1) in NUMBERS
            if number and not counts and not spelt_after_article and markup.is_free(index, stop):
                markup.add(Span(index, stop, Form.NAME, f"{word.key} {number}", _NUMBERED[word.key]))


def _read_number(markup: Markup, first: int) -> tuple[int, str]:
    if joined(markup.words, first) and any(map(str.isdigit, markup.key(first))):
        return first + 1, markup.key(first)
    groups: list[int] = []
    stop = first
    while stop < first + MOST_WORDS and joined(markup.words, stop):
        key = markup.key(stop)
        stop += 1
        if key == "and" and groups and groups[-1] % 100 == 0 and markup.key(stop) in NUMBERS:
            continue
        value = 0 if key == "oh" and groups and markup.key(stop) in NUMBERS else NUMBERS.get(key)
        if value is None:
            stop -= 1
            break
        if groups and value >= 100:
            groups[-1] *= value
        elif groups and groups[-1] >= 20 and value and groups[-1] % (10 if value < 10 else 100) == 0:
            groups[-1] += value
        else:
            groups.append(value)
    letter = (
        markup.key(stop)
        if groups and joined(markup.words, stop) and markup.key(stop) in ("b", "c", "d", "e", "f")
        else ""
    )
    return stop + bool(letter), "".join(map(str, groups)) + letter
