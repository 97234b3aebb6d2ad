"""Gives each hit its shape, a turn, an episode or a fact, so that nothing is said twice."""

from collections.abc import Iterator

from msgspec.structs import replace

from harkback_server.facts.cues import READ_BACK
from harkback_server.facts.fact import Fact
from harkback_server.facts.statement import Statement
from harkback_server.facts.view import FactView
from harkback_server.history.history import History
from harkback_server.language.terms import terms
from harkback_server.recall.hits import Allowed, Hit, Ranking, Summary, Topic
from harkback_server.recall.question import Question, Shape

_SOURCES_SHOWN = 3
_MOST_OTHER_WORDS = 3  # that a turn may have and still be said by its fact


def give_shapes(
    history: History, facts: FactView, question: Question, ranking: Ranking, allowed: Allowed
) -> Ranking:
    hits = _shaped(history, facts, question, ranking.topic, ranking.hits, allowed)
    return Ranking(ranking.topic, hits, ranking.confidence)


def _shaped(
    history: History, facts: FactView, question: Question, topic: Topic, hits: list[Hit], allowed: Allowed
) -> list[Hit]:
    shapes = question.shapes or frozenset([Shape.FACT] if question.banks else Shape)
    asked = frozenset(terms(topic.text))
    if shapes == {Shape.TURN}:
        return hits
    if Shape.TURN in shapes:
        return (
            hits
            if Shape.FACT not in shapes or topic.only_time
            else _mixed(history, facts, question, asked, hits, allowed)
        )
    shaped: dict[tuple[Shape, str], Hit] = {}
    for hit in hits:
        number = history.turns[hit.row].number
        found = (
            [fact for _, fact in _facts_of(facts, question, number, asked)] if Shape.FACT in shapes else []
        )
        for fact in found:
            if fact.id not in question.known_fact_ids:
                shaped.setdefault((Shape.FACT, fact.id), _as_fact(history, hit, fact, allowed))
        episode = facts.episode_of.get(number)
        if (
            Shape.EPISODE in shapes
            and episode
            and not found
            and (Shape.EPISODE, str(episode.id)) not in shaped
        ):
            rows = tuple(row for row in history.rows_of(episode.turns).tolist() if row >= 0 and allowed[row])
            summary = Summary(Shape.EPISODE, str(episode.id), episode.title, rows)
            shaped[Shape.EPISODE, summary.id] = replace(hit, summary=summary, past=False)
    return list(shaped.values())


def _mixed(
    history: History,
    facts: FactView,
    question: Question,
    asked: frozenset[str],
    hits: list[Hit],
    allowed: Allowed,
) -> list[Hit]:
    """A turn says more than its fact, so the fact takes its place only where it stands for several turns."""
    reach = 2 * question.limit
    statements = [
        each for hit in hits for each in facts.statements_from.get(history.turns[hit.row].number, ())
    ]
    shown = set(question.known_fact_ids)
    mixed: list[Hit] = []
    for place, hit in enumerate(hits):
        if len(mixed) == reach:
            return mixed + hits[place:]
        turn = history.turns[hit.row]
        if READ_BACK in facts.cues.get(turn.number, ()) and _is_echo(history, hit, statements):
            continue
        statement, fact = next(_facts_of(facts, question, turn.number, asked), (None, None))
        if statement and fact and (len(fact.sources) > 1 or fact.written or fact.id in shown):
            others = set(terms(turn.text)) - set(terms(statement.text))
            if len(others) <= _MOST_OTHER_WORDS or (
                fact.id in shown
                and asked.isdisjoint(others)
                and not asked.isdisjoint(statement.meaning.words)
            ):
                if fact.id not in shown:
                    mixed.append(_as_fact(history, hit, fact, allowed))
                shown.add(fact.id)
                continue
        mixed.append(hit)
    return mixed


def _facts_of(
    facts: FactView, question: Question, number: int, asked: frozenset[str]
) -> Iterator[tuple[Statement, Fact]]:
    """Those of one turn, the nearest to the question first."""
    statements = facts.statements_from.get(number, ())
    for statement in sorted(statements, key=lambda each: -len(asked & each.meaning.words)):
        fact = facts.ledger.fact_of(statement, question.as_of)
        if fact and (not question.banks or fact.bank in question.banks):
            yield statement, fact


def _as_fact(history: History, hit: Hit, fact: Fact, allowed: Allowed) -> Hit:
    rows = [row for row in history.rows_of(fact.sources[:64]).tolist() if row >= 0 and allowed[row]]
    sources = tuple(dict.fromkeys([hit.row, *rows]))
    summary = Summary(Shape.FACT, fact.id, fact.text, sources, fact.bank)
    return replace(hit, summary=summary, past=fact.until is not None)


def _is_echo(history: History, hit: Hit, statements: list[Statement]) -> bool:
    """Whether the agent only reads back what the caller said in an earlier call."""
    turn = history.turns[hit.row]
    said = set(terms(turn.text))
    for statement in statements:
        core = statement.meaning.gist - {"allergy"}
        if (
            core
            and core <= said
            and len(said - statement.meaning.words) <= 2 * _MOST_OTHER_WORDS
            and statement.said_at < turn.said_at
        ):
            row = history.row_of(statement.sources[0])
            if row is not None and history.call[row] != history.call[hit.row]:
                return True
    return False
