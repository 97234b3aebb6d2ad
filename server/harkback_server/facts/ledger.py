"""Works out facts from a user's statements. The result depends on the set alone, not on its order."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, cast

from harkback_server.facts.fact import Fact
from harkback_server.facts.meaning import replaces
from harkback_server.facts.needs import need_for
from harkback_server.facts.statement import Meaning, Statement
from harkback_server.turns import DAY

T = TypeVar("T")

# Each list is in order of time.
_Index = defaultdict[str, list[Statement]]

_WORDINGS_COMPARED = 8  # of one fact
_RIVALS_COMPARED = 1000  # of those that share one word with it
_LONGEST_SUCCESSION = 16
_NEWS_LASTS = 90 * DAY


class Ledger:
    """A fact is worked out when it is first asked for, so cost follows the questions."""

    def __init__(self) -> None:
        self.statements: dict[str, Statement] = {}
        self._by_key: _Index = defaultdict(list)
        self._withdrawn: _Index = defaultdict(list)
        self._by_word: _Index = defaultdict(list)
        self._by_ending: _Index = defaultdict(list)
        self._by_need: _Index = defaultdict(list)
        self._by_attribute: _Index = defaultdict(list)
        self._facts: dict[str, dict[str, Fact]] = {}
        self._dated: tuple[int | None, dict[str, dict[str, Fact]]] = (None, {})  # for the last `as_of` asked
        self._remembered: dict[str, Any] = {}

    def add(self, statement: Statement) -> None:
        self.statements[statement.id] = statement
        for index, names in self._indexes(statement):
            for name in names:
                listed = index[name]
                if listed and _order(statement) < _order(listed[-1]):
                    insort(listed, statement, key=_order)
                else:
                    listed.append(statement)
        self._changed()

    def remove(self, statement: Statement) -> None:
        self.statements.pop(statement.id, None)
        for index, names in self._indexes(statement):
            for name in names:
                del index[name][bisect_left(index[name], _order(statement), key=_order)]
                if not index[name]:
                    del index[name]
        self._changed()

    def fact_of(self, statement: Statement, as_of: int | None = None) -> Fact | None:
        """None if it was withdrawn, or had not been said by `as_of`."""
        return self._wordings(statement.key, as_of).get(statement.id)

    def find(self, id: str) -> Fact | None:
        """By the id of any of its statements."""
        return self.fact_of(self.statements[id]) if id in self.statements else None

    def facts(self, as_of: int | None = None, after: tuple[int, str] | None = None) -> Iterator[Fact]:
        """By `since` and id, from a place in that order."""
        places = self.remembered(
            "order", lambda: sorted((each.true_at, each.id) for each in self.statements.values())
        )
        for place in range(bisect_right(places, after) if after else 0, len(places)):
            id = places[place][1]
            if (fact := self.fact_of(self.statements[id], as_of)) and fact.id == id:
                yield fact

    def latest(self, fact: Fact, as_of: int | None) -> Fact | None:
        """What holds in its place. None if that is too many changes away."""
        for _ in range(_LONGEST_SUCCESSION):
            successor = self.fact_of(self.statements[fact.replaced_by], as_of) if fact.replaced_by else None
            if successor is None:
                return fact
            fact = successor
        return None

    def statements_of(self, fact: Fact) -> list[Statement]:
        key = self.statements[fact.id].key
        return [self.statements[id] for id, each in self._wordings(key, None).items() if each.id == fact.id]

    def about(self, attribute: str, as_of: int | None, count: int) -> list[Statement]:
        """The latest statements that give it a value."""
        listed = self._by_attribute.get(attribute, [])
        end = len(listed) if as_of is None else bisect_right(listed, as_of, key=lambda each: each.true_at)
        return listed[max(end - count, 0) : end]

    def needed(self, need: str, count: int) -> list[Statement]:
        """The latest first."""
        return self._by_need.get(need, [])[-count:][::-1]

    def corrected_at(self, statement: Statement) -> int | None:
        """For a statement without a fact: when a correction took its place."""
        repeats = self._withdrawn.get(statement.key, ())
        return max((each.withdrawn_at or 0 for each in repeats if each.corrected), default=None)

    def remembered(self, name: str, work_out: Callable[[], T]) -> T:
        """Keeps a result until the statements change."""
        if name not in self._remembered:
            self._remembered[name] = work_out()
        return cast(T, self._remembered[name])

    def _indexes(self, statement: Statement) -> tuple[tuple[_Index, Iterable[str]], ...]:
        meaning = statement.meaning
        return (
            (self._by_key, (statement.key,)),
            (self._withdrawn, () if statement.withdrawn_at is None else (statement.key,)),
            (self._by_word, meaning.words),
            (self._by_ending, meaning.ends),
            (self._by_need, need_for(statement)),
            (self._by_attribute, meaning.values),
        )

    def _changed(self) -> None:
        self._remembered.clear()
        self._facts.clear()
        self._dated[1].clear()

    def _wordings(self, key: str, as_of: int | None) -> dict[str, Fact]:
        """One fact for each time that the thing was true: Leeds, Cork and Leeds again are three."""
        if as_of != self._dated[0] and as_of is not None:
            self._dated = (as_of, {})
        known = self._facts if as_of is None else self._dated[1]
        if (found := known.get(key)) is not None:
            return found
        said = [each for each in self._by_key.get(key, ()) if self._counts(each, as_of)]
        meanings = list({each.meaning.words: each.meaning for each in said}.values())[-_WORDINGS_COMPARED:]
        found, start = {}, 0
        while start < len(said):
            successor = min(self._successors(said[start], meanings, as_of), key=_order, default=None)
            end = bisect_left(said, _moment(successor), start, key=_moment) if successor else len(said)
            found |= dict.fromkeys((each.id for each in said[start:end]), _fact(said[start:end], successor))
            start = end
        known[key] = found
        return found

    def _counts(self, statement: Statement, as_of: int | None) -> bool:
        if statement.withdrawn_at is not None or (as_of is not None and statement.said_at > as_of):
            return False
        return not any(_hides(edit, statement) for edit in self._withdrawn.get(statement.key, ()))

    def _successors(self, old: Statement, meanings: list[Meaning], as_of: int | None) -> Iterator[Statement]:
        """From each list of its rivals, the first later statement that replaces it."""
        for meaning in meanings:
            for rivals in self._rivals(meaning):
                start = bisect_right(rivals, _moment(old), key=_moment)
                for place in range(start, min(start + _RIVALS_COMPARED, len(rivals))):
                    new = rivals[place]
                    if replaces(new.meaning, meaning) and not _retells(new, old) and self._counts(new, as_of):
                        yield new
                        break

    def _rivals(self, meaning: Meaning) -> Iterator[Sequence[Statement]]:
        if not meaning.passing or meaning.ends:
            yield min(
                (self._by_word.get(word, []) for word in meaning.ends or meaning.words), key=len, default=[]
            )
            yield from (self._by_ending[word] for word in meaning.words if word in self._by_ending)
        yield from (self._by_word[word] for word in meaning.measured if word in self._by_word)
        yield from (self._by_attribute[attribute] for attribute in meaning.values)


def _moment(statement: Statement) -> tuple[int, int]:
    """Turn numbers only order the turns of one call that share a time."""
    return statement.true_at, statement.sources[0]


def _order(statement: Statement) -> tuple[int, int, str]:
    return statement.true_at, statement.sources[0], statement.id


def _retells(new: Statement, old: Statement) -> bool:
    """A bare "we've moved", soon after the new address, is the same news and not another move."""
    says_no_more = new.meaning.values and not any(new.meaning.values.values())
    return new.key == old.key or bool(
        says_no_more and old.meaning.changed and new.said_at - old.said_at < _NEWS_LASTS
    )


def _hides(edit: Statement, repeat: Statement) -> bool:
    """A deleted fact returns if it is said again. A corrected one returns only as a change."""
    if repeat.written:
        return False
    return repeat.said_at <= (edit.withdrawn_at or 0) or (edit.corrected and not repeat.meaning.changed)


def _fact(statements: list[Statement], successor: Statement | None) -> Fact:
    # Of equals the first wording stays, so that a repeat does not change a cached prompt.
    fullest = max(
        statements,
        key=lambda each: (
            each.written,
            each.relabelled,
            not each.rewords,
            each.durable,
            -each.said_at,
            each.id,
        ),
    )
    labelled = [fullest] if fullest.written or fullest.relabelled else [fullest, *statements]
    sources = (number for each in (fullest, *reversed(statements)) for number in each.sources)
    return Fact(
        id=statements[0].id,
        text=fullest.text,
        bank=fullest.bank,
        tags=tuple(dict.fromkeys(tag for each in labelled for tag in each.tags)),
        durable=any(each.durable for each in labelled),
        pinned=any(each.pinned for each in statements),
        written=fullest.written,
        sources=tuple(dict.fromkeys(sources)),
        since=statements[0].true_at,
        last_said_at=max(each.said_at for each in statements),
        until=successor.true_at if successor else None,
        replaced_by=successor.id if successor else "",
    )
