"""Finds names, by their capitals where there are any, and else by cues and by being rare as words."""

from harkback_graph.entities import THING, Form, Gender
from harkback_graph.mentions.markup import Markup, may_be_noun
from harkback_graph.mentions.parsed import Span
from harkback_graph.mentions.roles import EPITHETS, PERSON, PET, ROLES, TITLES, TITLES_AFTER, role_in
from harkback_graph.text.lexicon import (
    CALENDAR,
    DETERMINERS,
    EVERYDAY,
    FUNCTION_WORDS,
    GIVEN_NAMES,
    LIGHT_NOUNS,
    NUMBERS,
    PREPOSITIONS,
    RARE,
    UNCOMMON,
    commonness,
    is_given_name,
    word_class,
)
from harkback_graph.text.words import joined, keys_of, singular

STREET_WORDS = word_class("street words")
NAME_ENDINGS = dict.fromkeys(STREET_WORDS | word_class("place words"), "place") | dict.fromkeys(
    word_class("organisation words"), "organisation"
)
_NUMBERED = dict.fromkeys(word_class("numbered places"), "place") | dict.fromkeys(
    word_class("numbered things"), THING
)
_PET_THINGS = word_class("pet things")
_HUMAN_VERBS = word_class("human verbs")
_VERBS_WITH_HUMAN_OBJECTS = word_class("verbs with human objects")
_VERBS = _HUMAN_VERBS | word_class("past tenses")
_VAGUE = LIGHT_NOUNS - CALENDAR
_SPEECH = {"says", "said", "reckons", "thinks", "rang", "phoned", "texted"}
_ALSO_NAMES = {"will", "may", "april", "june", "august"}
_CONNECTORS = {"of", "de", "da", "del", "van", "von", "der", "al", "bin", "la", "the", "and"}
_NAMING = {"called", "named", "name", "names", "nicknamed"}
_MOST_WORDS = 6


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
    while stop < first + _MOST_WORDS and joined(markup.words, stop):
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


def find_titled(markup: Markup) -> None:
    """ "Dr. Okafor", "mrs yazzie", "big tam"."""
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
        stop = _name_stop(markup, index + 1)
        markup.add(Span(index, stop, Form.NAME, keys_of(words, index + 1, stop), PERSON, 0.95, gender, title))


def _follows_epithet(markup: Markup, index: int) -> bool:
    key = markup.key(index)
    if markup.key(index - 2) in DETERMINERS - {"that"} or key in FUNCTION_WORDS:
        return False
    if markup.cased:
        return markup.words[index - 1].capitalised and markup.is_proper(index) and key in GIVEN_NAMES
    return commonness(key) < (EVERYDAY if key in GIVEN_NAMES else RARE + 0.5)


def _follows_title(markup: Markup, index: int) -> bool:
    title, name = markup.words[index - 1 : index + 1]
    before = "" if title.gap else markup.key(index - 2)
    if ROLES.get(title.key) and before in DETERMINERS:  # "my doctor Amy" is a description and a name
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
            _add_name(markup, index, _name_stop(markup, index), confidence)


def _add_name(markup: Markup, first: int, stop: int, confidence: float) -> None:
    span = Span(first, stop, Form.NAME, keys_of(markup.words, first, stop), confidence=confidence)
    before = markup.key(first - 1)
    ending = NAME_ENDINGS.get(markup.key(stop - 1)) if stop - first > 1 else None
    if ending and (markup.key(first) not in GIVEN_NAMES or before in ("at", "in", "on", "the")):
        span.type = ending
    elif is_given_name(markup.key(first)) or (stop - first <= 2 and _acts_as_person(markup, first, stop)):
        span.guess = PERSON
    elif before == "near" or (before == "in" and not markup.cased):
        span.guess = "place"
    span.other = before in ("other", "another", "different") or (markup.key(first - 2), before) == (
        "not",
        "the",
    )
    if not markup.cased and span.key not in GIVEN_NAMES and span.key.removesuffix("s") in GIVEN_NAMES:
        span.key, span.guess = span.key[:-1], PERSON  # "ricks basement"
    if stop - first == 1 and span.guess == PERSON:
        span.whence = _whence(markup, span)
    if _is_title_after(markup, stop) and span.type == THING:
        span.title, span.gender, span.type = markup.key(stop), TITLES_AFTER[markup.key(stop)], PERSON
        span.stop += 1
    markup.add(span)


