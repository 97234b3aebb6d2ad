"""Lets facts bear on the ranked turns: how they age, what has replaced them, and what stands."""

from dataclasses import replace

import numpy as np

from harkback_server.facts.attributes import named_attributes
from harkback_server.facts.settings import check_banks
from harkback_server.facts.statement import Statement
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
_FORMERLY = whole_words("used? to|before|previous|previously|formerly|former|old|earlier|originally")

_LEADING = 5  # hits near enough to the top to be taken for the answer
_OF_AN_ATTRIBUTE = 0.5  # of the best relevance, for a fact of the kind that the question names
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
    topic, said = probe.topic, plain(probe.topic.text)
    by_row = {hit.row: hit for hit in hits}
    if not _looks_back(topic) or _FORMERLY.search(said):
        for place, row in enumerate(_leaders(history, facts, question, topic, hits, allowed)):
            hit = by_row.get(row) or Hit(row, 0.0)
            least = _OF_AN_ATTRIBUTE * (hits[0].relevance if hits else 1)
            by_row[row] = replace(hit, relevance=max(hit.relevance, least), leads=place + 1)
    for row, bearing in find_standing(history, facts, question, probe, allowed, embedder):
        hit = by_row.get(row) or Hit(row, 0.0)
        relevance = max(hit.relevance, _STANDING_RELEVANCE * (hits[0].relevance if hits else 1))
        by_row[row] = replace(
            hit, relevance=relevance, standing=True, durable=True, sure=hit.sure or bearing >= _SURE
        )
    return [_aged(history, facts, question, hit) for hit in by_row.values()]


def current_first(hits: list[Hit]) -> list[Hit]:
    """Runs after decay. What holds now goes first, and standing facts follow the best match."""
    leading = sorted((hit for hit in hits if hit.leads), key=lambda hit: hit.leads)
    rest = [hit for hit in hits if not hit.leads]
    return [*leading, *rest[:1], *sorted(rest[1:], key=lambda hit: not hit.standing)]


def _looks_back(topic: Topic) -> bool:
    return topic.about_past or bool(topic.spans) or topic.order is not None


def _leaders(
    history: History, facts: FactView, question: Question, topic: Topic, hits: list[Hit], allowed: Allowed
) -> list[int]:
    """The rows that answer better than the best match: what holds now, or what held before if that is asked."""
    said = plain(topic.text)
    attributes, asked = named_attributes(said), frozenset(terms(topic.text))
    matched = [
        statement
        for hit in hits[:_LEADING]
        if hit.relevance >= hits[0].relevance / 2
        for statement in facts.statements_from.get(history.turns[hit.row].number, ())
        if _is_asked_about(statement, asked, attributes)
    ]
    about_now = not _NOT_ABOUT_NOW.search(said)
    formerly = bool(_FORMERLY.search(said))
    speakers = {statement.meaning.about for statement in matched} or {""}
    if about_now or formerly:
        matched += [
            each for name in attributes for each in facts.ledger.about(name) if each.meaning.about in speakers
        ]
    found = [fact for statement in matched if (fact := facts.ledger.fact_of(statement, question.as_of))]
    replaced = [fact for fact in found if fact.until is not None]

    if formerly:
        replaced.sort(key=lambda fact: -(fact.until or 0))
        numbers = [fact.sources[0] for fact in replaced]
    elif about_now:
        numbers = [facts.ledger.latest(fact, question.as_of).sources[0] for fact in replaced]
    else:
        return []
    rows = {row: None for row in history.rows_of(numbers).tolist() if row >= 0 and allowed[row]}
    if formerly or not hits:
        return list(rows)[:3]
    later = [
        row
        for row in find_successors(history, facts, attributes, hits, allowed)
        if not facts.is_withdrawn(history.turns[row].number, question.as_of)
    ]
    return sorted({*rows, *later}, key=lambda row: (history.said_at[row], row), reverse=True)[:3]


def _is_asked_about(statement: Statement, asked: frozenset[str], attributes: list[str]) -> bool:
    meaning = statement.meaning
    return (
        any(name in meaning.values for name in attributes)
        or 2 * len(asked & meaning.words) > len(asked) - 1 >= 0
    )


def _aged(history: History, facts: FactView, question: Question, hit: Hit) -> Hit:
    number = history.turns[hit.row].number
    statements = facts.statements_from.get(number)
    if not statements:
        return hit
    past = facts.past_since(number, question.as_of) is not None
    held = [each for each in statements if each.withdrawn_at is None]
    durable = hit.durable or (not past and any(each.durable or each.pinned for each in held))
    banks = [facts.banks[each.bank] for each in held if each.bank in facts.banks]
    if past or question.decay or not banks:
        return replace(hit, past=past, durable=durable)
    slowest = max(banks, key=lambda bank: bank.half_life_days)
    return replace(hit, durable=durable, half_life=int(slowest.half_life_days * DAY), floor=slowest.floor)
