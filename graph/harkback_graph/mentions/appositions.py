"""Finds where a turn says that two of its mentions are one: "my sister, Ana", "Tam, that's my pal"."""

import re

from harkback_graph.entities import THING, Form, Gender
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.parsed import YOU, Span
from harkback_graph.mentions.roles import BEINGS, PERSON, PET
from harkback_graph.text.lexicon import GIVEN_NAMES, PREPOSITIONS, RARE, commonness
from harkback_graph.text.words import joined

# Each is matched against the words between two mentions, with clitics spelt out and punctuation kept.
_BE = r"(is|was|s|has to be|would (have to )?be|has always been)( (now|still|also|just|\w+ly))?"
_CALLED = rf"(, )?(who |that )?({_BE} )?(an? \w+ )?(called|named|nicknamed)"
_NAMED = rf"({_CALLED}|(s )?names? ?({_BE})?|goes by|(, )?known as)"
_BESIDE = re.compile(r"[,:(–—]?")
_NAMES_IT = re.compile(_NAMED)
_IS = re.compile(rf"(, )?(who )?{_BE}( the)?")
_IS_A = re.compile(rf"{_BE}( (a|an|the))?")
_IS_SOMEBODY = re.compile(rf"{_BE} (a|an|one|this)( \w+){{1,4}} ,")
_IS_AMONG = re.compile(rf"([.,!] (it|they|that) )?({_BE}|are|re)( one of| among)?")
_THAT_IS = re.compile(rf"(^| )(that|who|which) {_BE}$")
_ALSO_KNOWN = re.compile(r"(, )?(aka|(who |but )?goes by|(also |better )?known as|(is |s )?short for)")
_NOT_IN_APPOSITION = {"is", "was", "has", "had", "will", "would", "and", "or"}
_REACH = 24  # words


def join_appositions(markup: Markup) -> None:
    spans = markup.spans()
    for position, second in enumerate(spans):
        for first in reversed(spans[max(position - 8, 0) : position]):
            if first.stop > second.first or second.first - first.stop > _REACH:
                continue
            if _can_be_one(first, second) and _says_same(markup, first, second):
                second.same = first.stop
                break


def _can_be_one(first: Span, second: Span) -> bool:
    if Gender.UNKNOWN not in (first.gender, second.gender) and first.gender != second.gender:
        return False
    if second.form == Form.PRONOUN or first.stop == second.owner:
        return False
    beings = [span.type in BEINGS or span.form == Form.PRONOUN for span in (first, second)]
    if any(beings) and Form.TERM in (first.form, second.form):
        return False
    types = {first.type, second.type} - {THING}
    return len(types) < 2 or types == {PERSON, PET} or types == {"place", "organisation"}


def _says_same(markup: Markup, first: Span, second: Span) -> bool:
    if _owns_next(markup, second):
        return False
    between = _between(markup, first, second)
    if first.form == Form.PRONOUN:
        return _explains_pronoun(markup, first, second, between)
    if first.form == Form.DESCRIPTION:
        return second.form != Form.DESCRIPTION and _names_description(markup, first, second, between)
    if second.form == Form.DESCRIPTION:
        return _describes_name(markup, first, second, between)
    return first.form == second.form == Form.NAME and _is_alias(markup, second, between)


def _explains_pronoun(markup: Markup, pronoun: Span, second: Span, between: str) -> bool:
    """ "She's my nurse", "her name is Ana", "we call him Tank"."""
    is_said_to_be = pronoun.key in ("he", "she") and bool(_IS.fullmatch(between))
    if second.form == Form.DESCRIPTION:
        return is_said_to_be
    if not between and markup.key(pronoun.first - 1) in ("call", "calls", "called", "named"):
        return markup.key(pronoun.first - 2) not in ("nearly", "almost", "never", "dont", "not", "nobody")
    return bool(_NAMES_IT.fullmatch(between)) or (is_said_to_be and PERSON in (second.guess, second.type))


def _names_description(markup: Markup, description: Span, name: Span, between: str) -> bool:
    """ "My sister, Ana", "my gym is Ironworks", "My son rang. Oskar."."""
    if _NAMES_IT.fullmatch(between):
        # "My sister called Ana" is a phone call; "my dog called Rex" is not.
        return between != "called" or description.key.startswith("new ") or description.type != PERSON
    if description.type not in BEINGS and (between == "are" or _IS_A.fullmatch(between)):
        return name.form == Form.NAME or description.type in (THING, name.type, "medication")
    if name.form == Form.TERM:
        return name.type == description.type and bool(_BESIDE.fullmatch(between))
    if _has_other_gender(description, name) or name.guess == "place":
        return False
    if _IS.fullmatch(between) or _THAT_IS.fullmatch(between.removeprefix(", ")):
        is_adjective = markup.words[name.stop - 1].tag == "JJ" and commonness(name.key) >= RARE  # "Irish"
        return PERSON in (name.guess, name.type) or not is_adjective
    if between == ",":
        return description.owner != YOU and not _opens_list_or_clause(markup, name)
    if _BESIDE.fullmatch(between):
        return True
    if _IS_SOMEBODY.fullmatch(between):
        return name.guess == PERSON and not joined(markup.words, name.stop)
    nearest = markup.last_before(name, Form.DESCRIPTION, Form.NAME) is description
    return description.type in BEINGS and description.owner != YOU and nearest and _is_fragment(markup, name)


