"""What kind of thing a passage says, whatever it is about. The word lists are English."""

import re
from enum import IntFlag, auto

from harkback_server.language.terms import IRREGULAR_FORMS, words


class Trait(IntFlag):
    ASKS = auto()
    I = auto()  # noqa: E741
    MY = auto()
    YOU = auto()
    SOMEONE_ELSE = auto()
    POINTS_BACK = auto()
    REPLIES = auto()
    PAST = auto()
    FUTURE = auto()
    WHEN = auto()
    NUMBER = auto()
    NAME = auto()
    DENIES = auto()
    CHANGE = auto()
    LIKING = auto()
    PRAISE = auto()
    ALWAYS = auto()


_CUES = {
    Trait.I: "i we me us im ive weve",
    Trait.MY: "my our mine ours",
    Trait.YOU: "you your yours youre youve",
    Trait.SOMEONE_ELSE: "he she him his her hes shes they them their",
    Trait.PAST: "was were had did been " + " ".join(IRREGULAR_FORMS),
    Trait.FUTURE: "will gonna going plan planning plans next tomorrow soon hope hoping want",
    Trait.WHEN: """yesterday today tonight tomorrow ago last recently lately week weeks weekend month months
        year years morning monday tuesday wednesday thursday friday saturday sunday january february
        march april june july august september october november december""",
    Trait.NUMBER: """two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty
        fifty sixty seventy eighty ninety hundred thousand million half twice dozen""",
    Trait.NAME: "called named name",
    Trait.DENIES: "no not never cant cannot dont doesnt didnt wont mustnt without nothing",
    Trait.CHANGE: "now new instead anymore moved changed switched swapped started stopped quit replaced",
    Trait.LIKING: "love loves enjoy enjoys favorite favourite prefer prefers hate hates fan passion",
    Trait.PRAISE: "thanks thank congrats congratulations wow awesome amazing great glad sorry cool nice",
    Trait.ALWAYS: "always every ever usually since",
}
_TRAITS_OF: dict[str, int] = {}
for _trait, _cues in _CUES.items():
    for _cue in _cues.split():
        _TRAITS_OF[_cue] = _TRAITS_OF.get(_cue, 0) | _trait.value

_OPENS_REPLY = frozenset({"yes", "yeah", "yep", "yup", "aye", "no", "nope", "nah", "sure", "definitely"})
_POINTERS = frozenset({"it", "its", "that", "thats", "they", "theyre", "he", "hes", "she", "shes", "those"})
_QUESTION_MARK = re.compile("[?？؟]")
# Recognisers often write no question mark.
_OPENS_QUESTION = re.compile(
    r"\W*(?:(?:and|so|but|ok|okay) )?(?:what|which|who|where|when|why|how|"
    r"(?:do|did|does|are|is|was|were|have|has|would|will|can|could|shall|should) "
    r"(?:you|i|we|it|he|she|they|that))\b[^.!]*$",
    re.IGNORECASE,
)
_CAPITAL_INSIDE = re.compile(r"[a-z] [A-Z][a-z]")
_DIGIT = re.compile(r"\d")


def asks(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text) or _OPENS_QUESTION.match(text))


def find_traits(text: str) -> int:
    """The bits of `Trait`."""
    said = words(text)
    found = 0
    for word in said:
        found |= _TRAITS_OF.get(word, 0)
    for trait, present in (
        (Trait.ASKS, asks(text)),
        (Trait.REPLIES, not _OPENS_REPLY.isdisjoint(said[:2])),
        (Trait.POINTS_BACK, not _POINTERS.isdisjoint(said[:4])),
        (Trait.PAST, any(len(word) > 4 and word.endswith("ed") for word in said)),
        (Trait.NUMBER, _DIGIT.search(text)),
        (Trait.NAME, _CAPITAL_INSIDE.search(text)),
    ):
        if present:
            found |= trait.value
    return found
