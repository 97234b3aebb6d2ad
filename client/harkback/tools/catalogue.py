"""Every tool, defined once. A docstring and its annotations are what the model reads."""

import json
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Annotated
from zoneinfo import ZoneInfo

from harkback.client import Client
from harkback.live.wording import words_of
from harkback.tools.tool import BadArgumentsError, Tool
from harkback.v1.core_pb2 import Role, Turn

_NOTHING = "Nothing in memory matches."
_MOST_NEIGHBOURS = 10
_MOST_RELATIONS = 20
_TURN_CHARACTERS = 600
_YEARS = range(1901, 2199)  # within what the service takes, in any zone


@dataclass(frozen=True, slots=True)
class Subject:
    """What the host fixes, and the model cannot choose."""

    client: Client
    user_id: str
    time_zone: str  # empty: the user's own
    timeout: float

    def zone(self) -> ZoneInfo:
        return ZoneInfo(
            self.time_zone or self.client.get_time_zone(self.user_id, timeout=self.timeout).time_zone
        )

    def bounds(self, first: date | None, last: date | None) -> tuple[datetime | None, datetime | None]:
        """From the start of one day to the end of another, on the user's calendar."""
        if not (first or last):
            return None, None
        if any(day.year not in _YEARS for day in (first, last) if day):
            raise BadArgumentsError(f"dates must be between the years {_YEARS[0]} and {_YEARS[-1]}")
        midnight = time(tzinfo=self.zone())
        since = datetime.combine(first, midnight) if first else None
        return since, datetime.combine(last + timedelta(days=1), midnight) if last else None


def search_memory(
    subject: Subject,
    query: Annotated[str, "What to find, in plain words. It may name a time, such as 'last spring'."],
    topics: Annotated[tuple[str, ...], "The separate things to find, if there are several."] = (),
    banks: Annotated[
        tuple[str, ...], "Only facts in these banks: identity, events, preferences, current."
    ] = (),
    since: Annotated[date | None, "Only what was said on or after this day, as YYYY-MM-DD."] = None,
    until: Annotated[date | None, "Only what was said on or before this day."] = None,
) -> str:
    """Search past conversations with this user. Use it when what you need is not in your context."""
    start, end = subject.bounds(since, until)
    search = partial(
        subject.client.recall,
        subject.user_id,
        query,
        topics=topics,
        banks=banks,
        since=start,
        until=end,
        time_zone=subject.time_zone,
        timeout=subject.timeout,
    )
    if found := search().context:
        return found
    # A model that has asked can judge a weak match, so long as it is told that it is one.
    nearest = search(min_confidence=0, limit=3).context
    return f"No good match. The nearest, which may be unrelated:\n{nearest}" if nearest else _NOTHING


def read_around_memory(
    subject: Subject,
    quote: Annotated[str, "A sentence of the memory, word for word."],
    day: Annotated[date | None, "The day it was said, as YYYY-MM-DD, if it was said more than once."] = None,
    turns: Annotated[int, f"How many turns on each side, up to {_MOST_NEIGHBOURS}. By default 3."] = 3,
) -> str:
    """Read the conversation just before and after a memory."""
    if not 0 <= turns <= _MOST_NEIGHBOURS:
        raise BadArgumentsError(f"turns must be from 0 to {_MOST_NEIGHBOURS}")
    # A quote serves as the memory's id, so no prompt has to spend tokens on ids.
    since, until = subject.bounds(day, day)
    client, user_id, timeout = subject.client, subject.user_id, subject.timeout
    found = client.recall(
        user_id, quote, since=since, until=until, hops=0, min_confidence=0, token_budget=4000, timeout=timeout
    )
    memories = [memory for memory in found.memories if memory.sources]
    if not memories:
        return _NOTHING
    quoted = set(words_of(quote))
    source = max(memories, key=lambda memory: len(quoted.intersection(words_of(memory.text)))).sources[0]
    around = client.read_around(
        user_id, source.call_id, source.turn_id, before=turns, after=turns, timeout=timeout
    )
    zone = subject.zone()
    return _as_json([_turn(turn, zone, quote) for turn in around.turns])


def follow_entity(
    subject: Subject, name: Annotated[str, "A name, or a description such as 'my sister'."]
) -> str:
    """Look up a person, pet, place or thing in this user's life: its relations and latest mentions."""
    found = subject.client.get_entity(subject.user_id, name, timeout=subject.timeout)
    names = {entity.id: entity.name for entity in found.relations.entities}
    zone = subject.zone()
    known = {
        "name": found.entity.name,
        "type": found.entity.type,
        "also_called": [*found.entity.aliases, *found.entity.descriptions],
        "relations": [
            [names[edge.subject_id], edge.predicate, names[edge.object_id]]
            for edge in found.relations.edges[:_MOST_RELATIONS]
        ],
        "latest_mentions": [
            _turn(each.turn, zone, each.mentions[0].text if each.mentions else "") for each in found.turns
        ],
    }
    return _as_json({key: value for key, value in known.items() if value})


def remember_note(subject: Subject, text: Annotated[str, "One statement that makes sense by itself."]) -> str:
    """Keep a note for later conversations. Use it when asked to remember something, or for a conclusion
    that nobody said aloud."""
    subject.client.add_note(subject.user_id, text, timeout=subject.timeout)
    return "Noted."


def describe_records(
    subject: Subject, collection: Annotated[str, "One collection's name. By default, all of them."] = ""
) -> str:
    """Show the tables of this user's records, such as bank transactions. Call it before query_records."""
    return subject.client.describe_records(subject.user_id, collection, timeout=subject.timeout).text


def query_records(subject: Subject, sql: Annotated[str, "One read-only SQLite statement."]) -> str:
    """Query this user's records with SQL, for exact sums, counts and lists."""
    return subject.client.query_records(subject.user_id, sql, timeout=subject.timeout).text


def _turn(turn: Turn, zone: ZoneInfo, focus: str) -> dict[str, object]:
    """Of a long turn, the part around `focus`."""
    start = max(0, min(turn.text.find(focus) - _TURN_CHARACTERS // 3, len(turn.text) - _TURN_CHARACTERS))
    end = start + _TURN_CHARACTERS
    shown = {
        "at": f"{turn.said_at.ToDatetime(zone):%Y-%m-%d %H:%M}",
        "role": Role.Name(turn.role).removeprefix("ROLE_").lower(),
        "speaker": turn.speaker,
        "text": "…" * (start > 0) + turn.text[start:end] + "…" * (end < len(turn.text)),
        "interrupted": turn.interrupted,
    }
    return {key: value for key, value in shown.items() if value}


def _as_json(value: object) -> str:
    """Remembered words stay inside their strings, and cannot open a chat template's tag."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


TOOLS = {
    tool.name: tool
    for tool in (
        Tool(search_memory),
        Tool(read_around_memory),
        Tool(follow_entity),
        Tool(remember_note, writes=True),
        Tool(describe_records),
        Tool(query_records),
    )
}
TOOL_NAMES = tuple(TOOLS)