def _describes_name(markup: Markup, name: Span, description: Span, between: str) -> bool:
    """ "Ana is my sister", "Tam, that's my pal", "Ana, my sister, rang"."""
    if description.key.startswith("new ") and markup.key(description.first) != "my":
        return False
    if _has_other_gender(description, name) or (name.form == Form.TERM and name.type != description.type):
        return False
    if description.key.startswith("favourite") and _IS_AMONG.fullmatch(between):
        return True
    if _IS.fullmatch(between):
        return not _is_object(markup, name) or between.startswith((",", "who"))
    if between == "the" and description.type in BEINGS and name.form == Form.NAME:  # "Sam the plumber"
        return (
            not markup.words[description.stop].tag.startswith("VB")
            if joined(markup.words, description.stop)
            else True
        )
    if between == "as" or (between == "for" and description.type == "medication"):
        return True
    if _THAT_IS.search(between) or (
        markup.words[description.first].opens_sentence and _is_fragment(markup, description)
    ):
        nearest = (
            markup.last_before(description, Form.DESCRIPTION, Form.NAME) is name or name.form == Form.TERM
        )
        return nearest and (not _is_object(markup, name) or description.first - name.stop <= 3)
    return _stands_after(markup, name, description, between)


def _is_alias(markup: Markup, second: Span, between: str) -> bool:
    """ "Margaret, Peggy for short"."""
    following = (markup.key(second.stop), markup.key(second.stop + 1))
    if between in (", or", "or") and following[0] == "as":
        return True
    return bool(
        _ALSO_KNOWN.fullmatch(between)
        or (following == ("for", "short") and second.first and len(between) < 5)
    )


def _between(markup: Markup, first: Span, second: Span) -> str:
    parts = [markup.words[first.stop - 1].clitic]
    for word in markup.words[first.stop : second.first]:
        parts += (word.gap, word.key, word.clitic)
    parts.append(markup.words[second.first].gap.strip("\"“'‘"))
    return " ".join(part for part in parts if part)


def _owns_next(markup: Markup, span: Span) -> bool:
    """ "He's my sister's husband" does not say that he is my sister."""
    after = markup.span_at(span.stop)
    if after and after.owner == span.stop:
        return True
    word = markup.words[span.stop - 1]
    return span.form == Form.DESCRIPTION and word.clitic == "s"


def _is_object(markup: Markup, span: Span) -> bool:
    return markup.key(span.first - 1) in PREPOSITIONS and not markup.words[span.first].gap


def _has_other_gender(description: Span, name: Span) -> bool:
    gender = GIVEN_NAMES.get(name.key.partition(" ")[0])
    return bool(description.type == PERSON and description.gender and gender and gender != description.gender)


def _opens_list_or_clause(markup: Markup, name: Span) -> bool:
    """ "My sister, Tom and I"; "I saw my mum, Jo came too"."""
    if not joined(markup.words, name.stop):
        return False
    after = markup.words[name.stop]
    return after.key in ("and", "or") or after.tag in ("VBD", "VBZ", "MD")


def _is_fragment(markup: Markup, span: Span) -> bool:
    """Whether it is thrown in by itself, as the subject or object of nothing."""
    words = markup.words
    if words[span.stop - 1].clitic:
        return False
    if markup.cased:
        closed = span.stop == len(words) or words[span.stop].gap[:1] in (".", ",", "!")
        listed = markup.span_at(span.stop) and markup.key(span.stop + 1) in ("and", "or")
        return words[span.first].opens_sentence and closed and not listed
    before, after = words[span.first - 1], words[span.stop] if span.stop < len(words) else None
    if after and (after.tag.startswith(("VB", "MD")) or after.key == "and"):
        return False
    return before.tag in ("RB", "EX", "UH") or before.key in ("coming", "died", "rang", "here", "there")


def _stands_after(markup: Markup, name: Span, description: Span, between: str) -> bool:
    """ "Ana, my sister, rang", but not "I told Ana my sister is ill"."""
    if name.form != Form.NAME or (name.type not in (THING, description.type) and description.type != PET):
        return False
    after = markup.words[description.stop] if description.stop < len(markup.words) else None
    following = markup.span_at(description.stop)
    if following and following.form == Form.NAME and after and not after.gap:
        return False
    if between in (",", "(", "–", "—"):
        return after is None or bool(after.gap) or after.key in PREPOSITIONS
    if between or markup.cased:
        return False
    if markup.words[name.first - 1].clitic in ("s", "m") or markup.key(name.first - 1) == "is":
        return False  # "its moana my partner is away"
    if markup.key(description.stop) == "is" and markup.span_at(description.stop + 1):
        return False
    opens_clause = after is not None and (after.key in _NOT_IN_APPOSITION or after.tag.startswith("VB"))
    is_object = name.first > 0 and (
        markup.words[name.first - 1].tag.startswith("VB") or _is_object(markup, name)
    )
    return not (opens_clause and (is_object or not markup.words[name.first].tag))
