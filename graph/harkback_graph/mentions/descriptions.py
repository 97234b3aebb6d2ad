"""Finds descriptions ("my sister", "her cat", "the landlord") and personal pronouns."""

from harkback_graph.entities import THING, Form, Gender
from harkback_graph.mentions.markup import Markup, may_be_noun
from harkback_graph.mentions.parsed import ME, NOBODY, YOU, Span
from harkback_graph.mentions.roles import BEINGS, PERSON, PET, ROLES, Role
from harkback_graph.text.lexicon import (
    DETERMINERS,
    FUNCTION_WORDS,
    UNCOMMON,
    commonness,
    is_given_name,
    word_class,
)
from harkback_graph.text.words import joined, keys_of, singular

PRONOUNS = dict.fromkeys(("she", "her"), Gender.FEMALE) | dict.fromkeys(("he", "him", "his"), Gender.MALE)

_OWNERS = {"my": ME, "our": ME, "your": YOU}
_PET_THINGS = word_class("pet things")
_FAMILY_NAMES = word_class("family names")
_HAVING = {"have", "got", "has", "had", "adopted", "getting", "rescued"}
_FAVOURITE = ("favorite", "favourite", "favorites", "favourites", "fave")
# Before a role, these tell one holder from another. Other words ("my lovely wife") are left out of the key.
_TELLING = {
    **dict.fromkeys(("old", "former", "previous", "ex"), "old"),
    **dict.fromkeys(("older", "elder", "big", "oldest", "eldest"), "older"),
    **dict.fromkeys(("younger", "little", "baby", "youngest", "kid"), "younger"),
    "new": "new",
    "other": "other",
}
_MOST_MODIFIERS = 3
_NAMING_REACH = 8  # words


def find_pronouns(markup: Markup) -> None:
    for index, word in enumerate(markup.words):
        if word.key in PRONOUNS and markup.is_free(index, index + 1):
            markup.add(Span(index, index + 1, Form.PRONOUN, word.key, THING, 0.7, PRONOUNS[word.key]))


def find_descriptions(markup: Markup) -> None:
    """Those that an article or a possessive pronoun opens, and whatever they own in turn."""
    for index, word in enumerate(markup.words):
        span = markup.span_at(index)
        if word.key in _OWNERS and not span:
            if not _describe(markup, index, index + 1, _OWNERS[word.key]):
                if word.key != "your":
                    _describe_favourite(markup, index)
                _describe_predicate(markup, index)
        elif word.key in ("his", "her") and span and word.tag != "PRP":
            _describe(markup, index, index + 1, span.stop)
        elif word.key == "the" and not span:
            _describe(markup, index + 1, index + 1, NOBODY)
        elif word.key in ("a", "an") and not span:
            _describe_newcomer(markup, index)
        elif not span and _is_used_as_name(markup, index) and (role := ROLES.get(word.key.removesuffix("s"))):
            markup.add(
                Span(index, index + 1, Form.DESCRIPTION, role.name, PERSON, 0.8, role.gender, owner=ME)
            )
        if span and span.form == Form.DESCRIPTION:
            _describe_owned(markup, span, index)


def find_owned_by_names(markup: Markup) -> None:
    """ "Ingrid's husband"."""
    for span in markup.spans():
        if span.form == Form.NAME:
            _describe_owned(markup, span, span.stop - 1)


def _describe_owned(markup: Markup, owner: Span, index: int) -> None:
    word = markup.words[index]
    if owner.stop == index + 1 and (word.clitic == "s" or (not markup.cased and word.key[-1] == "s")):
        _describe(markup, owner.first, owner.stop, owner.stop)


def _is_used_as_name(markup: Markup, index: int) -> bool:
    """ "Mum rang", but not "a good mum"."""
    if (markup.key(index) if markup.cased else markup.key(index).removesuffix("s")) not in _FAMILY_NAMES:
        return False
    before = markup.words[max(index - 1, 0)]
    bare = not joined(markup.words, index) or not (before.key in DETERMINERS or before.tag in ("JJ", "NN"))
    return bare and not before.clitic


def _match_role(markup: Markup, first: int) -> tuple[int, int, Role] | None:
    """The last role in the noun phrase that starts here: where it starts, its stop, and the role."""
    found = None
    for index in range(first, min(first + _MOST_MODIFIERS + 1, len(markup.words))):
        word = markup.words[index]
        span = markup.span_at(index)
        if word.gap not in ("", "-") or (span and span.form != Form.TERM):
            break
        if found and index < found[1]:
            continue
        if (match := ROLES.match(markup.words, index)) and markup.is_free(match[0] - 1, match[0]):
            if found and markup.key(index - 1) != singular(markup.key(index - 1)):
                break  # "my moms cat" is two mentions
            found = (index, match[0], match[2])
        elif found or not _may_modify(markup, index):
            break
        if word.clitic:
            break
    return found


def _may_modify(markup: Markup, index: int) -> bool:
    word = markup.words[index]
    if word.key in _TELLING or word.key in (
        "own",
        "wee",
        "first",
        "only",
        "two",
        "three",
        "four",
        "five",
        "six",
    ):
        return True
    return word.key not in FUNCTION_WORDS and (
        not word.tag or word.tag[:2] in ("JJ", "NN") or word.tag == "VBG"
    )


