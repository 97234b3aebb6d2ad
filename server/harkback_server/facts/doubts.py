"""Notices that a fact may be out of date, when a later turn hints at a change that no rule could read."""

import numpy as np

from harkback_server.facts.cues import CHANGE
from harkback_server.facts.fact import Fact
from harkback_server.facts.meaning import A_DOSE
from harkback_server.facts.view import FactView
from harkback_server.history.history import History
from harkback_server.language.terms import term_ids
from harkback_server.turns import DAY

_TURNS_READ = 16  # the latest, for each word and each attribute


def may_have_changed(history: History, facts: FactView, fact: Fact) -> bool:
    """For a dose, any later word from the caller about the medicine is enough."""
    meaning = facts.ledger.statements[fact.id].meaning
    if fact.pinned or not (meaning.values or meaning.measured):
        return False
    words = term_ids(meaning.measured.union(*meaning.values.values()))
    rows = history.passages.postings.find(words, np.full(len(words), _TURNS_READ))[1].tolist()
    hinted = (
        history.row_of(number) for name in meaning.values for number in facts.latest_with(name, _TURNS_READ)
    )
    return any(
        turn.said_at > fact.last_said_at + DAY
        and not turn.by_agent
        and (A_DOSE in meaning.measured or CHANGE in facts.cues.get(turn.number, ()))
        for turn in (history.turns[row] for row in (*rows, *hinted) if row is not None)
    )
