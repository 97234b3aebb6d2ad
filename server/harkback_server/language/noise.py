"""Turns that stay in the transcript but are not worth a vector."""

import re

from harkback_server.language.terms import words
from harkback_server.language.traits import asks
from harkback_server.turns import Role, Turn

_PLEASANTRIES = frozenset(
    """
    absolutely afternoon ah alright anyway awesome aye bye cheers cool course definitely er erm evening
    exactly excellent fine good goodbye goodnight gotcha great ha haha hello hey hi hiya hm hmm huh indeed lol
    lovely mhm mm morning nah nice no nope noted oh ok okay perfect please right sorry sure thank thanks uh um
    understood welcome well wonderful wow yeah yep yes yup
    """.split()  # noqa: SIM905
)
_SET_PHRASES = re.compile(
    r"\b(?:thank you|(?:so|very) much|a lot|how (?:are|about) you(?: doing)?(?: today)?|"
    r"hows? (?:is )?it going|"
    r"how (?:can|may) i help(?: you)?(?: today)?|(?:is there )?anything else(?: i can help(?: you)? with)?|"
    r"(?:can|do) you hear me|are you (?:still )?there|(?:hi|hello|hey) there|and you|you too|i see|got it|"
    r"(?:that )?(?:sounds good|makes sense)|no (?:problem|worries)|you welcome|of course|all right|take care|"
    r"(?:see|talk to|speak to) you(?: later| soon)?|(?:talk|speak) (?:later|soon)|good night|will do|"
    r"have a (?:good|great|nice|lovely) (?:day|one|evening|night)|one (?:moment|second)|go (?:on|ahead)|"
    r"(?:i|im) (?:am )?(?:fine|good|well)|thats? (?:is )?all)\b"
)
_OPENS_JSON = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["}]|(?<=\[)["\d\]])')
_LONGEST_PLEASANTRY = 120  # characters


def is_small_talk(text: str) -> bool:
    """Nothing but greetings, thanks and acknowledgements."""
    if len(text) > _LONGEST_PLEASANTRY:
        return False
    return _PLEASANTRIES.issuperset(_SET_PHRASES.sub("", " ".join(words(text))).split())


def is_noise(turn: Turn, previous: Turn | None) -> bool:
    if turn.role is Role.NOTE:
        return False
    if _OPENS_JSON.match(turn.text) and turn.text.rstrip().endswith(("}", "]")):
        return True
    answers = previous is not None and asks(previous.text) and not is_small_talk(previous.text)
    return not answers and is_small_talk(turn.text)
