"""The first stage of Recall: what the query asks about, and when."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from harkback_server.dates import Anchor, Grain, Span, TimePhrase, find_times
from harkback_server.dates.calls import CallPhrase, find_calls, find_lately
from harkback_server.dates.words import PUNCTUATION, Words, vocabulary
from harkback_server.history.history import History
from harkback_server.language.terms import STOP_WORDS
from harkback_server.recall.hits import Topic
from harkback_server.recall.question import Question
from harkback_server.recall.topics import MOST_TOPICS, split_topics
from harkback_server.turns import SECOND

_TELLING = vocabulary(
    """talk talked talking discuss discussed discussing discussion discussions chat chatted chatting chats
    tell told telling say said saying mention mentioned speak spoke spoken speaking cover covered
    conversation conversations call called calling calls ring rang phone phoned ask asked asking share
    shared session sessions topic topics subject subjects transcript recap summary summarise summarize"""
)
# With a time, a query of these alone asks for everything in it.
_NO_SUBJECT = (
    STOP_WORDS
    | PUNCTUATION
    | _TELLING
    | vocabulary(
        """happen happened happening going get got done come came bring brought thing things stuff sort
        sorts kind kinds main big key important everything news new life remind remember recall know give
        show list read run walk catch overview rundown highlights points details like want need exactly
        actually basically back time day week month year earlier mind interesting quick quickly briefly one
        events far first"""
    )
)
_GOING_OVER = re.compile(
    r"\bwhat\b.{0,30}?\b(?:we (?:go|went|gone) (?:over|through)|"
    r"going on about|(?:c[ao]me|bring|brought) up)\b"
)
_ORDERS: dict[Literal["first", "last", "every"], re.Pattern[str]] = {
    "every": re.compile(
        r"\b(?:how many times|how often|(?:each|every) time|when (?:all|else|have|has)|over the years|"
        r"list (?:all|every|the|my)|all (?:of )?(?:the|my|our) (?:\w+ )?\w+s|(?:history|timeline) of|"
        r"(?:which|what) (?:times|occasions)|"
        r"(?:how many|what|which|whose) (?:\w+ ){0,2}(?:\w+s|all) have (?:i|we))\b"
    ),
    "first": re.compile(
        r"\b(?:first time|(?:i|we|you) (?:ever )?first|(?:my|our|the) (?:very )?first|earliest)\b"
    ),
    "last": re.compile(r"\b(?:last time|(?:i|we|you) last|most recent(?:ly)?|latest|(?:my|our) last)\b"),
}
_LOOKING_BACK = re.compile(
    r"\b(?:used? to|before|previous(?:ly)?|originally|initially|formerly|back (?:then|when)|at the time|"
    r"in the past|(?:my|our|the) (?:old|former|original)|when (?:i|we) (?:was|were)|"
    r"(?:long|years) ago|ever)\b"
)
_REPORTED = re.compile(r"\b(?:as (?:\w+ ){0,2}(?:mentioned|said|told|of)|according to)\b")
# A call that had a turn this lately is the one in which the query is asked.
_STILL_TALKING = 5 * 60 * SECOND
_MOST_REWINDS = {Anchor.SHORT_CYCLE: 1, Anchor.YEARLY: 12}


def understand(question: Question, history: History) -> list[Topic]:
    if question.topics:
        return [_read_topic(Words(text), question, history) for text in dict.fromkeys(question.topics)]
    words = Words(question.query)
    whole = _read_topic(words, question, history)
    if whole.only_time or len(split_topics(words)) < 2:
        return [whole]
    times = find_times(question.query, question.now, question.time_zone)
    ranges = split_topics(words, [(phrase.start, phrase.end) for phrase in times])
    # A time that opens the query holds for all of it: "Last week, what did I buy and who did I see?"
    opening = f" {question.query[: times[0].end]}" if times and times[0].start == 0 else ""
    topics = []
    for start, end in ranges:
        text = question.query[start:end]
        topic = _read_topic(Words(text), question, history)
        topics.append(
            topic if topic.spans or not opening else _read_topic(Words(text + opening), question, history)
        )
    return list(dict.fromkeys(topics))


def _read_topic(words: Words, question: Question, history: History) -> Topic:
    query = words.text
    named_calls = find_calls(words)[:MOST_TOPICS]
    if not named_calls and _NO_SUBJECT.issuperset(set(words.all) - {"recently", "lately"}):
        named_calls = find_lately(words)
    times = [] if named_calls else _find_times(query, question, history)
    call_ids = tuple(
        dict.fromkeys(call for named in named_calls for call in _calls_of(named, question, history))
    )
    spans = tuple(phrase.span for phrase in times) or _spans_of(call_ids, history)

    cuts = [(named.start, named.end, "") for named in named_calls]
    cuts += [(phrase.start, phrase.end, phrase.holiday) for phrase in times]
    text = _without(query, cuts)
    rest = " ".join(
        Words(_without(query, [(start, end, "") for start, end, _ in cuts])).all if cuts else words.all
    )
    left = set(rest.replace("tell me", "").split())
    if cuts and _GOING_OVER.search(" ".join(words.all)):
        left = left - {"go", "went", "gone"} | {"discuss"}
    only_time = bool(cuts) and _has_no_subject(left, history)
    order = next((order for order, pattern in _ORDERS.items() if pattern.search(rest)), None)
    is_past = order in ("first", "every") or any(span.end <= question.now for span in spans)
    return Topic(
        text=text or query,
        spans=spans,
        call_ids=call_ids,
        only_time=only_time,
        order=order,
        holiday=" ".join(phrase.holiday for phrase in times).strip(),
        told=bool(named_calls) or not _TELLING.isdisjoint(left),
        about_past=is_past or bool(_LOOKING_BACK.search(rest)),
    )


def _has_no_subject(words: set[str], history: History) -> bool:
    """Two speakers' names stand for "we": "what did Ana and Ben discuss"."""
    subject = words - _NO_SUBJECT
    return not subject or (len(subject) == 2 and subject <= {name.lower() for name in history.speakers})