def _describe(markup: Markup, first: int, start: int, owner: int) -> bool:
    """Add the description whose noun phrase begins at `start`, if there is one."""
    if not (found := _match_role(markup, start)):
        return False
    at, stop, role = found
    last = markup.words[stop - 1]
    specific = owner in (ME, YOU) or (role.type == "medication" and at > start)
    if role.type not in BEINGS and (not specific or _heads_compound(markup, stop)):
        return False
    if (owner == NOBODY and role.how_many == "many") or (
        role.type == PET and markup.key(stop) in _PET_THINGS
    ):
        return False
    if (
        last.key != singular(last.key)
        and not ROLES.get(last.key)
        and not _is_possessive(markup, stop - 1, role)
    ):
        return False  # "my sisters" is no one person
    if markup.is_proper(stop - 1) and role.type not in BEINGS:
        return False
    modifiers = [word.key for word in markup.words[start:at]]
    if role.type == "medication":
        telling = [key for key in modifiers if key not in _TELLING]  # "my thyroid pill"
        if not telling and role.name == "pill":
            return False
    else:
        # A noun makes another role of it: "my climbing partner" is not "my partner".
        telling = [
            _TELLING.get(word.key, word.key)
            for word in markup.words[start:at]
            if word.key in _TELLING
            or (role.type == PERSON and word.tag in ("NN", "VBG") and not role.is_family)
        ]
    key = " ".join([*telling, role.name])
    markup.add(Span(first, stop, Form.DESCRIPTION, key, role.type, 0.85, role.gender, owner=owner))
    return True


def _heads_compound(markup: Markup, index: int) -> bool:
    """ "my car insurance"."""
    if not markup.continues(index) or markup.words[index].capitalised:
        return False
    return markup.words[index].tag in ("NN", "NNS") and commonness(markup.key(index)) > UNCOMMON


def _is_possessive(markup: Markup, index: int, role: Role) -> bool:
    """Whether "my moms", with no apostrophe to tell, is one person."""
    if markup.cased or role.type not in BEINGS:
        return False
    return role.how_many == "one" or (markup.continues(index + 1) and may_be_noun(markup.words[index + 1]))


def _describe_newcomer(markup: Markup, article: int) -> None:
    """ "I've got a dog", "a friend called Ana": a being that is the speaker's, or is about to be named."""
    found = _match_role(markup, article + 1)
    if not found or found[2].type not in BEINGS or markup.key(found[1]) in _PET_THINGS:
        return
    at, stop, role = found
    lead = {markup.key(index) for index in range(article - 3, article)}
    had = markup.key(article - 1) in _HAVING or (article > 0 and markup.words[article - 1].clitic == "ve")
    mine = had and bool(lead & {"i", "we"}) and not lead & {"dont", "never", "if", "not", "to"}
    named = is_given_name(markup.key(stop)) and markup.continues(stop)
    if mine or named or any(_names_at(markup, index) for index in range(stop, stop + _NAMING_REACH)):
        owner = ME if lead & {"i", "we"} else NOBODY
        markup.add(
            Span(at, stop, Form.DESCRIPTION, f"new {role.name}", role.type, 0.7, role.gender, owner=owner)
        )


def _describe_favourite(markup: Markup, first: int) -> None:
    """ "my favourite singer", "my all-time favourite"."""
    at = next((index for index in range(first + 1, first + 4) if markup.key(index) in _FAVOURITE), 0)
    if (
        not at
        or not markup.is_free(first, at + 1)
        or any(word.gap not in ("", "-") for word in markup.words[first + 1 : at + 1])
    ):
        return
    stop = at + 1
    while (
        stop < at + 3
        and markup.continues(stop)
        and may_be_noun(markup.words[stop])
        and not markup.is_proper(stop)
    ):
        stop += 1
    key = f"favourite {keys_of(markup.words, at + 1, stop)}".strip()
    markup.add(Span(first, stop, Form.DESCRIPTION, key, THING, 0.7, owner=_OWNERS[markup.key(first)]))


def _names_at(markup: Markup, index: int) -> bool:
    key = markup.key(index)
    return (
        key == "named"
        or (key == "called" and markup.key(index - 1) not in ("i", "he", "she"))
        or (key in ("name", "names") and markup.key(index - 1) in ("his", "her"))
    )


def _describe_predicate(markup: Markup, first: int) -> None:
    """After "he's" or "she is", any noun is a role: "he's my sound guy"."""
    subject = first - 1 - (markup.key(first - 1) in ("is", "was"))
    if markup.key(subject) not in ("he", "she") or (
        subject == first - 1 and not markup.words[subject].clitic
    ):
        return
    stop = first + 1
    while stop <= first + _MOST_MODIFIERS and markup.continues(stop) and _may_modify(markup, stop):
        stop += 1
    while stop > first + 1 and not may_be_noun(markup.words[stop - 1]):
        stop -= 1
    if stop > first + 1 and markup.is_free(first, stop):
        key = keys_of(markup.words, first + 1, stop)
        markup.add(Span(first, stop, Form.DESCRIPTION, key, confidence=0.7, owner=_OWNERS[markup.key(first)]))
