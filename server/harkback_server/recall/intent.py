"""What kind of answer a query is after, whatever it is about."""

import re
from typing import NamedTuple

from harkback_server.language.traits import find_traits

_WANTS = {
    "time": re.compile(r"\b(?:when|how long|(?:what|which) (?:day|date|time|year|month))\b", re.I),
    "number": re.compile(r"\b(?:how (?:many|much|old|far|big)|number|cost|price|dose)\b", re.I),
    "name": re.compile(r"\b(?:who|whos|where|wheres|name|names|called|which)\b", re.I),
    "advice": re.compile(r"\b(?:should|shall|can|could|would|might|why|any|anything)\b", re.I),
}
_ASKS_THE_AGENT = re.compile(
    r"\b(?:(?:did|had|have|were) you|you (?:\w+ed|said|told|gave|wrote|made|thought)|your)\b", re.I
)


class Intent(NamedTuple):
    wants: dict[str, bool]  # a time, a number, a name or advice
    traits: int
    asks_the_agent: bool


def read_intent(text: str) -> Intent:
    wants = {name: bool(pattern.search(text)) for name, pattern in _WANTS.items()}
    return Intent(wants, find_traits(text), bool(_ASKS_THE_AGENT.search(text)))
