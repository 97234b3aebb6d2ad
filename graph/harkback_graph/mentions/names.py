"""Finds names, by their capitals where there are any, and else by cues and by being rare as words."""

from harkback_graph.entities import THING, Form
from harkback_graph.mentions.markup import Markup, may_be_noun
from harkback_graph.mentions.name_extent import (
    HUMAN_VERBS,
    MOST_WORDS,
    NAME_ENDINGS,
    STREET_WORDS,
    is_initial,
    is_title_after,
    is_unknown,
    name_stop,
)
from harkback_graph.mentions.parsed import Span
from harkback_graph.mentions.roles import PERSON, PET, ROLES, TITLES_AFTER, role_in
from harkback_graph.text.lexicon import (
    CALENDAR,
    DETERMINERS,
    EVERYDAY,
    FUNCTION_WORDS,
    GIVEN_NAMES,
    LIGHT_NOUNS,
    PREPOSITIONS,
    UNCOMMON,
    commonness,
    is_given_name,
    word_class,
)
from harkback_graph.text.words import joined, keys_of, singular

_PET_THINGS = word_class("pet things")
_VERBS_WITH_HUMAN_OBJECTS = word_class("verbs with human objects")
_VAGUE = LIGHT_NOUNS - CALENDAR
_SPEECH = {"says", "said", "reckons", "thinks", "rang", "phoned", "texted"}
_ALSO_NAMES = {"will", "may", "april", "june", "august"}
_NAMING = {"called", "named", "name", "names", "nicknamed"}


def find_names(markup: Markup) -> None:
    for index, word in enumerate(markup.words):
        if markup.span_at(index):
            continue
        if word.key in _ALSO_NAMES:
            confidence = 0.7 if _is_name_after_all(markup, index) else 0
        elif word.key in FUNCTION_WORDS or word.key in CALENDAR:
            continue
        elif markup.cased and word.capitalised:
            confidence = _capital_confidence(markup, index)
        else:
            confidence = 0 if word.key in _VAGUE else _lower_case_confidence(markup, index)
        if confidence:
            _add_name(markup, index, name_stop(markup, index), confidence)


def _add_name(markup: Markup, first: int, stop: int, confidence: float) -> None:
    span = Span(first, stop, Form.NAME, keys_of(markup.words, first, stop), confidence=confidence)
    before = markup.key(first - 1)
    ending = NAME_ENDINGS.get(markup.key(stop - 1)) if stop - first > 1 else None
    if ending and (markup.key(first) not in GIVEN_NAMES or before in ("at", "in", "on", "the")):
        span.type = ending
    elif is_given_name(markup.key(first)) or (stop - first <= 2 and _acts_as_person(markup, first, stop)):
        span.guess = PERSON
    elif before == "near" or markup.key(first) in ("st", "mt") or (before == "in" and not markup.cased):
        span.guess = "place"
    span.other = _is_namesake(markup, span)
    if not markup.cased and span.key not in GIVEN_NAMES and span.key.removesuffix("s") in GIVEN_NAMES:
        span.key, span.guess = span.key[:-1], PERSON  # "owens garage"
    if stop - first == 1 and span.guess == PERSON:
        span.whence = _whence(markup, span)
    if is_title_after(markup, stop) and span.type == THING:
        span.title, span.gender, span.type = markup.key(stop), TITLES_AFTER[markup.key(stop)], PERSON
        span.stop += 1
    markup.add(span)


def _capital_confidence(markup: Markup, index: int) -> float:
    word = markup.words[index]
    level = commonness(word.key)
    if len(word.key) < 2:
        return 0.8 if is_initial(markup, index + 1) and word.key not in ("a", "i") else 0
    if (word.text.isupper() and level > EVERYDAY) or (level > UNCOMMON and _is_in_heading(markup, index)):
        return 0
    if word.tag == "JJ" and markup.continues(index + 1) and not markup.is_proper(index + 1):
        return 0  # "Italian food" is a term
    if not word.opens_sentence:
        return 0.9
    if is_given_name(word.key):
        return 0.9 if level < EVERYDAY or may_be_noun(word) else 0
    if markup.continues(index + 1) and markup.is_proper(index + 1):
        # "Harbour Dental", but not the first word of "Ask Maria".
        everyday = level > UNCOMMON and (
            not word.tag.startswith("NN") or markup.key(index + 1) in GIVEN_NAMES
        )
        return 0 if everyday else 0.8
    if word.key in ("st", "mt") and is_initial(markup, index + 1):
        return 0.8
    return 0.7 if (is_unknown(markup, index) and word.tag != "UH") or _is_tagged_as_name(markup, index) else 0


