"""Which turns a question may be answered with."""

import numpy as np

from harkback_server.history.arrays import Rows
from harkback_server.history.history import History, labels
from harkback_server.recall.hits import Allowed
from harkback_server.recall.question import Filter, Question

_UNFILTERED = Filter()


def allowed_turns(history: History, question: Question) -> Allowed:
    """Not to be written to: without a filter it is the history's own column."""
    wanted = question.filter
    if wanted == _UNFILTERED and question.as_of is None and not question.exclude:
        return history.alive
    allowed = history.alive.copy()
    if wanted.since is not None:
        allowed &= history.said_at >= wanted.since
    if wanted.until is not None:
        allowed &= history.said_at < wanted.until
    if question.as_of is not None:
        allowed &= history.said_at <= question.as_of
    if wanted.roles:
        allowed &= np.isin(history.roles, list(wanted.roles))
    if wanted.call_ids:
        allowed = _among(allowed, np.concatenate([history.call_rows(call_id) for call_id in wanted.call_ids]))
    for label in labels(wanted.tags, wanted.metadata):
        allowed = _among(allowed, history.labelled(label))
    for call_id in {call_id for call_id, _ in question.exclude}:
        rows = history.call_rows(call_id).tolist()
        allowed[[row for row in rows if (call_id, history.turns[row].id) in question.exclude]] = False
    return allowed


def _among(allowed: Allowed, rows: Rows) -> Allowed:
    kept = np.zeros_like(allowed)
    kept[rows] = allowed[rows]
    return kept
