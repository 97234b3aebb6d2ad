"""Tells what a speaker claims from what they ask, wish, suppose, quote or joke."""

import re
from collections.abc import Iterator, Sequence

from harkback_server.facts.clauses import Clause, split_clauses
from harkback_server.facts.vocabulary import plain, whole_words
from harkback_server.turns import Turn

_SUPPOSED = whole_words(
    r"if|unless|whether|wish|wished|hope|hoping|hopefully|maybe|perhaps|probably|possibly|might|suppose|"
    r"supposing|imagine|pretend|pretending|dreamt|dreamed|dream|someday|some day|one day|hypothetically|"
    r"wonder|wondering|not sure|doubt|lets say|not true|not like|rumou?r|lol|lmao|(?:ha ?){2,}|hehe"
)
_UNREAL = whole_words(
    r"would|wouldnt|could|should|may be|may have|id|want|wants|wanted|wanna|fancy|fancied|think|thinks|"
    r"thinking|thought|guess|reckon|considering|nearly|almost|says|said|goes|asked|claims?|assumed?|assumes|"
    r"supposed|lied|lying about|looking for|looking to"
)
_RETRACTED = whole_words(
    r"kidding|joking|joke|jk|yeah right|as if|in my dreams|sarcas\w+|pulling your leg|having you on|"
    r"messing with you|not really though|scratch that"
)
_TAKEN_BACK = re.compile(
    r"(?:\w+ ){0,3}(?:(?:just|only|im|was) (?:kidding|joking)|that was a joke|jk|scratch that|"
    r"i made that up)\b"
)
_MAKE_BELIEVE = whole_words(
    r"role ?play|pretend|act as|in character|(?:re)?write (?:me )?(?:a|an|this|the|my)|translate|proofread|"
    r"paraphrase|rephrase|the following|how do (?:you|i) say"
)
# A recogniser writes no question mark.
_QUESTION = re.compile(
    r"(?:what|whats|who|whos|where|wheres|when|why|how|hows|which|do|does|did|am|is|are|was|have|has|can|"
    r"could|should|would|will|shall)\b"
)
_DOUBTED = re.compile(r"\bi (?:think|guess|reckon|believe)$")
_ON_AUTHORITY = re.compile(
    r"^(?:(?:my|the) (?:doctor|gp|pharmacist|nurse|\w+ologist)|dr \w+) (?:says|said)\b"
)
_TAG_QUESTION = re.compile(r"\b(?:(?:do|dont|did|didnt|am|arent|have|havent) (?:i|we)|or not)$")


def asserted_clauses(turns: Sequence[Turn]) -> Iterator[tuple[Turn, Clause]]:
    """What people claim in consecutive turns. An agent or a tool claims nothing for them."""
    spoken = [(turn, plain(turn.text)) for turn in turns if not turn.by_agent]
    for at, (turn, said) in enumerate(spoken):
        later = next((text for other, text in spoken[at + 1 : at + 3] if other.speaker == turn.speaker), "")
        if not (_MAKE_BELIEVE.search(said) or _RETRACTED.search(said) or _TAKEN_BACK.match(later)):
            yield from ((turn, clause) for clause in split_clauses(turn.text) if _is_asserted(clause))


def _is_asserted(clause: Clause) -> bool:
    doubted = _DOUBTED.search(clause.sentence)
    asked = clause.asked and clause.sentence.endswith(clause.plain)
    return not (
        asked
        or doubted
        or _QUESTION.match(clause.plain)
        or _TAG_QUESTION.search(clause.plain)
        or _SUPPOSED.search(clause.sentence)
        or _UNREAL.search(_ON_AUTHORITY.sub("", clause.plain))
    )
