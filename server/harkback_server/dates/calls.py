"""Finds calls that are named by their order: "our third call", "sessions 2 through 4", "last time"."""

from dataclasses import dataclass

from harkback_server.dates.words import PUNCTUATION, Number, Words, vocabulary

_CALL = vocabulary("call session conversation chat discussion talk convo")
_CALLS = frozenset(f"{noun}s" for noun in _CALL)
_NOUNS = _CALL | _CALLS
_LATEST = vocabulary("last latest previous prior preceding")
_LINKS = vocabulary("to through thru until till - – —")
_LEAD_INS = vocabulary("in on at during over from between across of our the my that your very phone")
_SPEAKING = vocabulary("spoke talked chatted called rang phoned speak talk chat call")
# "The last call with my doctor" and "my first session of physio" are not calls with the agent.
_QUALIFIERS = vocabulary("with at of to")

CALL_WORDS = _NOUNS | {"time"}


@dataclass(frozen=True, slots=True)
class CallPhrase:
    """`first` to `last` inclusive. 1 is the first call ever, and -1 the latest before the present one."""

    start: int  # in characters
    end: int
    first: int
    last: int


def find_calls(words: Words) -> list[CallPhrase]:
    phrases: list[CallPhrase] = []
    if CALL_WORDS.isdisjoint(words.all):
        return phrases
    done = 0
    for place in range(len(words)):
        found = place >= done and (
            _numbered(words, place) or _ordered(words, place) or _by_time(words, place)
        )
        if not found:
            continue
        first, last, after = found
        if (words[after], words[after + 1]) == ("with", "you"):
            after += 2
        elif words[after] in _QUALIFIERS:
            continue
        elif words[after] in ("we", "i") and words[after + 1] == "had":
            after += 2
        while place > done and words[place - 1] in _LEAD_INS:
            place -= 1
        phrases.append(CallPhrase(*words.offsets(place, after), first, last))
        done = after
    return phrases


_Found = tuple[int, int, int]  # the first call, the last call, and the place of the word after them


def _is_link(words: Words, place: int, start: int) -> bool:
    return words[place] in _LINKS or (
        words[place] == "and" and "between" in words.all[max(start - 3, 0) : start]
    )


def _numbered(words: Words, place: int) -> _Found | None:
    """ "Session 4", "calls two to five", "three calls ago"."""
    if count := words.count(place):
        least, most, at = count
        is_back = words[at] in _NOUNS and words[at + 1] in ("ago", "back") and least > 0
        return (-most, -least, at + 2) if is_back else None
    if words[place] not in _NOUNS or not (first := words.cardinal(words.skip(place + 1, "number"))):
        return None
    if words[place] in ("call", "talk", "chat") and words[place - 1] not in _LEAD_INS | {"and"}:
        return None  # "should I call 911"
    link = first[1]
    last = words.cardinal(link + 1 + (words[link + 1] in _NOUNS))
    if last and (_is_link(words, link, place) or (words[link] == "and" and last[0] == first[0] + 1)):
        return first[0], *last
    return first[0], *first


def _position(words: Words, place: int) -> Number | None:
    if words[place] in _LATEST:
        return -1, place + 1
    if (words[place], words[place + 1]) == ("most", "recent"):
        return -1, place + 2
    if words[place] in ("earliest", "penultimate"):
        return 1 if words[place] == "earliest" else -2, place + 1
    nth = words.ordinal(place)
    if nth and words[at := words.skip(nth[1], "to", "from")] == "last":
        return -nth[0], at + 1
    return nth


def _ordered(words: Words, place: int) -> _Found | None:
    """ "Our third call", "the last two chats", "the first through third sessions", "the call before last"."""
    if words[place] in _CALL and (words[place + 1], words[place + 2]) == ("before", "last"):
        return -2, -2, place + 3
    if not (position := _position(words, place)):
        return None
    first, at = position
    if abs(first) == 1 and (count := words.count(at)) and words[count[2]] in _CALLS:
        return (1, count[1], count[2] + 1) if first > 0 else (-count[1], -1, count[2] + 1)
    at = words.skip(at, "ever", "phone")
    link = at + (words[at] in _NOUNS)
    last = _position(words, words.skip(link + 1, "the", "our", "my"))
    if last and (_is_link(words, link, place) or (words[link] == "and" and last[0] == first + 1)):
        has_noun = words[last[1]] in _NOUNS
        return (first, last[0], last[1] + has_noun) if has_noun or link > at else None
    if last and words[link] == "and" and words[last[1]] in _CALLS:
        return first, first, link + 1  # "our first and third calls"
    # People say "our previous conversation about X" of any earlier one.
    if link == at or (
        words[place] in ("previous", "prior") and words[link] in ("about", "on", "where", "regarding")
    ):
        return None
    if (words[link], words[link + 1]) == ("but", "one"):
        return -2, -2, link + 2
    return None if words[at] in _CALLS and words[place - 1] != "and" else (first, first, link)


def find_lately(words: Words) -> list[CallPhrase]:
    """ "Lately" names no time, but with nothing else to go by it means the last few calls."""
    places = (place for place, word in enumerate(words.all) if word in ("recently", "lately"))
    return [CallPhrase(*words.offsets(place, place + 1), -3, -1) for place in places][:1]


def _by_time(words: Words, place: int) -> _Found | None:
    """ "The first time we spoke", and a bare "last time"; not "the last time I saw her"."""
    if (words[place], words[place + 1], words[place + 2]) == ("time", "before", "last"):
        return -2, -2, place + 3
    position = _position(words, place)
    if not position or words[position[1]] != "time":
        return None
    nth, at = position[0], position[1] + 1
    subject = words.skip(at, "that")
    if words[subject] in ("we", "i") and words[verb := words.skip(subject + 1, "ever")] in _SPEAKING:
        after = verb + 1
        if words[words.skip(after, "to")] == "you":
            return nth, nth, words.skip(after, "to", "you")
        is_whole = words[after] in PUNCTUATION | {"what", "i", "you", "we", "and", "did"}
        return (nth, nth, after) if is_whole else None
    is_bare = nth == -1 and words[place - 1] != "the" and words[at] in PUNCTUATION | {"about", "you", "and"}
    return (nth, nth, at) if is_bare else None