def _capital_confidence(markup: Markup, index: int) -> float:
    word = markup.words[index]
    level = commonness(word.key)
    if len(word.key) < 2:
        return 0.8 if _is_initial(markup, index + 1) and word.key not in ("a", "i") else 0
    if (word.text.isupper() and level > EVERYDAY) or (level > UNCOMMON and _is_in_heading(markup, index)):
        return 0
    if word.tag == "JJ" and markup.continues(index + 1) and not markup.is_proper(index + 1):
        return 0  # "Italian food" is a term
    if not word.opens_sentence:
        return 0.9
    if is_given_name(word.key):
        return 0.9 if level < EVERYDAY or may_be_noun(word) else 0
    if markup.continues(index + 1) and markup.is_proper(index + 1):
        # "Tussock Joinery", but not the first word of "Ask Maria".
        everyday = level > UNCOMMON and (
            not word.tag.startswith("NN") or markup.key(index + 1) in GIVEN_NAMES
        )
        return 0 if everyday else 0.8
    if word.key in ("st", "mt") and _is_initial(markup, index + 1):
        return 0.8
    return (
        0.7 if (_is_unknown(markup, index) and word.tag != "UH") or _is_tagged_as_name(markup, index) else 0
    )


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
    return 0.6 if _is_unknown(markup, index) or _is_tagged_as_name(markup, index) else 0


def _is_unknown(markup: Markup, index: int) -> bool:
    """Whether the word is in Latin letters, is not English, and is not shaped like an English inflection."""
    key = markup.key(index)
    if not (2 < len(key) < 30 and key.isascii() and key.isalpha()) or commonness(key) >= RARE:
        return False
    return commonness(singular(key)) < RARE and (
        may_be_noun(markup.words[index]) or not key.endswith(("ed", "ing", "ly"))
    )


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
        return role.type == PET and word.tag in ("NN", "NNP") and word.key not in _PET_THINGS
    if word.gap or word.tag.startswith("RB") or word.tag in ("VBD", "VBG", "VBZ"):
        return False
    cue, earlier = markup.key(index - 1), markup.key(index - 2)
    if cue in ("him", "her"):
        return earlier in ("named", "call", "calls", "called") and not markup.cased and may_be_noun(word)
    if cue == "is":
        return earlier == "name"
    return cue in _NAMING and (cue != "called" or index < 2 or not _is_subject(markup, index - 2))


def _is_subject(markup: Markup, index: int) -> bool:
    word = markup.words[index]
    return word.key in ("i", "we", "you", "they", "he", "she", "just", "and") and word.clitic != "s"


def _name_stop(markup: Markup, first: int) -> int:
    words = markup.words
    stop = first + 1
    while stop < min(first + _MOST_WORDS, len(words)) and markup.is_free(stop, stop + 1):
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
    initial = _is_initial(markup, index)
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
    if _is_title_after(markup, index) or word.key in _VERBS or (inflected and word.tag != "NNP"):
        return False
    if word.key in NAME_ENDINGS:
        return may_be_noun(word) or word.tag == "JJ"
    if len(before) == 1 or _is_unknown(markup, index):
        return True
    if is_given_name(before):
        return commonness(word.key) < {"NNP": UNCOMMON if inflected else EVERYDAY, "NN": UNCOMMON}.get(
            word.tag, 0
        )
    return word.tag == "NNP" and commonness(word.key) < UNCOMMON and word.key not in GIVEN_NAMES


