"""Whether the words around a time look back or ahead."""

from harkback_server.dates.grammar import Lean
from harkback_server.dates.words import SENTENCE_ENDS, Words, vocabulary

_PAST = vocabulary(
    "was were wasnt werent did didnt had been went got came saw took made said told gave found left met ran "
    "fell broke bought sold paid won lost ate drank drove flew rode swam spent sent wrote spoke rang felt "
    "began brought caught kept slept threw woke wore built heard held sang stole taught thought tore forgot "
    "born back ago since discuss talk chat mention recap summarise summarize"
)
_FUTURE = vocabulary(
    "will ill well wont shall gonna going planning plan plans planned hoping upcoming coming due "
    "scheduled expecting until till"
)
_NOT_PAST = vocabulary(
    "need bed red feed speed indeed hundred tired excited worried scared interested supposed"
)
_BEING = vocabulary("is are am im its hes shes theyre thats")
_REACH = 14  # words; speech comes with no full stops, so a sentence has to be cut somewhere


def is_past_word(word: str) -> bool:
    return word in _PAST or (word.endswith("ed") and word not in _NOT_PAST)


def lean_at(words: Words, place: int) -> Lean:
    """The nearest telling word in the sentence decides, one before the time sooner than one after it."""
    if words[place - 1] in ("in", "on") and _is_arranged(words, place - 2):
        return Lean.FUTURE
    if words[place - 1] in ("for", "by") and not any(words[place - back] == "did" for back in range(_REACH)):
        return (
            Lean.FUTURE if words[place].isalpha() and words[place + 1] not in SENTENCE_ENDS else Lean.NEAREST
        )
    for step in (-1, 1):
        for at in range(place + step, place + step * _REACH, step):
            word = words[at]
            if word in SENTENCE_ENDS:
                break
            if _looks_ahead(words, at):
                return Lean.FUTURE
            if is_past_word(word):
                return Lean.PAST
    return Lean.NEAREST


def _is_arranged(words: Words, verb: int) -> bool:
    """The present tense of a plan: "the exam is", "we are moving"."""
    return words[verb - words[verb].endswith("ing")] in _BEING


def _looks_ahead(words: Words, place: int) -> bool:
    word = words[place]
    if word in ("well", "ill"):
        return not words.written(place).isalpha() or words[place + 1] in ("be", "go", "have", "see", "get")
    if word in ("going", "coming"):
        return words[place + 1] != "on" and not {words[place - 1], words[place - 2]} & {"was", "were"}
    return word in _FUTURE
