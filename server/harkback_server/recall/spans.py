"""Answers a question that is only about time with the turns of that time, spread over its calls."""

import re

import numpy as np

from harkback_server.dates import Grain, Span, closeness
from harkback_server.history.arrays import Rows, Scores
from harkback_server.history.history import History
from harkback_server.language.terms import term_id, terms
from harkback_server.recall.hits import Allowed, Hit, Topic
from harkback_server.recall.question import Question
from harkback_server.turns import Role

_ASKS_WHAT_AGENT_SAID = re.compile(r"\b(?:did|were|have) you (?!and\b)|\bwhat you\b", re.IGNORECASE)
_MOST_WEIGHED = 20_000  # turns; a longer span is thinned evenly first
_SPARE = 20  # hits beyond the limit, for those that turn out to be repeats or too long


def find_span(history: History, question: Question, topic: Topic, allowed: Allowed) -> list[Hit]:
    """Every turn of the span, in an order of which any beginning is a fair summary of it."""
    rows, nearness = _find_rows(history, topic, allowed)
    if not len(rows):
        return []
    step = -(-len(rows) // _MOST_WEIGHED)
    rows, nearness = rows[::step], nearness[::step]
    worth = _informativeness(history, topic, rows) * nearness
    spread = worth / (1 + _rank_in_stretch(history, rows, worth, question.limit))
    order = np.argsort(-spread, kind="stable")[: 3 * question.limit + _SPARE]
    scores = 0.5 + 0.5 * spread[order] / spread.max()
    return [
        Hit(row, score, score=score, signals={"date": 1.0} if question.explain else {})
        for row, score in zip(rows[order].tolist(), scores.tolist(), strict=True)
    ]


def _find_rows(history: History, topic: Topic, allowed: Allowed) -> tuple[Rows, Scores]:
    """The rows in the order said, and for each how surely it belongs to the time."""
    nearness = np.zeros(len(history), np.float32)
    for call_id in topic.call_ids:
        nearness[history.call_rows(call_id)] = 1
    for span in () if topic.call_ids else topic.spans:
        nearness[(history.said_at >= span.start) & (history.said_at < span.end)] = 1
    if not topic.told:
        _add_later_tellings(history, topic, allowed, nearness)
    rows = np.flatnonzero((nearness > 0) & allowed)
    rows = rows[np.argsort(history.said_at[rows], kind="stable")]
    return rows, nearness[rows]


def _add_later_tellings(history: History, topic: Topic, allowed: Allowed, nearness: Scores) -> None:
    """What happened at a time may have been told at another: "I fell yesterday", "Christmas was quiet"."""
    is_silent = not nearness[allowed].any()
    subject = np.array([term_id(term) for term in terms(topic.holiday)], np.uint32)
    event_rows, events = history.events()
    for span in topic.spans:
        if is_silent or len(subject):
            after = np.flatnonzero(
                (history.said_at >= span.end) & (history.said_at < span.end + _patience(span))
            )
            nearness[after] = np.maximum(nearness[after], closeness([span], history.said_at[after]))
        overlaps = (events[:, 0] < span.end) & (events[:, 1] > span.start)
        is_as_exact = events[:, 1] - events[:, 0] <= 2 * (span.end - span.start) + span.slack
        nearness[event_rows[overlaps & is_as_exact]] = 2
    if len(subject):
        _, naming = history.passages.postings.find(subject, np.full(len(subject), _MOST_WEIGHED))
        nearness[naming] *= 3


def _patience(span: Span) -> int:
    """How long after a time people still talk of it."""
    return span.slack * (7 if span.grain is Grain.DAY else 1)


def _informativeness(history: History, topic: Topic, rows: Rows) -> Scores:
    """Above 0. It favours long turns, words new to the history, and the side that is asked about."""
    passages = history.passages
    first, count = passages.first.values[rows], passages.count.values[rows]
    words = np.zeros(len(rows))
    read = count > 0
    last = first[read] + count[read] - 1
    words[read] = (
        passages.first_term.values[last]
        + passages.term_count.values[last]
        - passages.first_term.values[first[read]]
    )
    is_agent = history.roles[rows] == Role.AGENT
    is_wanted = is_agent if _ASKS_WHAT_AGENT_SAID.search(topic.text) else ~is_agent
    side = np.where(is_wanted & (history.roles[rows] != Role.TOOL), 1, 0.4)
    content = 0.1 + np.minimum(words, 15) + np.minimum(passages.new_terms.values[rows], 5)
    return np.asarray(side * content, np.float32)


def _rank_in_stretch(history: History, rows: Rows, worth: Scores, stretches: int) -> Rows:
    """Each turn's rank within its call, or within a run of calls when there are more calls than places."""
    _, firsts, call = np.unique(history.call[rows], return_index=True, return_inverse=True)
    stretch = firsts.argsort().argsort()[call] * min(stretches, len(firsts)) // len(firsts)
    order = np.lexsort((-worth, stretch))
    ranks = np.empty(len(rows), np.int64)
    ranks[order] = np.arange(len(rows)) - stretch[order].searchsorted(stretch[order])
    return ranks
