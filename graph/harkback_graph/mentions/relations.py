"""Finds typed relations: a cue before the object says which, and the dependency parse says whose."""

import re
from collections.abc import Iterator
from itertools import pairwise

from harkback_graph.entities import THING, Form
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.parsed import ME, YOU, Span
from harkback_graph.mentions.roles import BEINGS, PERSON
from harkback_graph.text.lexicon import word_class

_FILLER = r"( (now|still|over|down|up|back|out|here|there|\w+s|part time|full time))?"
_ARTICLE = r"( (a|an|the|some|my|his|her))?"
_SITE = "organisation place thing"

# The predicate, the object's types, the type that the cue implies, and the words just before the object.
_CUES = [
    (predicate, types.split(), implied, re.compile(rf"(?:^| )({cue}){_ARTICLE}$"))
    for predicate, types, implied, cue in [
        ("works_at", _SITE, "organisation", rf"(works?|working|job|employed){_FILLER} (at|for|by)"),
        ("works_at", _SITE, "organisation", "(started|job) (with|at)"),
        ("lives_in", "place thing", "place", rf"(lives?|living|based|settled){_FILLER} (in|at|on)"),
        ("lives_in", "place thing", "place", rf"(moved|relocated){_FILLER} to"),
        ("comes_from", "place", "", "(born|grew up|raised) in|(am|m|is|s|comes?|originally) from"),
        ("studies_at", _SITE, "organisation", "(study|studies|studying|enrolled|student) at"),
        ("married_to", "person thing", PERSON, "married( to)?"),
        ("stopped_taking", "medication", "", "(stopped|quit)( taking)?|off"),
        ("takes", "medication", "", "takes?|taking|took|started|prescribed|on"),
        ("allergic_to", "medication thing", "", "(allergic|allergy|intolerant) to"),
        ("has_condition", "condition", "", "have|has|ve|got|(diagnosed|living) with|suffers? from"),
        ("drives", "vehicle", "", "drives?|driving|rides?|bought"),
        ("does", "activity", "", "plays?|playing|do|does|doing|go|goes|took up|started"),
        ("owns", "organisation product", "", "owns?|bought|buying|runs|founded"),
    ]
]
_PRESCRIBES = re.compile(r"(has |had )?(prescribe[ds]|gave|(put|started|has|got) \w+ on)( (me|some|the))*")
_PRESCRIBED_BY = re.compile(r"((is|was|comes|came) )?(prescribed by|from)")
_DOUBT = word_class("doubt")
_ASKING = {"do", "does", "did", "can", "are", "have", "is", "shall"}
_PERSONS = {"i": ME, "we": ME, "me": ME, "you": YOU}
_CUE_WORDS = 5


def find_relations(markup: Markup) -> list[tuple[int, str, int]]:
    spans = markup.spans()
    relations = [relation for span in spans if span.form != Form.PRONOUN for relation in _cued(markup, span)]
    for first, second in pairwise(spans):
        if 0 < second.first - first.stop <= _CUE_WORDS:
            between = " ".join(word.key for word in markup.words[first.stop : second.first])
            if second.type == "medication" and _is_being(first) and _PRESCRIBES.fullmatch(between):
                relations.append((second.stop, "prescribed_by", first.stop))
            elif first.type == "medication" and _is_being(second) and _PRESCRIBED_BY.fullmatch(between):
                relations.append((first.stop, "prescribed_by", second.stop))
    return relations


def _is_being(span: Span) -> bool:
    return span.type in BEINGS or span.guess == PERSON or span.form == Form.PRONOUN


def _cued(markup: Markup, target: Span) -> Iterator[tuple[int, str, int]]:
    if (
        target.type == THING
        and target.form == Form.TERM
        and markup.key(target.first - 1) not in ("to", "at", "the")
    ):
        return
    first = target.first
    while first > max(target.first - _CUE_WORDS, 0) and not markup.words[first].gap:
        first -= 1
    lead = " ".join(f"{word.key} {word.clitic}".strip() for word in markup.words[first : target.first])
    for predicate, types, implied, cue in _CUES:
        if target.type not in types or not (match := cue.search(lead)):
            continue
        if implied and implied != PERSON and target.guess == PERSON and predicate != "lives_in":
            continue  # "I work for Maria"
        if target.type == THING and target.form != Form.NAME and predicate not in ("allergic_to", "works_at"):
            continue
        verb = max(target.first - len(lead[match.start(1) :].split()), first)
        if (subject := _subject(markup, verb, target)) and subject != target.stop:
            if implied and target.type == THING and target.form == Form.NAME:
                target.type = implied
            yield subject, predicate, target.stop
            return


def _subject(markup: Markup, verb: int, target: Span) -> int:
    """Who the clause is about, unless it denies, asks or only supposes."""
    index = _parsed_subject(markup, verb)
    if index is None or markup.key(verb - 1) in ("me", "him", "her"):  # "they put me on"
        index = next((at for at in range(verb, max(verb - 5, -1), -1) if _referent(markup, at)), None)
    if index is None or any(word.opens_sentence for word in markup.words[index + 1 : verb + 1]):
        return 0
    span = markup.span_at(index)
    opening = span.first if span else index
    if (
        markup.key(opening - 1) in _ASKING | {"if", "whether", "should", "could"}
        and not markup.words[opening].gap
    ):
        return 0
    if any(word.key in _DOUBT or word.clitic == "ll" for word in markup.words[index : target.first]):
        return 0
    return _referent(markup, index)


def _parsed_subject(markup: Markup, index: int) -> int | None:
    words = markup.words
    for _ in range(3):  # from the cue up to its verb: "started taking", "is allergic"
        for at in range(index, max(index - 10, -1), -1):
            if words[at].head == index and words[at].dependency.startswith("nsubj"):
                return at if _referent(markup, at) else None
        if not 0 <= words[index].head < index:
            break
        index = words[index].head
    return None


def _referent(markup: Markup, index: int) -> int:
    span = markup.span_at(index)
    if span and (_is_being(span) or (span.form == Form.NAME and span.type == THING)):
        return span.stop
    return _PERSONS.get(markup.key(index), 0)
