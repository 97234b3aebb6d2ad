"""Finds where a turn says that two of its mentions are one: "my sister, Ana", "Tam, that's my pal"."""

import re

from harkback_graph.entities import THING, Form, Gender
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.parsed import Span
from harkback_graph.mentions.roles import BEINGS, PERSON, PET
from harkback_graph.text.lexicon import GIVEN_NAMES, PREPOSITIONS

# Each is matched against the words between two mentions, with clitics spelt out and punctuation kept.
_BE = r"(is|was|s|has to be|would be)( (now|still|also|actually|really|definitely|probably|just))?"
_NAMED = rf"((, )?(who |that )?({_BE} )?(called|named|nicknamed)|(s )?names? ?({_BE})?|goes by|(, )?known as)"
_BESIDE = re.compile(r"[,:(–—]?")
_NAMES_IT = re.compile(_NAMED)
_IS = re.compile(rf"(, )?(who )?{_BE}")
_IS_A = re.compile(rf"{_BE}( (a|an|the))?")
_THAT_IS = re.compile(rf"(^| )(that|who|which) {_BE}$")
_SHORT_FOR = re.compile(r"(, )?(or|aka|short for)")
_NOT_IN_APPOSITION = {"is", "was", "has", "had", "will", "would", "and", "or"}
_REACH = 12  # words


def join_appositions(markup: Markup) -> None:
    spans = markup.spans()
    for position, second in enumerate(spans):
        for first in reversed(spans[max(position - 4, 0) : position]):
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
    between = _between(markup, first, second)
    last = markup.words[second.stop - 1]
    owns = _owns_next(markup, second)
    if first.form == Form.PRONOUN:
        if second.form == Form.DESCRIPTION:
            return first.key in ("he", "she") and bool(_IS.fullmatch(between)) and not owns
        calls = markup.key(first.first - 1) in ("call", "calls", "called", "named") and not between
        return calls or bool(_NAMES_IT.fullmatch(between)) or (between == "s just" and not last.clitic)
    if first.form == Form.DESCRIPTION:
        if second.form == Form.DESCRIPTION or owns:
            return False
        if _NAMES_IT.fullmatch(between):
            return between != "called" or first.key.startswith(
                "new "
            )  # "my sister called Ana" may be a phone call
        if second.form == Form.TERM:
            return bool(
                _IS_A.fullmatch(between)
                if first.type != THING or " " in first.key
                else _IS.fullmatch(between)
            ) and (first.type in (THING, second.type) or (second.type == THING and first.type == "medication"))
        if _BESIDE.fullmatch(between):
            return not _is_listed(markup, first, second, between) and not _is_addressed(
                markup, first, second, between
            )
        return bool((_IS if first.type in BEINGS else _IS_A).fullmatch(between))
    if second.form == Form.DESCRIPTION:
        if owns or (second.key.startswith("new ") and markup.key(second.first) != "my"):
            return False
        if _IS.fullmatch(between):
            return not _is_object(markup, first) or between.startswith((",", "who"))
        if first.form == Form.TERM and first.type != second.type:
            return False
        if _THAT_IS.search(between):
            return not _is_object(markup, first) or second.first - first.stop <= 3
        return _stands_after(markup, first, second, between)
    if first.form == second.form == Form.NAME:
        short = markup.key(second.stop) == "for" and markup.key(second.stop + 1) == "short"
        return bool(short and _BESIDE.fullmatch(between)) or between in (
            "goes by",
            "aka",
            ", aka",
            ", known as",
        )
    return False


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


def _is_listed(markup: Markup, first: Span, second: Span, between: str) -> bool:
    """ "my sister, Tom and I"."""
    return between == "," and markup.key(second.stop) in ("and", "or") and not markup.words[second.stop].gap


def _is_addressed(markup: Markup, first: Span, second: Span, between: str) -> bool:
    """Whether the name opens a new clause, or its gender rules it out: "I saw my mum, Tom came too"."""
    gender = GIVEN_NAMES.get(second.key.partition(" ")[0], Gender.UNKNOWN)
    if first.gender and gender and gender != first.gender:
        return True
    after = markup.words[second.stop] if second.stop < len(markup.words) else None
    return between == "," and after is not None and not after.gap and after.tag in ("VBD", "VBZ", "MD")


def _stands_after(markup: Markup, name: Span, description: Span, between: str) -> bool:
    """ "Ana, my sister, rang", but not "I told Ana my sister is ill"."""
    if name.form != Form.NAME or (name.type not in (THING, description.type) and description.type != PET):
        return False
    after = markup.words[description.stop] if description.stop < len(markup.words) else None
    following = markup.span_at(description.stop)
    if following and following.form == Form.NAME and after and not after.gap:
        return False
    if between in (",", "(", "–", "—", "."):
        return after is None or bool(after.gap) or (between != "." and after.key in PREPOSITIONS)
    if between or markup.cased:
        return False
    opens_clause = after is not None and (after.key in _NOT_IN_APPOSITION or after.tag.startswith("VB"))
    return not opens_clause and not markup.words[description.stop - 1].clitic
