"""Lets facts bear on the ranked turns: their ageing, what has replaced them, and what stands."""

from dataclasses import replace

import numpy as np

from harkback_server.facts.attributes import named_attributes
from harkback_server.facts.cues import CHANGE, FOR_GOOD
from harkback_server.facts.statement import Statement
from harkback_server.facts.view import FactView
from harkback_server.facts.vocabulary import plain
from harkback_server.history.history import History
from harkback_server.language.embedder import Embedder
from harkback_server.language.terms import terms
from harkback_server.recall.hits import Allowed, Hit
from harkback_server.recall.probe import Probe
from harkback_server.recall.question import Question, Shape
from harkback_server.recall.standing import find_standing
from harkback_server.turns import DAY

_LEADING = 12  # hits that are near enough to the top to be the answer
_PAST = 0.6  # factor on a superseded turn, and its inverse when the past is asked about
_CHANGE_NEEDS = 0.15  # of the best hit's relevance
_HINTED = 0.5


def narrow_to_banks(history: History, facts: FactView, question: Question, allowed: Allowed) -> Allowed:
    """When only facts are wanted, only the turns that they were drawn from are searched."""
    if not question.banks and question.shapes != {Shape.FACT}:
        return allowed
    rows = history.rows_of(facts.turns_in(question.banks))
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
    """Runs before decay."""
    topic, vector = probe.topic, probe.vector
    by_row = {hit.row: hit for hit in hits}
    best = max((hit.relevance for hit in hits), default=0.5)

    def offer(number: int, relevance: float) -> None:
        row = history.row_of(number)
        if row is not None and allowed[row]:
            hit = by_row.get(row) or Hit(row, 0.0)
            by_row[row] = replace(hit, relevance=max(hit.relevance, relevance))

    attributes = named_attributes(plain(topic.text))
    if not topic.spans:
        for attribute in attributes:
            stated = sorted(facts.ledger.about(attribute), key=lambda each: each.true_at)
            for statement in stated[-3:]:
                offer(statement.sources[0], _HINTED * best)
            changes = [n for n in facts.latest_with(attribute, 32) if CHANGE in facts.cues[n]]
            for number in changes[:2]:
                offer(number, _CHANGE_NEEDS * best)

    asked = frozenset(terms(topic.text))
    for hit in hits[:_LEADING]:
        for statement in facts.statements_from.get(history.turns[hit.row].number, ()):
            fact = facts.ledger.fact_of(statement, question.as_of)
            if fact and fact.until is not None and _is_asked_about(statement, asked, attributes):
                offer(facts.ledger.latest(fact, question.as_of).sources[0], hit.relevance * 0.9)

    if not topic.spans:
        for row, _ in find_standing(history, facts, question.query, vector, allowed, embedder):
            number = history.turns[row].number
            if not facts.is_withdrawn(number, question.as_of):
                by_row[row] = replace(by_row.get(row) or Hit(row, 0.0), standing=True)
    return [_aged(history, facts, question, hit) for hit in by_row.values()]


def _aged(history: History, facts: FactView, question: Question, hit: Hit) -> Hit:
    number = history.turns[hit.row].number
    statements = facts.statements_from.get(number)
    if not statements:
        return replace(hit, durable=True) if FOR_GOOD in facts.cues.get(number, ()) else hit
    past = facts.past_since(number, question.as_of) is not None
    durable = not past and any(each.durable or each.pinned for each in statements)
    banks = [facts.banks[each.bank] for each in statements if each.bank in facts.banks]
    if past or question.decay or not banks:
        return replace(hit, past=past, durable=durable)
    slowest = max(banks, key=lambda bank: bank.half_life_days)
    return replace(hit, durable=durable, half_life=int(slowest.half_life_days * DAY), floor=slowest.floor)


def _is_asked_about(statement: Statement, asked: frozenset[str], attributes: list[str]) -> bool:
    return not asked.isdisjoint(statement.meaning.words) or any(name in statement.meaning.values for name in attributes)


def current_first(history: History, facts: FactView, question: Question, probe: Probe, hits: list[Hit]) -> list[Hit]:
    """Runs after decay."""
    return hits
