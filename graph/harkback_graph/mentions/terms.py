"""Finds the common nouns that a turn is about, and how likely each is to be worth an entity.

The weights are a logistic regression over grammar and word frequency, fitted by `bench/fit_terms.py`.
No feature names a content word, so they carry over to other subjects.
"""

import json
import math
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files

from harkback_graph.entities import Form
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.parsed import Span
from harkback_graph.mentions.roles import ROLES
from harkback_graph.text.lexicon import DETERMINERS, FUNCTION_WORDS, LIGHT_NOUNS, commonness, word_class
from harkback_graph.text.words import Word, keys_of, singular

WEIGHTS_FILE = "term_weights.json"
_MOST_WORDS = 4
_OPINIONS = word_class("opinions")
_FONDNESS = {"like", "love", "enjoy", "prefer", "hate", "about", "into"}
_NOT_NOUNS = word_class("human verbs") | _OPINIONS
_COLOURS = word_class("colours")


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads((files("harkback_graph.mentions") / WEIGHTS_FILE).read_bytes())
    return weights


def find_terms(markup: Markup, weights: Mapping[str, float] | None = None) -> None:
    weights = weights or _weights()
    for firsts, stop in list(noun_phrases(markup)):
        score, first = max(
            (sum(weights.get(name, 0) for name in features(markup, first, stop)), first) for first in firsts
        )
        key = singular(keys_of(markup.words, first, stop))
        markup.add(Span(first, stop, Form.TERM, key, confidence=round(1 / (1 + math.exp(-score)), 2)))


def noun_phrases(markup: Markup) -> Iterator[tuple[range, int]]:
    """Each run of nouns: the words at which its term could start (adjectives are optional), and its stop."""
    stop = 0
    for index, _ in markup.free_words():
        if index < stop or not _is_noun(markup, index):
            continue
        stop = index + 1
        while stop - index < _MOST_WORDS and markup.continues(stop) and _is_compounded(markup, stop):
            stop += 1
        if all(singular(noun.key) in LIGHT_NOUNS or len(noun.key) < 3 for noun in markup.words[index:stop]):
            continue
        first = index
        while index - first < 2 and markup.continues(first) and _is_adjective(markup, first - 1):
            first -= 1
        yield range(first, index + 1), stop


def _is_noun(markup: Markup, index: int) -> bool:
    word = markup.words[index]
    is_gerund = word.tag == "VBG" and word.dependency in ("dobj", "pobj", "nsubj", "csubj", "attr")
    alone = is_gerund and not markup.continues(index + 1) and markup.key(index + 1) not in DETERMINERS
    alone |= word.key in _COLOURS and word.dependency in ("acomp", "attr", "dobj", "pobj", "conj")
    return (
        (word.tag.startswith("NN") or alone)
        and word.key not in _NOT_NOUNS
        and word.key[0].isalpha()
        and len(word.key) < 30
    )


def _is_compounded(markup: Markup, index: int) -> bool:
    before = markup.words[index - 1]
    if not _is_noun(markup, index) or (singular(markup.key(index)) in LIGHT_NOUNS and before.head != index):
        return False
    return before.dependency in ("compound", "nmod", "amod") and before.head >= index


def _is_adjective(markup: Markup, index: int) -> bool:
    word = markup.words[index]
    free = markup.is_free(index, index + 1) and word.key not in FUNCTION_WORDS
    return free and word.dependency in ("amod", "compound") and not word.tag.startswith("NN")


def features(markup: Markup, first: int, stop: int) -> list[str]:
    words = markup.words
    head, opening = words[stop - 1], words[first]
    before = words[first - 1] if first and not opening.gap else None
    after = words[stop] if stop < len(words) and not words[stop].gap else None
    level = round(commonness(singular(head.key)) * 2)
    shape = "".join(word.tag[:1] for word in words[first:stop])
    article = before.key if before and before.key in DETERMINERS else before.tag if before else "none"
    names = [
        "bias",
        f"shape={shape}",
        f"tag={head.tag}",
        f"dependency={head.dependency}",
        f"level={level}",
        f"level={level // 2}&words={min(stop - first, 2)}",
        f"before={article}",
        f"after={'of' if after and after.key == 'of' else after.tag[:2] if after else 'none'}",
        f"letters={min(len(head.key) // 2, 5)}",
        f"length={min(len(words) // 8, 4)}",
    ]
    if stop - first > 1:
        names.append(f"opening={opening.tag[:1]}{round(commonness(opening.key))}")
        names.append(f"kind={_modifier_kind(opening)}")
    if before and before.dependency == "amod":
        names.append(f"dropped={_modifier_kind(before)}")
    if opening.opens_sentence and not after:
        names.append("alone")
    if 0 <= head.head < len(words) and words[head.head].key in _FONDNESS:
        names.append("liked")
    if singular(head.key) in LIGHT_NOUNS:
        names.append("light")
    if role := ROLES.get(singular(head.key)):
        names.append(f"role={role.type}")
    if head.key.endswith(("ing", "tion", "ness", "ity", "ment", "nce")):
        names.append(f"ending={head.key[-3:]}")
    return names


def _modifier_kind(word: Word) -> str:
    if word.tag.startswith("NN"):
        return "noun"
    if word.key in _OPINIONS or word.tag in ("JJR", "JJS"):
        return "opinion"
    if word.key in _COLOURS:
        return "colour"
    if word.capitalised and not word.opens_sentence:
        return "proper"
    return (
        "classifying" if word.key.endswith(("al", "ic", "an", "ern", "ed", "ing", "ary", "ish")) else "other"
    )
