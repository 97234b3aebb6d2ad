"""The last stage of Recall: spends the token budget where it is worth most."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from operator import itemgetter

from harkback_server.history.history import History
from harkback_server.language.noise import is_noise
from harkback_server.language.traits import asks
from harkback_server.recall.context import Context, Line
from harkback_server.recall.hits import Allowed, Ranking, Topic
from harkback_server.recall.memory import Recollection
from harkback_server.recall.picks import Pick, pick_hits
from harkback_server.recall.question import Question, Shape
from harkback_server.recall.quotes import CORE, PastSince, Quotes
from harkback_server.recall.recollect import Placed, recollect

# What each addition is worth, as a share of the hit that it belongs to.
_REST_OF_TURN = 0.2
_OTHER_HALF = 0.3  # the question that a short turn answers, or the answer to a turn that asks
_NEIGHBOUR = 0.06
_EPISODE_TURN = 0.5
_LEADING = 2  # the best hit of each topic goes in before anything else

# Unless the best matches are asked for however weak, these are not worth their tokens even if there is room.
_LEAST_HIT = 0.03
_LEAST_ADDITION = 0.01

_SHORT_REPLY = 60  # characters
_SHORTEST_LINE = 12  # tokens; with less room than this, packing stops
_HEADING = 14  # tokens that a line may need for its date
_FEWEST_WORDS = 4  # in tokens; a shorter excerpt says nothing


class _Kind(IntEnum):
    HIT = 0
    REST = 1
    EPISODE_TURN = 2
    BEFORE = 3
    AFTER = 4


_Offer = tuple[float, _Kind, int, int]  # its worth, its kind, its pick's place among the picks, its row


def pack(
    history: History,
    question: Question,
    rankings: Sequence[Ranking],
    allowed: Allowed,
    past_since: PastSince = lambda number: None,
    footer: str = "",
) -> Recollection:
    """`footer` is a last line for the context, already safe, which is counted in the budget."""
    confidence = max((ranking.confidence for ranking in rankings), default=0.0)
    context = Context(history, question, footer)
    packer = _Packer(history, question, rankings, allowed, Quotes(history, question, past_since), context)
    packer.fill()
    if not context.lines and (not footer or context.room < 0):
        return Recollection(confidence=confidence)
    memories, text = recollect(history, context, packer.placed(), question.explain)
    return Recollection(memories, text, confidence, context.spent)


class _Packer:
    """Takes offers, the most valuable first, and passes over those that no longer fit."""

    def __init__(
        self,
        history: History,
        question: Question,
        rankings: Sequence[Ranking],
        allowed: Allowed,
        quotes: Quotes,
        context: Context,
    ) -> None:
        self._history = history
        self._allowed = allowed
        self._is_thrifty = question.min_confidence != 0
        self._picks = pick_hits(history, rankings, question.limit, _LEAST_HIT if self._is_thrifty else 0)
        self._pick_of = {pick.hit.row: place for place, pick in reversed(list(enumerate(self._picks)))}
        self._quotes = quotes
        self._context = context
        self._topics_left = sum(pick.rank == 0 for pick in self._picks)
        facts = (pick.hit.summary for pick in self._picks if pick.hit.summary)
        self._told_by_facts = {row for fact in facts if fact.shape is Shape.FACT for row in fact.rows}
        self._chains: dict[int, list[int]] = {}  # for each pick that is shown, the rows that lead to it
        self._extras: dict[int, int] = {}  # for each row that is shown but is no pick, its pick

    def fill(self) -> None:
        offers = [offer for place in range(len(self._picks)) for offer in self._offers(place)]
        least = _LEAST_ADDITION if self._is_thrifty else 0
        for worth, kind, place, row in sorted(offers, key=itemgetter(0), reverse=True):
            if worth < least or (self._context.room < _SHORTEST_LINE and worth < _LEADING):
                break
            if kind is _Kind.HIT:
                self._add_hit(place)
            elif place not in self._chains:
                continue
            elif kind is _Kind.REST:
                self._add_rest(place)
            elif row not in self._context.lines:
                self._add_beside(place, row, kind)

    def _offers(self, place: int) -> Iterator[_Offer]:
        pick, history = self._picks[place], self._history
        row, summary = pick.hit.row, pick.hit.summary
        yield _LEADING if pick.rank == 0 else pick.worth, _Kind.HIT, place, row
        if summary and summary.shape is Shape.FACT:
            return
        yield pick.worth * _REST_OF_TURN, _Kind.REST, place, row
        if summary:
            for nth, member in enumerate(summary.rows):
                yield pick.worth * _EPISODE_TURN / (1 + nth / 4), _Kind.EPISODE_TURN, place, member
            return
        text = history.turns[row].text
        if (before := history.before.item(row)) >= 0:
            is_reply = len(text) < _SHORT_REPLY and _asks(history.turns[before].text)
            yield pick.worth * (_OTHER_HALF if is_reply else _NEIGHBOUR), _Kind.BEFORE, place, before
        if (after := history.after.item(row)) >= 0:
            is_question = _asks(text)
            yield pick.worth * (_OTHER_HALF if is_question else _NEIGHBOUR), _Kind.AFTER, place, after

    def _add_hit(self, place: int) -> None:
        """A hit that was reached through other turns comes with all of them, or not at all."""
        if place in self._chains:
            return
        pick, context = self._picks[place], self._context
        first = context.lines.get(pick.repeats) if pick.repeats is not None else None
        line = self._quotes.repeat(pick, first) if first else self._quotes.core(pick)
        own = [self._within_share(pick, line) if pick.rank == 0 else line]
        if (summary := pick.hit.summary) and summary.shape is Shape.EPISODE and summary.text:
            own.append(self._quotes.title(summary))
        elif summary and line.row not in self._extras and (other := context.lines.get(line.row)):
            own = [other.followed_by(own[0])]  # a second fact from one turn
        chain = self._chain(pick) if not summary else []
        missing = [row for row in chain if row not in context.lines]
        links = [
            self._quotes.core(self._picks[self._pick_of[row]])
            if row in self._pick_of
            else self._quotes.link(row, pick.topic)
            for row in missing
        ]
        if not context.put([*links, *own]):
            if pick.rank or not context.put(own):
                return
            chain = missing = []
        self._chains[place] = chain
        self._extras.pop(line.row, None)
        for row in missing:
            self._claim(row, place)

    def _within_share(self, pick: Pick, line: Line) -> Line:
        """A topic's best hit is cut until it leaves as much room for each topic that is still to come."""
        share = self._context.room // max(self._topics_left, 1) - _HEADING
        self._topics_left -= 1
        tokens = CORE
        while line.tokens > share and tokens > _FEWEST_WORDS:
            tokens = max(min(tokens - 2, tokens * share // line.tokens), _FEWEST_WORDS)
            line = self._quotes.core(pick, tokens)
        return line

    def _claim(self, row: int, place: int) -> None:
        if row in self._pick_of and self._pick_of[row] != place:
            self._chains.setdefault(self._pick_of[row], [])
        else:
            self._extras[row] = place

    def _chain(self, pick: Pick) -> list[int]:
        history = self._history
        rows = (
            row
            for step in pick.hit.path
            for row in history.call_rows(step.from_call_id).tolist()
            if history.turns[row].id == step.from_turn_id
        )
        return [row for row in dict.fromkeys(rows) if self._allowed[row] and row != pick.hit.row]

    def _add_rest(self, place: int) -> None:
        pick = self._picks[place]
        shown = self._context.lines[pick.hit.row]
        is_trimmed = shown.text != self._history.turns[shown.row].text
        if is_trimmed and pick.repeats is None and shown.row not in self._told_by_facts:
            line = self._quotes.full(pick)
            if line.tokens > shown.tokens:
                self._context.put([line])

    def _add_beside(self, place: int, row: int, kind: _Kind) -> None:
        pick, history = self._picks[place], self._history
        if not self._allowed[row] or row in self._told_by_facts or not _is_within(history, pick.topic, row):
            return
        if kind is not _Kind.EPISODE_TURN and row in self._pick_of:
            self._add_hit(self._pick_of[row])
            return
        before = history.before[row]
        if pick.rank > 1 and is_noise(history.turns[row], history.turns[before] if before >= 0 else None):
            return
        if kind is _Kind.EPISODE_TURN:
            line = self._quotes.link(row, pick.topic)
        else:
            line = self._quotes.neighbour(row, kind is _Kind.BEFORE)
        if self._context.put([line]):
            self._extras[row] = place

    def placed(self) -> list[Placed]:
        extras: defaultdict[int, list[int]] = defaultdict(list)
        for row, place in self._extras.items():
            extras[place].append(row)
        return [
            Placed(self._picks[place], chain, extras[place]) for place, chain in sorted(self._chains.items())
        ]


def _asks(text: str) -> bool:
    """Whether a turn ends by asking."""
    return "?" in text[-3:] if text[-1:] in ".!?" else asks(text[-200:])


def _is_within(history: History, topic: Topic, row: int) -> bool:
    """A question that is only about what was said at a time gets nothing from outside it."""
    said_at = history.turns[row].said_at
    return not (topic.only_time and topic.told) or any(
        span.start <= said_at < span.end for span in topic.spans
    )