def _without(text: str, cuts: Sequence[tuple[int, int, str]]) -> str:
    for start, end, kept in sorted(cuts, reverse=True):
        text = f"{text[:start].rstrip()}{' at ' + kept if kept else ''}{text[end:]}"
    return text.strip(" ,")


def _find_times(query: str, question: Question, history: History) -> list[TimePhrase]:
    """ "In March" is the latest March in which anything was said, unless the query says which."""
    times = find_times(query, question.now, question.time_zone)
    if len(times) > 1:
        return _reconcile(query, times, question)
    if not times or times[0].holiday or times[0].bound or times[0].span.start > question.now:
        return times
    if times[0].anchor in _MOST_REWINDS and not _has_turns(history, times[0].span):
        for rewind in range(_MOST_REWINDS[times[0].anchor]):
            earlier = find_times(query, question.now, question.time_zone, rewind + 1)
            if len(earlier) == 1 and _has_turns(history, earlier[0].span):
                return earlier
    return times


def _reconcile(query: str, times: list[TimePhrase], question: Question) -> list[TimePhrase]:
    """Reads one time by another: "for Christmas ... last year", "last week, as said on 6 May"."""
    if len(times) > 2:
        return times
    for this, other in (times, times[::-1]):
        is_in_year = this.anchor is Anchor.YEARLY and other.span.grain is Grain.YEAR
        is_reported = this.relative and not other.relative and _REPORTED.search(query, this.end, other.start)
        if is_in_year or is_reported:
            moment = min(other.span.end - 1, question.now) if is_in_year else other.span.start
            again = find_times(query, moment, question.time_zone, looking_back=True)
            if meant := next((phrase for phrase in again if phrase.start == this.start), None):
                return [meant, replace(other, span=meant.span) if is_in_year else other]
    return times


def _has_turns(history: History, span: Span) -> bool:
    """Whether anything was said in that time, or of it."""
    calls = history.call_ids()
    begun = bisect_left(calls, span.end, key=lambda call_id: _started_at(history, call_id))
    if begun and history.said_at[history.call_rows(calls[begun - 1])[-1]] >= span.start:
        return True
    _, events = history.events()
    return bool(((events[:, 0] >= span.start) & (events[:, 1] <= span.end)).any())


def _started_at(history: History, call_id: str) -> int:
    return int(history.said_at[history.call_rows(call_id)[0]])


def _calls_of(named: CallPhrase, question: Question, history: History) -> Sequence[str]:
    calls = history.call_ids()
    over = bisect_right(calls, question.now, key=lambda call_id: _started_at(history, call_id))
    if over > 1 and _is_present_call(calls[over - 1], question, history):
        over -= 1
    first, last = sorted(place - 1 if place > 0 else over + place for place in (named.first, named.last))
    return calls[max(first, 0) : max(last + 1, 0)]


def _is_present_call(call_id: str, question: Question, history: History) -> bool:
    if question.exclude:
        return any(call_id == excluded for excluded, _ in question.exclude)
    return bool(history.said_at[history.call_rows(call_id)[-1]] > question.now - _STILL_TALKING)


def _spans_of(call_ids: Sequence[str], history: History) -> tuple[Span, ...]:
    if not call_ids:
        return ()
    end = int(history.said_at[history.call_rows(call_ids[-1])[-1]]) + 1
    return (Span(_started_at(history, call_ids[0]), end, Grain.HOUR),)