def _lower_case_confidence(markup: Markup, index: int) -> float:
    word = markup.words[index]
    level = commonness(word.key)
    if markup.cased and not word.text.islower() and word.text[0].islower():
        return 0.8  # "eBay"
    if _is_cued(markup, index):
        return 0.8
    if markup.cased:
        return 0.6 if word.key in GIVEN_NAMES and level < UNCOMMON - 0.5 else 0
    if level < UNCOMMON and (word.key in GIVEN_NAMES or word.key.removesuffix("s") in GIVEN_NAMES):
        return 0.8
    speaks = markup.key(index + 1) in _SPEECH and word.tag in ("NN", "NNP") and level < EVERYDAY
    if (is_given_name(word.key) or (speaks and not ROLES.get(word.key))) and _is_bare_noun(markup, index):
        return 0.6
    return 0.6 if is_unknown(markup, index) or _is_tagged_as_name(markup, index) else 0


def _is_cued(markup: Markup, index: int) -> bool:
    """Whether the words before it announce a name: "my dog biscuit", "her name is grace"."""
    word = markup.words[index]
    before = markup.span_at(index - 1)
    if word.key in _VAGUE or ROLES.get(singular(word.key)) or word.key[0].isdigit():
        return False
    if before and before.form == Form.DESCRIPTION and joined(markup.words, index) and not markup.cased:
        role = role_in(before.key)
        if (
            not role
            or role.type not in (PERSON, PET)
            or markup.key(index - 1) != singular(markup.key(index - 1))
        ):
            return False
        if is_given_name(word.key) or commonness(word.key) < UNCOMMON - 0.7:
            return may_be_noun(word) or commonness(word.key) < UNCOMMON
        if word.tag in ("NN", "NNP") and commonness(word.key) < UNCOMMON:
            return True
        return role.type == PET and word.tag in ("NN", "NNP") and word.key not in _PET_THINGS
    if word.gap or word.tag.startswith("RB") or word.tag in ("VBD", "VBG", "VBZ"):
        return False
    cue, earlier = markup.key(index - 1), markup.key(index - 2)
    if cue in ("him", "her"):
        return (
            earlier in ("named", "call", "calls", "called")
            and not markup.cased
            and (may_be_noun(word) or word.tag == "JJ")
        )
    if cue == "is":
        return earlier == "name"
    return cue in _NAMING and (cue != "called" or index < 2 or not _is_subject(markup, index - 2))


def _is_subject(markup: Markup, index: int) -> bool:
    word = markup.words[index]
    return word.key in ("i", "we", "you", "they", "he", "she", "just", "and") and word.clitic != "s"


def find_lower_case_places(markup: Markup) -> None:
    """Everyday words before a telling last word, with no article: "on copper street", "with mesa bank"."""
    for index, word in markup.free_words():
        if markup.is_proper(index):
            continue
        if word.key not in NAME_ENDINGS or markup.key(index + 1) in NAME_ENDINGS or not may_be_noun(word):
            continue
        first = index
        while index - first < 3 and markup.continues(first) and _may_modify(markup, first - 1):
            first -= 1
        # Where a text has capitals, their absence needs more to outweigh it.
        least = 2 if markup.cased and word.key not in STREET_WORDS else 1
        if index - first >= least and markup.key(first - 1) in PREPOSITIONS | {"is", "its", "and", "called"}:
            _add_name(markup, first, index + 1, 0.6)


def _may_modify(markup: Markup, index: int) -> bool:
    word = markup.words[index]
    free = markup.is_free(index, index + 1) and word.key not in FUNCTION_WORDS and not markup.is_proper(index)
    return free and not word.key.endswith("ing") and (may_be_noun(word) or word.tag == "JJ")


