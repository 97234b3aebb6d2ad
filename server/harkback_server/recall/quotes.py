"""The lines that can stand for a turn, a fact or an episode, from the shortest useful one to the fullest."""

import re
from collections.abc import Callable

from harkback_server.dates import Span, describe
from harkback_server.history.history import History
from harkback_server.language.terms import terms
from harkback_server.recall.context import Line, make_line, short_date, speaker_label
from harkback_server.recall.excerpts import Range, characters_for, join_ranges, narrow, shorten
from harkback_server.recall.hits import Hit, Summary, Topic
from harkback_server.recall.picks import Pick
from harkback_server.recall.question import Question, Shape
from harkback_server.turns import DAY

PastSince = Callable[[int], int | None]  # from a turn's number: when what it says stopped being true

# In tokens.
CORE = 60
_NEIGHBOUR = 28
_REPEAT = 8

_MOST_PASSAGES = 3
_LONGEST_DATED = 300 * DAY  # "next year" needs no help
_DATED_HITS = 3  # of each topic, whose "yesterday" is spelt out
_RELATIVE_TIME = re.compile(r"(?<!to)(?<!birth)day\b|\b(?:last|next|ago|tomorrow|weekend)\b", re.IGNORECASE)


class Quotes:
    def __init__(self, history: History, question: Question, past_since: PastSince) -> None:
        self._history = history
        self._question = question
        self._past_since = past_since
        self._stems: dict[str, frozenset[str]] = {}

    def core(self, pick: Pick, tokens: int = CORE) -> Line:
        """The least that says what the hit says."""
        hit = pick.hit
        if hit.summary and hit.summary.shape is Shape.FACT:
            text = shorten(hit.summary.text, characters_for(hit.summary.text, tokens))
            return make_line(hit.row, "fact", text, self._past(hit.row, True) if hit.past else "")
        text = self._excerpt(hit, pick.topic, tokens)
        return self._line(hit.row, text, hit.past, pick.rank < _DATED_HITS and tokens == CORE)

    def title(self, episode: Summary) -> Line:
        return make_line(episode.rows[0], "episode", shorten(episode.text, 4 * _NEIGHBOUR), is_title=True)

    def repeat(self, pick: Pick, first: Line) -> Line:
        """Stands for words that an earlier line gives in full."""
        opening = shorten(first.text, characters_for(first.text, _REPEAT))
        line = self._line(pick.hit.row, opening, pick.hit.past, remark="said again")
        return line._replace(text=first.text) if line.tokens < first.tokens else self.core(pick)

    def full(self, pick: Pick) -> Line:
        """The whole turn if it takes a fair share of the budget, or else its best passages."""
        hit = pick.hit
        text = self._history.turns[hit.row].text
        length = characters_for(text, max(self._question.token_budget // 5, CORE))
        if len(text) > length:
            ranges: list[Range] = []
            for passage in hit.passages[:_MOST_PASSAGES] or ((0, len(text)),):
                if not ranges or length >= min(passage[1] - passage[0], characters_for(text, _NEIGHBOUR)):
                    ranges.append(narrow(text, passage, self._wanted(pick.topic), length))
                    length -= ranges[-1][1] - ranges[-1][0]
            text = join_ranges(text, ranges)
        return self._line(hit.row, text, hit.past, pick.rank < _DATED_HITS)

    def link(self, row: int, topic: Topic) -> Line:
        """A turn of a chain or an episode that is no hit itself."""
        return self._line(row, self._excerpt(Hit(row, 0), topic, CORE))

    def neighbour(self, row: int, is_before: bool) -> Line:
        """The side of a turn that touches the hit."""
        text = self._history.turns[row].text
        return self._line(row, shorten(text, characters_for(text, _NEIGHBOUR), is_before))

    def _excerpt(self, hit: Hit, topic: Topic, tokens: int) -> str:
        text = self._history.turns[hit.row].text
        length = characters_for(text, tokens)
        if len(text) <= length * 2 // 3:  # not worth trimming
            return text
        start, end = hit.passages[0] if hit.passages else (0, len(text))
        if end - start > length:
            start, end = narrow(text, (start, end), self._wanted(topic), length)
        return join_ranges(text, [(start, end)])

    def _wanted(self, topic: Topic) -> frozenset[str]:
        if topic.text not in self._stems:
            self._stems[topic.text] = frozenset(terms(topic.text)[:40])
        return self._stems[topic.text]

    def _line(self, row: int, text: str, past: bool = False, dated: bool = False, remark: str = "") -> Line:
        remarks = remark, self._past(row, past), self._dates(row, text) if dated else ""
        return make_line(row, speaker_label(self._history.turns[row]), text, "; ".join(filter(None, remarks)))

    def _past(self, row: int, is_past: bool) -> str:
        since = self._past_since(self._history.turns[row].number)
        if since is not None:
            return f"past, until {short_date(since, self._question.time_zone)[4:]}"
        return "past" if is_past else ""

    def _dates(self, row: int, text: str) -> str:
        """What "yesterday" was, since an LLM counts days badly."""
        turn, spans = self._history.turns[row], self._history.happened(row)
        others = [(start, end) for start, end in spans if end - start < _LONGEST_DATED]
        others = [(start, end) for start, end in others if not start <= turn.said_at < end]
        is_clear = len(spans) == 1 or (len(spans) == 2 and text == turn.text)
        if not (others and is_clear and _RELATIVE_TIME.search(text)):
            return ""
        zone = self._question.time_zone
        return "refers to " + " and ".join(describe(Span.between(*span, zone), zone) for span in others)
