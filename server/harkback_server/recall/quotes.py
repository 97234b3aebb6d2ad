"""The lines that can stand for a turn, a fact or an episode, from the shortest that is useful to the fullest."""

from collections.abc import Callable
from functools import lru_cache

from harkback_server.dates import describe, event_times
from harkback_server.history.history import History
from harkback_server.language.terms import terms
from harkback_server.recall.context import Line, make_line, short_date, speaker_label
from harkback_server.recall.excerpts import fits, join_ranges, narrow
from harkback_server.recall.hits import Hit, Topic
from harkback_server.recall.picks import Pick
from harkback_server.recall.question import Question, Shape

PastSince = Callable[[int], int | None]  # from a turn's number: when what it says stopped being true

# In tokens.
_SHORT_TURN = 32  # not worth trimming
_CORE = 60
_NEIGHBOUR = 28
_REPEAT = 8

_MOST_PASSAGES = 3
_DATED_HITS = 3  # of each topic, whose "yesterday" is spelt out


class Quotes:
    def __init__(self, history: History, question: Question, past_since: PastSince) -> None:
        self._history = history
        self._question = question
        self._past_since = past_since
        self._stems = lru_cache(None)(lambda text: frozenset(terms(text)))

    def core(self, pick: Pick, most: int = _CORE) -> Line:
        """The least that says what the hit says."""
        hit = pick.hit
        if hit.summary:
            text = hit.summary.text
            text = join_ranges(text, [narrow(text, (0, len(text)), frozenset(), most)])
            is_title = hit.summary.shape is Shape.EPISODE
            return make_line(hit.row, hit.summary.shape.value, text, self._past(hit.row, hit.past), is_title)
        text = self._excerpt(hit, pick.topic, most)
        return self._line(hit.row, text, hit.past, pick.rank < _DATED_HITS)

    def repeat(self, pick: Pick, first: Line) -> Line:
        """Stands for words that an earlier line gives in full."""
        opening = join_ranges(first.text, [narrow(first.text, (0, len(first.text)), frozenset(), _REPEAT)])
        line = self._line(pick.hit.row, opening, pick.hit.past, remark="said again")
        return (
            Line(line.row, first.text, line.shown, line.tokens)
            if line.tokens < first.tokens
            else self.core(pick)
        )

    def full(self, pick: Pick) -> Line:
        """The whole turn if it takes a fair share of the budget, or else its best passages."""
        hit = pick.hit
        text = self._history.turns[hit.row].text
        share = self._question.token_budget // 5
        if not fits(text, share):
            wanted = self._stems(pick.topic.text)
            passages = hit.passages[:_MOST_PASSAGES] or ((0, len(text)),)
            most = max(_CORE, share // len(passages))
            text = join_ranges(text, [narrow(text, passage, wanted, most) for passage in passages])
        return self._line(hit.row, text, hit.past, pick.rank < _DATED_HITS)

    def link(self, row: int, topic: Topic) -> Line:
        """A turn of a chain or an episode that is no hit itself."""
        return self._line(row, self._excerpt(Hit(row, 0), topic, _CORE))

    def neighbour(self, row: int, is_before: bool) -> Line:
        """The side of a turn that touches the hit."""
        text = self._history.turns[row].text
        return self._line(
            row, join_ranges(text, [narrow(text, (0, len(text)), frozenset(), _NEIGHBOUR, is_before)])
        )

    def _excerpt(self, hit: Hit, topic: Topic, most: int) -> str:
        text = self._history.turns[hit.row].text
        if fits(text, min(most, _SHORT_TURN)):
            return text
        passage = hit.passages[0] if hit.passages else (0, len(text))
        if not fits(text[slice(*passage)], most):
            passage = narrow(text, passage, self._stems(topic.text), most)
        return join_ranges(text, [passage])

    def _line(self, row: int, text: str, past: bool = False, dated: bool = False, remark: str = "") -> Line:
        remarks = [remark, self._past(row, past), *(self._dates(row, text) if dated else ())]
        return make_line(row, speaker_label(self._history.turns[row]), text, "; ".join(filter(None, remarks)))

    def _past(self, row: int, is_past: bool) -> str:
        since = self._past_since(self._history.turns[row].number)
        if since is not None:
            return f"past, until {short_date(since, self._question.time_zone)[4:]}"
        return "past" if is_past else ""

    def _dates(self, row: int, text: str) -> list[str]:
        said_at, zone = self._history.turns[row].said_at, self._question.time_zone
        if all(start <= said_at < end for start, end in self._history.happened(row)):
            return []
        return [
            f"{text[phrase.start : phrase.end]} = {describe(phrase.span, zone)}"
            for phrase in event_times(text, said_at, zone)
            if phrase.relative and not phrase.span.start <= said_at < phrase.span.end
        ][:2]