def _acts_as_person(markup: Markup, first: int, stop: int) -> bool:
    if markup.key(first - 1) in DETERMINERS | PREPOSITIONS and not markup.words[first].gap:
        return False
    speaks = joined(markup.words, stop) and markup.key(stop) in HUMAN_VERBS
    return speaks or (joined(markup.words, first) and markup.key(first - 1) in _VERBS_WITH_HUMAN_OBJECTS)


def _is_tagged_as_name(markup: Markup, index: int) -> bool:
    """The tagger calls many a plain noun proper, so the word must be uncommon too."""
    word = markup.words[index]
    level = commonness(word.key)
    if level >= UNCOMMON or (markup.has_article(index)) or not word.key.isalpha():
        return False
    acts = may_be_noun(word) and word.tag != "NNS" and _acts_as_person(markup, index, index + 1)
    before_surname = may_be_noun(word) and markup.continues(index + 1) and is_unknown(markup, index + 1)
    return acts or before_surname or (word.tag == "NNP" and level < UNCOMMON - 0.4 and len(word.key) > 2)


def _is_bare_noun(markup: Markup, index: int) -> bool:
    """Whether "bill" or "rose" stands as a name would, with no article or adjective."""
    word, before = markup.words[index], markup.words[max(index - 1, 0)]
    if index and (markup.has_article(index) or (before.tag in ("JJ", "NN") and before.head == index)):
        return False
    if commonness(word.key) < UNCOMMON or _acts_as_person(markup, index, index + 1):
        return True
    return may_be_noun(word) and not (word.dependency == "compound" and word.tag == "NN")


def _is_name_after_all(markup: Markup, index: int) -> bool:
    """Will, May and June, when they are no verb or month."""
    word, before = markup.words[index], markup.span_at(index - 1)
    if markup.cased and not word.capitalised:
        return False
    if before and before.type in (PERSON, PET) and before.form == Form.DESCRIPTION and not word.gap:
        return markup.cased or word.key not in FUNCTION_WORDS or markup.key(index + 1) in ("is", "was", "has")
    if word.key == "will" and markup.cased:
        return not word.opens_sentence or markup.key(index + 1) in HUMAN_VERBS | {"is", "was", "has", "and"}
    surname = markup.continues(index + 1) and markup.is_proper(index + 1) and word.key != "will"
    return markup.cased and (surname or _acts_as_person(markup, index, index + 1) or _is_cued(markup, index))


def _whence(markup: Markup, name: Span) -> str:
    """The "gym" of "Sam from the gym", but not the "school" of "I fetch Sam from school"."""
    before = markup.words[name.first - 1] if joined(markup.words, name.first) else None
    is_moved = before and before.tag[:2] in ("VB", "RP") and before.key not in _VERBS_WITH_HUMAN_OBJECTS
    if markup.key(name.stop) != "from" or not joined(markup.words, name.stop) or is_moved:
        return ""
    keys = (markup.key(index) for index in range(name.stop + 1, name.stop + 4))
    return next((key for key in keys if key not in FUNCTION_WORDS), "")


def _is_in_heading(markup: Markup, index: int) -> bool:
    """An agent's Markdown gives every word of a heading a capital: "**Pack Light**:"."""
    if markup.key(index) in GIVEN_NAMES:
        return False
    before = (word.gap for word in reversed(markup.words[max(index - MOST_WORDS, 0) : index + 1]))
    after = (word.gap for word in markup.words[index + 1 : index + MOST_WORDS])
    opening, closing = (next(filter(None, gaps), "") for gaps in (before, after))
    return bool(set(opening) & set("*#\n")) and closing[:1] in tuple("*:\n–")


def _is_namesake(markup: Markup, name: Span) -> bool:
    """ "The other Sam", "also called Sam", "he is Sam as well"."""
    lead = (markup.key(name.first - 2), markup.key(name.first - 1))
    if lead[1] in ("other", "another", "different") or lead in (
        ("not", "the"),
        ("is", "also"),
        ("also", "called"),
    ):
        return True
    named = lead[1] in ("called", "named", "is") or (
        lead[1] in ("he", "she") and markup.words[name.first - 1].clitic == "s"
    )
    return named and (
        markup.key(name.stop) == "too" or keys_of(markup.words, name.stop, name.stop + 2) == "as well"
    )
