"""The turns worth a closer look: near in meaning, sharing words, or from the time that was named."""

from collections.abc import Callable, Sequence

import numpy as np

from harkback_server.history.arrays import Rows, best, distinct
from harkback_server.history.history import History
from harkback_server.language.embedder import Vectors
from harkback_server.recall.hits import Allowed, Topic
from harkback_server.recall.keywords import Keywords
from harkback_server.recall.probe import Probe

# Asks the vector store for the numbers of the turns nearest to a vector. None when it cannot say.
Nearest = Callable[[Vectors, int], Sequence[int] | None]

_SEEDS = 28  # of each kind, unless the question's limit is higher
_SHORT_HISTORY, _MOST_SEEDS = 5_000, 96  # a longer history has more near misses, and gets more seeds
_SCANNED = 5_000  # a filter that leaves fewer turns is served here, in about 3 ms, and not by the store
_DATED = 1_500  # the latest turns of a named time, which are compared besides
_MOST_FETCHED = 2_000


def find_seeds(history: History, probe: Probe, allowed: Allowed, nearest: Nearest, limit: int) -> Rows:
    count = max(_SEEDS, limit, min(int(_SEEDS * (history.size / _SHORT_HISTORY) ** (1 / 3)), _MOST_SEEDS))
    found = [
        _by_vector(history, probe.vector, allowed, nearest, count),
        _by_terms(probe.keywords, allowed, count),
    ]
    if probe.topic.spans or probe.topic.call_ids:
        then = _of_the_time(history, probe.topic) & allowed
        latest = np.flatnonzero(then)[-_DATED:]
        found += [
            _scan(history, probe.vector, latest, count // 2),
            _by_terms(probe.keywords, then, count // 2),
        ]
    seeds = distinct(np.concatenate(found))
    return seeds[history.passages.count.values[seeds] > 0]


def _by_vector(history: History, vector: Vectors, allowed: Allowed, nearest: Nearest, count: int) -> Rows:
    """The store filters only by user. What it cannot serve is compared here, however long that takes."""
    left = np.count_nonzero(allowed)
    if left > count and left >= min(_SCANNED, history.size / 2):
        # It counts passages, of which a turn may have several.
        numbers = nearest(vector, min(int(1.5 * count * history.size / left), _MOST_FETCHED))
        if numbers is not None:
            rows = history.rows_of(numbers)
            rows = rows[(rows >= 0) & allowed[rows]]
            if len(rows) > min(count, len(numbers)) // 4:
                return rows
    return _scan(history, vector, np.flatnonzero(allowed), count)


def _scan(history: History, vector: Vectors, rows: Rows, count: int) -> Rows:
    return rows[best(history.similarity(rows, vector), count)]


def _by_terms(keywords: Keywords, allowed: Allowed, count: int) -> Rows:
    """Of equals, the latest."""
    kept = allowed[keywords.rows]
    return keywords.rows[kept][best(keywords.scores[kept], count)]


def _of_the_time(history: History, topic: Topic) -> Allowed:
    """Told then or soon after, or telling of something that happened then."""
    then = np.zeros(len(history), np.bool_)
    tellers, events = history.events()
    for span in topic.spans:
        then |= (history.said_at >= span.start - span.slack // 2) & (history.said_at < span.end + span.slack)
        then[tellers[(events[:, 0] < span.end) & (events[:, 1] > span.start)]] = True
    for call_id in topic.call_ids:
        then[history.call_rows(call_id)] = True
    return then
