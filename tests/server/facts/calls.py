"""Short ways to write calls for tests of facts and episodes."""

import re
from datetime import UTC, datetime

import harkback
from harkback_server.episodes.episode import Episode
from harkback_server.facts.distilling import Material, distil_episodes
from harkback_server.facts.settings import DEFAULT_BANKS
from harkback_server.facts.view import FactView
from harkback_server.turns import SECOND, Role, Turn

AGENT = "agent: "


def day(year, month=3, of_month=12):
    return datetime(year, month, of_month, 12, tzinfo=UTC)


def turns_of(*lines, at=None, first_number=1, speaker=""):
    said_at = int((at or day(2021)).timestamp()) * SECOND
    return [
        Turn(
            f"call-{said_at}",
            str(place),
            line.removeprefix(AGENT),
            said_at,
            Role.AGENT if line.startswith(AGENT) else Role.USER,
            speaker,
            number=first_number + place,
            arrival=first_number + place,
        )
        for place, line in enumerate(lines)
    ]


def view_of(*lines, order=None):
    """Each line is a call of its own, a year after the one before. `order` is that of their arrival."""
    view = FactView()
    for number, place in enumerate(order or range(len(lines)), 1):
        [turn] = turns_of(lines[place], at=day(2010 + place), first_number=number)
        episode = Episode(turn.call_id, (number,), "", (turn.said_at, number), (turn.said_at, number))
        view.replace({number: distil_episodes([Material(episode, [turn])], "UTC", DEFAULT_BANKS)[0]})
    return view


def say(client, user, call_id, at, *lines):
    turns = [
        harkback.Turn(
            id=str(place),
            text=line.removeprefix(AGENT),
            role="agent" if line.startswith(AGENT) else "user",
            said_at=at,
        )
        for place, line in enumerate(lines)
    ]
    client.remember(user, call_id, turns)


def fact_texts(client, user, **options):
    return [fact.text for fact in client.list_facts(user, **options)]


def read_pairs(path):
    """Each is the earlier words, whether the later ones should retire them, and the later words."""
    lines = (line for line in path.read_text().splitlines() if not line.startswith("#"))
    return [(old, sign == ">", new) for old, sign, new in (re.split(r" ([>+]) ", line) for line in lines)]


def is_retired(old, new):
    """None if no fact was drawn from the earlier words."""
    view = view_of(old, new)
    return view.past_since(1) is not None if 1 in view.statements_from else None