def find_lower_case_places(markup: Markup) -> None:
    """Everyday words before a telling last word, with no article: "on copper street", "with mesa bank"."""
    for index, word in markup.free_words():
        if word.key not in NAME_ENDINGS or markup.key(index + 1) in NAME_ENDINGS or not may_be_noun(word):
            continue
        first = index
        while index - first < 3 and markup.continues(first) and _may_modify(markup, first - 1):
            first -= 1
        if first < index and markup.key(first - 1) in PREPOSITIONS | {"is", "its", "and", "called"}:
            _add_name(markup, first, index + 1, 0.6)


def _may_modify(markup: Markup, index: int) -> bool:
    word = markup.words[index]
    free = markup.is_free(index, index + 1) and word.key not in FUNCTION_WORDS
    return free and not word.key.endswith("ing") and (may_be_noun(word) or word.tag == "JJ")


def _acts_as_person(markup: Markup, first: int, stop: int) -> bool:
    if markup.key(first - 1) in DETERMINERS | PREPOSITIONS and not markup.words[first].gap:
        return False
    speaks = joined(markup.words, stop) and markup.key(stop) in _HUMAN_VERBS
    return speaks or (joined(markup.words, first) and markup.key(first - 1) in _VERBS_WITH_HUMAN_OBJECTS)


def _is_tagged_as_name(markup: Markup, index: int) -> bool:
    """The tagger calls many a plain noun proper, so the word must be uncommon too."""
    word = markup.words[index]
    level = commonness(word.key)
    if level >= UNCOMMON or (markup.key(index - 1) in DETERMINERS and not word.gap) or not word.key.isalpha():
        return False
    acts = may_be_noun(word) and word.tag != "NNS" and _acts_as_person(markup, index, index + 1)
    before_surname = may_be_noun(word) and markup.continues(index + 1) and _is_unknown(markup, index + 1)
    return acts or before_surname or (word.tag == "NNP" and level < UNCOMMON - 0.4 and len(word.key) > 2)


def _is_bare_noun(markup: Markup, index: int) -> bool:
    """Whether "bill" or "rose" stands as a name would, with no article or adjective."""
    word, before = markup.words[index], markup.words[max(index - 1, 0)]
    if index and (before.key in DETERMINERS or (before.tag in ("JJ", "NN") and before.head == index)):
        return False
    if commonness(word.key) < UNCOMMON or _acts_as_person(markup, index, index + 1):
        return True
    return may_be_noun(word) and not (word.dependency == "compound" and word.tag == "NN")


def _is_title_after(markup: Markup, index: int) -> bool:
    key = markup.key(index)
    if key not in TITLES_AFTER or not joined(markup.words, index) or not markup.is_free(index, index + 1):
        return False
    return markup.cased or key not in ("anna", "sir", "maam", "madam")  # a name, or said to the listener


def _is_initial(markup: Markup, index: int) -> bool:
    """Whether the full stop before this word only ends an abbreviation: "J. Smith", "St. Louis"."""
    before = markup.key(index - 1)
    return (
        index < len(markup.words)
        and markup.words[index].gap == "."
        and (len(before) == 1 or before in ("st", "mt"))
    )


def _is_name_after_all(markup: Markup, index: int) -> bool:
    """Will, May and June, when they are no verb or month."""
    word, before = markup.words[index], markup.span_at(index - 1)
    if markup.cased and not word.capitalised:
        return False
    if before and before.type in (PERSON, PET) and before.form == Form.DESCRIPTION and not word.gap:
        return markup.cased or word.key not in FUNCTION_WORDS or markup.key(index + 1) in ("is", "was", "has")
    if word.key == "will" and markup.cased:
        return not word.opens_sentence or markup.key(index + 1) in _HUMAN_VERBS | {"is", "was", "has", "and"}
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
    before = (word.gap for word in reversed(markup.words[max(index - _MOST_WORDS, 0) : index + 1]))
    after = (word.gap for word in markup.words[index + 1 : index + _MOST_WORDS])
    opening, closing = (next(filter(None, gaps), "") for gaps in (before, after))
    return bool(set(opening) & set("*#\n")) and closing[:1] in tuple("*:\n–")
