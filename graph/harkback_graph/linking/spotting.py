"""Finds what the parse could not know: names that this user has used before, however they are spelt."""

from harkback_graph.entities import LISTED_CONFIDENCE, THING, Form
from harkback_graph.linking.profiles import Profiles
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.parsed import NOBODY, Span
from harkback_graph.text.lexicon import (
    CALENDAR,
    EVERYDAY,
    FUNCTION_WORDS,
    GIVEN_NAMES,
    UNCOMMON,
    commonness,
    is_given_name,
    word_class,
)
from harkback_graph.text.mishearing import misheard_phrases
from harkback_graph.text.words import joined, keys_of

_BEFORE_NAMES = word_class("verbs with human objects") | word_class("before names")
_AFTER_NAMES = word_class("human verbs") | {"is", "was", "has", "had", "got", "will", "keeps", "needs", "and"}


def spot_known(markup: Markup, profiles: Profiles) -> None:
    """Put each known name in place of the weaker spans that cover it."""
    words = markup.words
    taken: set[int] = set()
    for first in range(len(words)):
        if first in taken:
            continue
        if (
            (name := profiles.by_name.match(words, first))
            and name[2]
            and _reads_as_name(markup, first, *name[:2])
        ):
            _claim(markup, Span(first, name[0], Form.NAME, name[1], confidence=0.8))
            taken.update(range(first, name[0]))
        elif term := profiles.compounds.match(words, first):
            _claim(markup, Span(first, term[0], Form.TERM, term[1], confidence=LISTED_CONFIDENCE))
    if markup.cased:
        return
    for first, stop, key in misheard_phrases(words, profiles.by_sound):
        if taken.issuperset(range(first, stop)):
            continue
        if stop - first > 1:
            _claim(markup, Span(first, stop, Form.NAME, key, confidence=0.6))
        elif not markup.has_article(first):
            _claim(markup, Span(first, stop, Form.NAME, keys_of(words, first, stop), confidence=0.6))


def _reads_as_name(markup: Markup, first: int, stop: int, key: str) -> bool:
    words = markup.words[first:stop]
    if all(word.key in FUNCTION_WORDS or word.key in CALENDAR for word in words):
        return markup.is_proper(first)
    if len(words) > 1:
        return True
    if words[0].key != key and (markup.cased or words[0].key in GIVEN_NAMES):
        return False  # Andreas is not Andrea's
    span = markup.span_at(first)
    if markup.cased:
        capital = words[0].capitalised and (span is not None or commonness(key) < EVERYDAY)
        return capital or commonness(key) < UNCOMMON - 1
    if commonness(key) < UNCOMMON:
        return True
    # An everyday word such as "tank" or "biscuit" must be a noun by itself, with no article.
    noun = span is not None and (span.form == Form.NAME or span.first == first == span.stop - 1)
    if not noun and commonness(key) >= UNCOMMON + 0.6:
        return False
    return words[0].key == key and not markup.has_article(first) and _is_placed_as_name(markup, first)


def _claim(markup: Markup, known: Span) -> None:
    covered = {span.stop: span for index in range(known.first, known.stop) if (span := markup.span_at(index))}
    last = covered.get(known.stop)
    if last and last.first == known.first and last.form == known.form:
        last.key, last.confidence = known.key, max(last.confidence, known.confidence)
    elif all(_gives_way(markup, span, known) for span in covered.values()):
        for span in covered.values():
            markup.remove(span)
        known.same = last.same if last else NOBODY
        markup.add(known)


def _gives_way(markup: Markup, span: Span, known: Span) -> bool:
    if span.form == Form.TERM and span.type == THING:
        return known.form == Form.NAME or span.stop - span.first != known.stop - known.first
    if span.form in (Form.DESCRIPTION, Form.PRONOUN) or span.title or known.form == Form.TERM:
        return False
    if span.first < known.first or span.stop > known.stop:
        # The parse took "rota ingrid" for a first name and a surname.
        guessed = not markup.cased and span.type == THING and not is_given_name(markup.key(span.first))
        return guessed and span.first < known.first
    return span.stop - span.first < known.stop - known.first


def _is_placed_as_name(markup: Markup, index: int) -> bool:
    """ "pepper is ill" and "i walked pepper", but not "i put pepper on it"."""
    before = markup.key(index - 1) if joined(markup.words, index) else ""
    acts = markup.key(index + 1) in _AFTER_NAMES or markup.key(index + 1).endswith("ed")
    return not before or before in _BEFORE_NAMES or acts or is_given_name(markup.key(index))
