"""Marks on a turn that Recall uses whether or not a fact was drawn from it."""

from harkback_server.facts.attributes import ATTRIBUTES
from harkback_server.facts.changes import CHANGED
from harkback_server.facts.clauses import split_clauses
from harkback_server.facts.lasting import LASTING, find_concerns
from harkback_server.facts.vocabulary import plain, whole_words
from harkback_server.turns import Turn

CHANGE = "change"  # says that something is different now
FOR_GOOD = "for good"  # says that something is always so
READ_BACK = "read back"  # the agent tells the caller something about the caller

_YOU = whole_words("you|your|youre|youve")
_LONGEST_READ_BACK = 240  # characters
_NEARBY_CLAUSES = 3


def find_cues(turn: Turn) -> tuple[str, ...]:
    """Those above, and the names of the concerns and attributes that the turn touches."""
    if turn.by_agent:
        return (READ_BACK,) if len(turn.text) <= _LONGEST_READ_BACK and _YOU.search(plain(turn.text)) else ()
    told = [clause.plain for clause in split_clauses(turn.text) if not clause.asked]
    cues = {
        concern
        for start in range(0, max(1, len(told) - 1), _NEARBY_CLAUSES - 1)
        for concern in find_concerns(" ".join(told[start : start + _NEARBY_CLAUSES]))
    }
    said = " ".join(told)
    cues.update(attribute.name for attribute in ATTRIBUTES if attribute.hinted.search(said))
    cues.update(cue for cue, pattern in ((CHANGE, CHANGED), (FOR_GOOD, LASTING)) if pattern.search(said))
    return tuple(sorted(cues))
