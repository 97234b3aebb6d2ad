"""Finds names that a title or an epithet announces."""

from harkback_graph.entities import Form, Gender
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.name_extent import name_stop
from harkback_graph.mentions.parsed import Span
from harkback_graph.mentions.roles import EPITHETS, PERSON, ROLES, TITLES
from harkback_graph.text.lexicon import (
    CALENDAR,
    DETERMINERS,
    EVERYDAY,
    FUNCTION_WORDS,
    GIVEN_NAMES,
    LIGHT_NOUNS,
    RARE,
    UNCOMMON,
    commonness,
)
from harkback_graph.text.words import joined, keys_of


def find_titled(markup: Markup) -> None:
    """ "Dr. Okafor", "mrs osei", "big dave"."""
    words = markup.words
    for index, word in enumerate(words[:-1]):
        if word.key not in TITLES and word.key not in EPITHETS:
            continue
        name = words[index + 1]
        abbreviated = name.gap == "." and len(word.key) <= 4 and word.key != "miss"
        if word.clitic or (name.gap and not abbreviated) or not markup.is_free(index, index + 2):
            continue
        if word.key in EPITHETS:
            if not _follows_epithet(markup, index + 1):
                continue
            title, gender = EPITHETS[word.key], Gender.UNKNOWN
        elif _follows_title(markup, index + 1):
            title, gender = TITLES[word.key]
        else:
            continue
        stop = name_stop(markup, index + 1)
        markup.add(Span(index, stop, Form.NAME, keys_of(words, index + 1, stop), PERSON, 0.95, gender, title))


def _follows_epithet(markup: Markup, index: int) -> bool:
    key = markup.key(index)
    if markup.has_article(index - 1) or key in FUNCTION_WORDS:
        return False
    if markup.cased:
        return markup.words[index - 1].capitalised and markup.is_proper(index) and key in GIVEN_NAMES
    return commonness(key) < (EVERYDAY if key in GIVEN_NAMES else RARE + 0.5)


def _follows_title(markup: Markup, index: int) -> bool:
    title, name = markup.words[index - 1 : index + 1]
    before = "" if title.gap else markup.key(index - 2)
    if (
        ROLES.get(title.key) and before in DETERMINERS and joined(markup.words, index - 1)
    ):  # "my doctor Amy" is a description and a name
        return False
    if title.key in ("miss", "misses", "judge", "coach") and not markup.is_proper(index - 1):
        subject = before in ("i", "we", "you", "they", "he", "she", "to", "really", "still", "ll", "will")
        if subject or (not markup.cased and commonness(name.key) > UNCOMMON and len(name.key) > 1):
            return False
    if markup.cased:
        return name.capitalised and name.key != "i" and name.key not in CALENDAR
    if name.key in FUNCTION_WORDS or name.key in LIGHT_NOUNS:
        return False
    if commonness(name.key) < UNCOMMON or name.key in GIVEN_NAMES:
        return True
    inflected = name.key.endswith(("s", "ed", "ing")) or name.tag in ("VBD", "RB")
    return before not in DETERMINERS and not inflected and name.key not in ("appointment", "visit", "office")
