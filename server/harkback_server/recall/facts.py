"""Lets facts bear on the ranked turns: how they age, what has replaced them, and what stands."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from harkback_server.facts.attributes import named_attributes
from harkback_server.facts.cues import CHANGE
from harkback_server.facts.fact import Fact
from harkback_server.facts.settings import check_banks
from harkback_server.facts.view import FactView
from harkback_server.facts.vocabulary import plain, whole_words
from harkback_server.history.history import History
from harkback_server.language.embedder import Embedder
from harkback_server.language.terms import terms
from harkback_server.recall.hits import Allowed, Hit, Topic
from harkback_server.recall.probe import Probe
from harkback_server.recall.question import Question, Shape
from harkback_server.recall.standing import find_standing
from harkback_server.recall.successors import find_successors
from harkback_server.turns import DAY

_NOT_ABOUT_NOW = whole_words(
    "did|was|were|had|used|when|why|ever|happened|last|ago|should|could|would|can|shall|will|any|anything"
)
_FORMERLY = whole_words(
    r"(?:used|did \w+ use) to|before(?:$| that| this| i | we )|previous\w*|former\w*|(?:my|our) old|"
    r"originally"
)

_LEADING = 5  # hits near enough to the top to be taken for the answer
_MOST_LEADERS = 3
_VALUES = 6  # the latest of an attribute that the question names
_AGED_PAST_THE_LIMIT = 6  # hits further down are too weak for a slower decay to bring them back
_LEADER_RELEVANCE = 0.5  # of the best relevance
_STANDING_RELEVANCE = 0.25  # of the best relevance
_SURE = 0.25  # a standing fact that bears this much is returned even if nothing else is


def narrow_to_banks(history: History, facts: FactView, question: Question, allowed: Allowed) -> Allowed:
    """When only facts are wanted, only the turns that they were drawn from are searched."""
    if not question.banks and question.shapes != {Shape.FACT}:
        return allowed
    rows = history.rows_of(facts.turns_in(check_banks(question.banks, facts.banks, "banks")))
    wanted = np.zeros_like(allowed)
    wanted[rows[rows >= 0]] = True
    return allowed & wanted


def add_facts(
    history: History,
    facts: FactView,
    question: Question,
    probe: Probe,
    hits: list[Hit],
    allowed: Allowed,
    embedder: Embedder,
) -> list[Hit]:
    """Runs before decay. It adds turns that the question does not name, and marks those that must lead."""
    by_row = {hit.row: hit for hit in hits}
    best = hits[0].relevance if hits else 1.0
    for place, row in enumerate(_leaders(history, facts, question, probe.topic, hits, allowed), 1):
        hit = by_row.get(row) or Hit(row, 0.0)
        by_row[row] = replace(hit, relevance=max(hit.relevance, _LEADER_RELEVANCE * best), leads=place)
    for row, bearing in find_standing(history, facts, question, probe, allowed, embedder):
        hit = by_row.get(row) or Hit(row, 0.0)
        relevance = max(hit.relevance, _STANDING_RELEVANCE * best)
        by_row[row] = replace(
            hit, relevance=relevance, standing=True, durable=True, sure=hit.sure or bearing >= _SURE
        )
    reach = question.limit + _AGED_PAST_THE_LIMIT
    return [
        _with_its_facts(history, facts, question, hit, place < reach or bool(hit.leads))
        for place, hit in enumerate(by_row.values())
    ]


def current_first(hits: list[Hit]) -> list[Hit]:
    """Runs after decay. What holds now goes first, and standing facts follow the best match."""
    leading = sorted((hit for hit in hits if hit.leads), key=lambda hit: hit.leads)
    rest = [hit for hit in hits if not hit.leads]
    return [*leading, *rest[:1], *sorted(rest[1:], key=lambda hit: not hit.standing)]


def _leaders(
    history: History, facts: FactView, question: Question, topic: Topic, hits: list[Hit], allowed: Allowed
) -> list[int]:
    """The rows that answer better than the best match: what holds now, or held before if that is asked."""
    said = plain(topic.text)
    formerly = bool(_FORMERLY.search(said))
    about_now = not (topic.about_past or topic.spans or topic.order or _NOT_ABOUT_NOW.search(said))
    if not hits or not (formerly or about_now):
        return []
    attributes = named_attributes(said)
    replaced = _replaced_facts(history, facts, question.as_of, topic, attributes, hits)

    def rows_of(found: Iterable[Fact | None]) -> list[int]:
        rows = (history.row_of(fact.sources[0]) for fact in found if fact)
        return list(dict.fromkeys(row for row in rows if row is not None and allowed[row]))

    if formerly:
        return rows_of(sorted(replaced, key=lambda fact: -(fact.until or 0)))[:_MOST_LEADERS]
    rows = set(rows_of(facts.ledger.latest(fact, question.as_of) for fact in replaced))
    later = find_successors(history, facts, attributes, hits, allowed)
    if rows and CHANGE in facts.cues.get(history.turns[hits[0].row].number, ()):
        later.append(hits[0].row)  # it may be newer than any fact
    rows.update(row for row in later if not facts.is_withdrawn(history.turns[row].number, question.as_of))
    return sorted(rows, key=lambda row: (history.turns[row].said_at, row), reverse=True)[:_MOST_LEADERS]


def _replaced_facts(
    history: History, facts: FactView, as_of: int | None, topic: Topic, attributes: list[str], hits: list[Hit]
) -> list[Fact]:
    """Those that no longer hold, among the facts that the question asks about."""
    asked = frozenset(terms(topic.text))
    matched = [
        statement
        for hit in hits[:_LEADING]
        if hit.relevance >= hits[0].relevance / 2
        for statement in facts.statements_from.get(history.turns[hit.row].number, ())
        if 2 * len(asked & statement.meaning.words) >= max(len(asked), 1)
        or not statement.meaning.values.keys().isdisjoint(attributes)
    ]
    people = {statement.meaning.about for statement in matched} or {""}
    for name in attributes:
        matched += (each for each in facts.ledger.about(name, as_of, _VALUES) if each.meaning.about in people)
    found = (facts.ledger.fact_of(statement, as_of) for statement in matched)
    return [fact for fact in found if fact and fact.until is not None]


def _with_its_facts(history: History, facts: FactView, question: Question, hit: Hit, ages: bool) -> Hit:
    number = history.turns[hit.row].number
    statements = facts.statements_from.get(number)
    if not statements:
        return hit
    if facts.past_since(number, question.as_of) is not None:
        return replace(hit, past=True)
    held = [each for each in statements if each.withdrawn_at is None]
    if any(each.durable or each.pinned for each in held):
        return replace(hit, durable=True)
    banks = [facts.banks[each.bank] for each in held if each.bank in facts.banks]
    if question.decay or not (ages and banks):
        return hit
    slowest = max(banks, key=lambda bank: bank.half_life_days)
    return replace(hit, half_life=int(slowest.half_life_days * DAY), floor=slowest.floor)
