"""When the things told in a turn happened, as opposed to when they were told."""

from dataclasses import replace

from harkback_server.dates.almanac import Anchor
from harkback_server.dates.phrases import TimePhrase, find_times
from harkback_server.dates.spans import Grain, describe
from harkback_server.turns import DAY

_NEARLY_A_YEAR = 300 * DAY

# A phrase that opens with one of these keeps it: "a letter from last week", "booked for Friday".
_KEPT_PREPOSITIONS = ("for", "from", "of", "about", "around")


def event_times(text: str, said_at: int, time_zone: str) -> list[TimePhrase]:
    """The bounded times that a turn names, in order."""
    return [phrase for phrase in _told_times(text, said_at, time_zone) if not phrase.bound]


def event_spans(text: str, said_at: int, time_zone: str) -> list[tuple[int, int]]:
    """The start and end of each distinct time that a turn names."""
    spans = (phrase.span for phrase in event_times(text, said_at, time_zone))
    return list(dict.fromkeys((span.start, span.end) for span in spans))


def with_dates(text: str, said_at: int, time_zone: str) -> str:
    """The text in words that stay true: "I fell yesterday" becomes "I fell on 11 March 2021"."""
    pieces, done = [], 0
    for phrase in _told_times(text, said_at, time_zone):
        if phrase.relative:
            pieces += [text[done : phrase.start], _dated(text, phrase, time_zone)]
            done = phrase.end
    return "".join(pieces) + text[done:]


def _told_times(text: str, said_at: int, time_zone: str) -> list[TimePhrase]:
    """ "They called a strike on 10 June", said in May, is next month's: of last year's one says "last"."""
    phrases = find_times(text, said_at, time_zone)
    for place, phrase in enumerate(phrases):
        if phrase.anchor is Anchor.YEARLY and said_at - phrase.span.end > _NEARLY_A_YEAR:
            for nearest in find_times(text[phrase.start : phrase.end], said_at, time_zone):
                phrases[place] = replace(phrase, span=nearest.span)
    return phrases


def _dated(text: str, phrase: TimePhrase, time_zone: str) -> str:
    said, before = text[phrase.start : phrase.end], text[max(phrase.start - 4, 0) : phrase.start].rstrip()
    date = describe(phrase.bound or phrase.span, time_zone)
    opening = said.split()[0]
    if phrase.holiday or phrase.bound or said.endswith(("'s", "’s")):
        return f"{said} ({date})"
    if opening.lower() in _KEPT_PREPOSITIONS:
        return f"{opening} {date}"
    if " to " in date:
        dated = f"between {date.replace(' to ', ' and ')}"
    else:
        dated = f"{'on' if phrase.span.grain <= Grain.DAY else 'in'} {date}"
    is_sentence_start = said[0].isupper() and before[-1:] in ("", ".", "!", "?")
    return dated[0].upper() + dated[1:] if is_sentence_start else dated
