"""Splits a query that asks for several things, with or without punctuation. The rules are English.

A wrong cut does more harm than a missed one, so each cut needs a sign that a new request begins there.
"""

from collections.abc import Sequence
from itertools import pairwise

from harkback_server.dates.tense import is_past_word
from harkback_server.dates.words import Words, vocabulary
from harkback_server.language.terms import STOP_WORDS

MOST_TOPICS = 8

_ASKING = vocabulary("what which who where when why how")
_ASKING_WITH_VERB = vocabulary("whats whos wheres whens hows whatd whered howd")
_QUESTION_WORDS = _ASKING | _ASKING_WITH_VERB | {"whether"}
_AUXILIARIES = vocabulary(
    "is are was were am do does did have has had can could should shall will would isnt doesnt didnt dont"
)
_SUBJECTS = vocabulary("i we you he she they it")
_DETERMINERS = vocabulary("my our the that those your")
_MARKS = vocabulary(", ; . ? ! : and also plus")
_FILLERS = _MARKS | vocabulary("uh um er erm oh so okay ok then well please lastly finally - – —")
# These take a question as their object: "do you know where it is", "worried about what she said".
_EMBEDDING = vocabulary(
    """me us know knew remember recall tell told say said ask asked wonder wondering forget forgot decide
    decided explain check see guess idea sure need about of on for with to from in at by like than out or"""
)
_STRANDED = vocabulary("for on at to in with")  # these may also end a question: "what did I sell it for"
_POINTING_AT_PEOPLE = vocabulary("he she they him her them his their hers theirs")
_POINTING = _POINTING_AT_PEOPLE | vocabulary("it its that there one")
# After these, "the" or "my" opens a clause about them, not the next item: "the day my dog died".
_TAKES_A_CLAUSE = vocabulary("time times day night year week place thing things reason way name called")
_LIST_OPENERS = vocabulary("about regarding need")
_COMMANDS = vocabulary("tell remind give update catch fill brief")
_COUNTS = vocabulary("two three four five few couple quick")
_NO_TOPIC = STOP_WORDS | _FILLERS | _COMMANDS | _COUNTS
_NO_TOPIC |= vocabulary("need know remember want thing things questions say said")

Part = tuple[int, int]  # places in the words


def split_topics(words: Words, whole: Sequence[tuple[int, int]] = ()) -> list[tuple[int, int]]:
    """The character range of each topic. No cut falls inside the ranges of `whole`."""
    parts = [item for part in _split_requests(words) for item in _split_list(words, *part)]
    if len(parts) < 2:
        return [(0, len(words.text))]
    kept: list[Part] = []
    for start, end in parts:
        at = words.offsets(start, end)[0]
        is_inside = any(first < at < last for first, last in whole)
        if kept and (is_inside or len(kept) == MOST_TOPICS or not _stands_alone(words, start, end)):
            kept[-1] = kept[-1][0], end
        elif kept or _subject_words(words, start, end) or words[start] in _QUESTION_WORDS:
            kept.append((start, end))
    if len(kept) < 2:
        return [(0, len(words.text))]
    return [_trimmed(words, *part) for part in kept]


def _trimmed(words: Words, start: int, end: int) -> tuple[int, int]:
    while end > start + 1 and words[end - 1] in _FILLERS - {"?"}:
        end -= 1
    return words.offsets(start, end)


def _subject_words(words: Words, start: int, end: int) -> int:
    return sum(word not in _NO_TOPIC for word in words.all[start:end])


def _stands_alone(words: Words, start: int, end: int) -> bool:
    """False for "and why", and for "where did she buy it", which leans on the part before."""
    count = _subject_words(words, start, end)
    for place in range(start, end):
        if words[place] in _POINTING_AT_PEOPLE and not (place > start + 2 and "my" in words.all[start:place]):
            return False
        if words[place] in _POINTING and count < (2 if words[place] == "that" else 3):
            return False
    return count > 0


def _is_question(words: Words, place: int) -> bool:
    """Whether a direct question begins here. "When I moved" is not one."""
    word, following = words[place], words[place + 1]
    if word in _AUXILIARIES:
        is_opening = place == 0 or words[place - 1] in _FILLERS
        return following == "i" or (is_opening and following in _SUBJECTS | _DETERMINERS | {"there"})
    if word in ("when", "where"):
        return following in _AUXILIARIES or following in ("exactly", "else", "all")
    return word in _QUESTION_WORDS


def _is_command(words: Words, place: int) -> bool:
    word, following = words[place], words[place + 1]
    is_addressed = words[place - 1] in _FILLERS or words[place - 1] in ("", "you", "just", "now")
    return (
        (word in _COMMANDS and following == "me" and is_addressed)
        or (word == "i" and following == "need" and words[place + 2] != "to")
        or (word, following) == ("to", "know")
        or (following in ("things", "questions") and word in _COUNTS)
    )


