"""Whether the words around a time look back or ahead."""

from harkback_server.dates.grammar import Lean
from harkback_server.dates.names import HOLIDAY_OPENERS
from harkback_server.dates.words import SENTENCE_ENDS, Words, vocabulary

_PAST = vocabulary(
    """was were wasnt werent did didnt had been went got came saw took made said told gave found left met ran
    fell broke bought sold paid won lost ate drank drove flew rode swam spent sent wrote spoke rang felt
    began brought caught kept slept threw woke wore built heard held sang stole taught thought tore forgot
    born back ago since"""
)
# Talk that is asked about is over, whatever the tense: "what is his name, according to our chat on 3 May".
_TALK = vocabulary("discuss talk chat mention recap summarise summarize conversation discussion session")
_NOT_PAST = vocabulary(
    "need bed red feed speed indeed hundred tired excited worried scared interested supposed"
)
_BEING = vocabulary("is are am im its hes shes theyre thats theres")
_PRESENT = _BEING | vocabulary("want wants need needs starts starting begins lands landing arrives arriving")
_FUTURE = vocabulary(
    """will wont shall gonna planning plan plans planned hoping upcoming due scheduled expecting until till
    youll hell shell theyll itll"""
)
_SUBJECTS = vocabulary("we you they there what where who")
_REACH = 14  # words; speech comes with no full stops, so a sentence has to be cut somewhere


def is_past_word(word: str) -> bool:
    return word in _PAST or (word.endswith("ed") and word not in _NOT_PAST)


def lean_at(words: Words, place: int) -> Lean:
    """The nearest telling word in the sentence decides, one before the time sooner than one after it."""
    link = place - 1 - (words[place - 1] == "the")
    verb = link - 1 - words[link - 1].endswith("ing")
    if words[link] in ("in", "on") and words[verb] in _BEING:
        return Lean.FUTURE  # "the exam is on", "we are moving in"
    if words[link] in ("for", "by") and words[place] not in HOLIDAY_OPENERS:
        return Lean.NEAREST  # "I got a summons for 13 July"
    for step in (-1, 1):
        for at in range(place + step, place + step * _REACH, step):
            if words[at] in SENTENCE_ENDS:
                break
            if lean := _tense(words, at):
                return lean
    return Lean.PAST if words[link] in ("over", "during") else Lean.NEAREST


def _tense(words: Words, place: int) -> Lean | None:
    word, before, following = words[place], words[place - 1], words[place + 1]
    if word in _FUTURE:
        return Lean.FUTURE
    if word in ("well", "ill", "were"):
        # With or without the apostrophe, these may be "we'll", "I'll" and "we're".
        is_contraction = not words.written(place).isalpha()
        if word != "were":
            return Lean.FUTURE if is_contraction or following in ("be", "go", "have", "see", "get") else None
        if is_contraction or (following.endswith("ing") and before not in _SUBJECTS):
            return Lean.NEAREST
    if word in ("going", "coming") and following != "on" and not {before, words[place - 2]} & {"was", "were"}:
        return Lean.FUTURE
    if word in _TALK or is_past_word(word):
        return Lean.PAST
    return Lean.NEAREST if word in _PRESENT else None
