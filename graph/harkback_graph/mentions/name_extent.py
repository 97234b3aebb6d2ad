"""Where a name ends, once its first word is known."""

from harkback_graph.mentions.markup import Markup, may_be_noun
from harkback_graph.mentions.roles import ROLES, TITLES, TITLES_AFTER
from harkback_graph.text.lexicon import (
    CALENDAR,
    EVERYDAY,
    FUNCTION_WORDS,
    GIVEN_NAMES,
    LIGHT_NOUNS,
    RARE,
    UNCOMMON,
    commonness,
    is_given_name,
    word_class,
)
from harkback_graph.text.words import joined, singular

STREET_WORDS = word_class("street words")
NAME_ENDINGS = dict.fromkeys(STREET_WORDS | word_class("place words"), "place") | dict.fromkeys(
    word_class("organisation words"), "organisation"
)
HUMAN_VERBS = word_class("human verbs")
_VERBS = HUMAN_VERBS | word_class("past tenses")
_CONNECTORS = {"of", "de", "da", "del", "van", "von", "der", "al", "bin", "la", "the", "and"}
MOST_WORDS = 6


def name_stop(markup: Markup, first: int) -> int:
    words = markup.words
    stop = first + 1
    while stop < min(first + MOST_WORDS, len(words)) and markup.is_free(stop, stop + 1):
        if not words[first].capitalised or not markup.cased:
            if not markup.continues(stop) or stop - first >= 3 or not _is_surname(markup, stop):
                break
        elif not _is_capitalised_part(markup, stop):
            break
        stop += 1
    while stop > first + 1 and markup.key(stop - 1) in _CONNECTORS:
        stop -= 1
    return stop


def _is_capitalised_part(markup: Markup, index: int) -> bool:
    word, before = markup.words[index], markup.words[index - 1]
    initial = is_initial(markup, index)
    possessed = before.clitic == "s" and word.key in NAME_ENDINGS  # "Castillo's Market"
    if not (joined(markup.words, index) or initial or word.gap == "&" or (possessed and not word.gap)):
        return False
    if word.key == "and":  # "Pride and Prejudice", but not "Tom and Ana" or "Leeds and York"
        ends = (before.key, markup.key(index + 1 + (markup.key(index + 1) == "the")))
        return all(
            commonness(key) > UNCOMMON and key not in GIVEN_NAMES and key not in CALENDAR for key in ends
        )
    if word.key in _CONNECTORS and not word.capitalised:
        person = word.key in ("of", "the") and before.key in GIVEN_NAMES
        return not person and (word.key != "the" or before.key in ("of", "and"))
    if word.key in CALENDAR or word.key == "i" or (initial and word.key in FUNCTION_WORDS):
        return False
    return word.capitalised or (word.key[0].isdigit() and len(word.key) < 4 and before.key not in GIVEN_NAMES)


def _is_surname(markup: Markup, index: int) -> bool:
    word, before = markup.words[index], markup.key(index - 1)
    if word.key == before or word.key in LIGHT_NOUNS or ROLES.get(word.key) or word.key in TITLES:
        return False
    inflected = word.key.endswith(("ed", "ing", "s")) and commonness(word.key) > UNCOMMON - 0.4
    if is_title_after(markup, index) or word.key in _VERBS or (inflected and word.tag != "NNP"):
        return False
    if word.key in NAME_ENDINGS:
        return may_be_noun(word) or word.tag == "JJ"
    if len(before) == 1 or is_unknown(markup, index):
        return True
    if is_given_name(before):
        return commonness(word.key) < {
            "NNP": UNCOMMON if inflected else EVERYDAY,
            "NN": UNCOMMON,
            "NNS": RARE + 0.8,
        }.get(word.tag, 0)
    return word.tag == "NNP" and commonness(word.key) < UNCOMMON and word.key not in GIVEN_NAMES


def is_initial(markup: Markup, index: int) -> bool:
    """Whether the full stop before this word only ends an abbreviation: "J. Smith", "St. Louis"."""
    before = markup.key(index - 1)
    return (
        index < len(markup.words)
        and markup.words[index].gap == "."
        and (len(before) == 1 or before in ("st", "mt"))
    )


def is_title_after(markup: Markup, index: int) -> bool:
    key = markup.key(index)
    if key not in TITLES_AFTER or not joined(markup.words, index) or not markup.is_free(index, index + 1):
        return False
    return markup.cased or key not in ("anna", "sir", "maam", "madam")  # a name, or said to the listener


def is_unknown(markup: Markup, index: int) -> bool:
    """Whether the word is in Latin letters, is not English, and is not shaped like an English inflection."""
    key = markup.key(index)
    if not (2 < len(key) < 30 and key.isascii() and key.isalpha()) or commonness(key) >= RARE:
        return False
    return commonness(singular(key)) < RARE and (
        may_be_noun(markup.words[index]) or not key.endswith(("ed", "ing", "ly"))
    )