def _split_requests(words: Words) -> list[Part]:
    """Cuts before each question or command that follows another."""
    first = next((at for at in range(len(words)) if _is_question(words, at) or _is_command(words, at)), None)
    if first is None:
        return [(0, len(words))] if len(words) else []
    last_joined = max((at for at in range(len(words)) if _is_joined_question(words, at)), default=-1)
    is_spoken = "," not in words.all
    cuts = [first]
    for place in range(first + 1, len(words)):
        if words[place - 1] in _FILLERS:
            is_last_item = (words[place - 2], words[place - 1]) == (",", "and") and words[
                place
            ] in _DETERMINERS
            is_cut = _is_joined_question(words, place) or _is_command(words, place)
            is_cut = is_cut or (is_last_item and _is_command(words, first))
            is_cut = is_cut and "between" not in words.all[max(cuts[-1], place - 8) : place]
        else:
            is_cut = is_spoken and _is_run_on_question(words, cuts[-1], place, place < last_joined)
        if is_cut:
            cuts.append(place)
    # What comes before a question sets its scene; what comes before a list of needs is an excuse for asking.
    if not _is_command(words, first):
        cuts[0] = 0
    return list(pairwise([*cuts, len(words)]))


def _is_joined_question(words: Words, place: int) -> bool:
    """A question after "and" or a comma, but not ", who lives in Cork" or "and when I got home"."""
    word, before = words[place], words[place - 1]
    if before not in _FILLERS or not (word in _QUESTION_WORDS or _is_question(words, place)):
        return False
    if word in ("who", "which") and before == ",":
        return "and" in words.all[place : place + 30] and words[place + 1] not in _SUBJECTS | {"is", "was"}
    if word in ("when", "where") and not _is_question(words, place):
        return any(_is_command(words, at) for at in range(max(place - 40, 0), place))
    return True


def _is_run_on_question(words: Words, start: int, place: int, is_in_list: bool) -> bool:
    """A question with nothing before it, as a recogniser writes it. `is_in_list`: a plain one follows."""
    word, following, before = words[place], words[place + 1], words[place - 1]
    if word not in _QUESTION_WORDS or not _subject_words(words, max(start, place - 20), place):
        return False
    is_amount = word == "how" and following in ("much", "many", "long", "old")
    has_verb = word in _ASKING_WITH_VERB and (word != "whos" or following in ("my", "our"))
    if (is_amount or has_verb) and before not in _EMBEDDING - _STRANDED:
        return True
    is_inverted = words[place + 2] in _AUXILIARIES and following not in _SUBJECTS
    if word in ("who", "which", "whos"):  # "the man who came did not fix it"
        is_inverted = is_inverted and words[place + 3] in _SUBJECTS
    else:
        is_inverted = is_inverted or following in _AUXILIARIES
    if is_inverted or before in _EMBEDDING:
        return is_inverted and before not in _EMBEDDING - _STRANDED
    if word in ("when", "where"):
        return is_in_list and _is_command(words, start) + (before in _AUXILIARIES) > 0
    return is_in_list and (
        word in ("what", "how") or words[start] in ("who", "whos") or before in _AUXILIARIES
    )


def _list_start(words: Words, start: int, end: int) -> int | None:
    """Where a list of things could begin: after "about" or "I need", or at once if there is no verb."""
    said = words.all[start:end]
    if _QUESTION_WORDS.isdisjoint(said) and _AUXILIARIES.isdisjoint(said) and _SUBJECTS.isdisjoint(said):
        return next((at for at in range(start, end) if words[at] in _DETERMINERS), start)
    for place in range(start, end):
        if words[place] in _LIST_OPENERS or (place > start and _is_command(words, place - 1)):
            return place + 1
        is_copula = words[place - 1] in ("what", "where", "how") and words[place] in (
            "is",
            "are",
            "was",
            "were",
        )
        if is_copula or words[place] in ("whats", "wheres", "hows"):
            # Not "where are my mum and my dad going".
            has_verb = any(word.endswith("ing") or is_past_word(word) for word in words.all[end - 4 : end])
            if words[place + 1] in _DETERMINERS and not has_verb:
                return place + 1
    return None


def _split_list(words: Words, start: int, end: int) -> list[Part]:
    """ "My dog, my cat and the car", and "my dog my cat my car"."""
    first = _list_start(words, start, end)
    if first is None or not {"between", "both", "either"}.isdisjoint(words.all[start:end]):
        return [(start, end)]
    items = range(first + 1, end)
    marked = [at for at in items if words[at - 1] in _FILLERS and words[at] not in _FILLERS]
    marked = [at for at in marked if _subject_words(words, max(first, at - 20), at)]
    is_long_list = len(marked) > 1 and ("," in words.all[first : end - 1] or _is_command(words, first - 2))
    cuts = [
        at
        for at in marked
        if words[at] in _DETERMINERS or (is_long_list and words[at] not in STOP_WORDS | {"especially"})
    ]
    if "," not in words.all[first:end]:
        run_on = [at for at in items if _opens_item(words, at)]
        # One "my" after a noun is as likely a clause: "the book my sister recommended".
        if len(run_on) + len(cuts) + (words[end - 1] == "and") > 1 or (
            run_on and words[first] == words[run_on[0]] == "my"
        ):
            cuts = sorted({*cuts, *run_on})
    if any(_has_verb(words, *part) for part in pairwise([*cuts, end]) if words[part[0] - 1] not in _FILLERS):
        cuts = [at for at in cuts if words[at - 1] in _FILLERS]
    return list(pairwise([start, *cuts, end]))


def _opens_item(words: Words, place: int) -> bool:
    before = words[place - 1]
    ends_item = (
        before not in _NO_TOPIC | _TAKES_A_CLAUSE and not is_past_word(before) and before[-3:] != "ing"
    )
    return ends_item and words[place] in ("my", "our", "the") and not _is_command(words, place - 2)


def _has_verb(words: Words, start: int, end: int) -> bool:
    return any(word in _AUXILIARIES or is_past_word(word) for word in words.all[start:end])
