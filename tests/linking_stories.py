"""Short histories for tests of linking.

Write `[words|label]` around a mention: mentions must share an entity exactly when they share a label.
A line is a turn, a blank line starts a new call, and "> " marks a turn of the agent.
"""

import re
from functools import cache

from harkback_graph.entities import LISTED_CONFIDENCE
from harkback_graph.linking.linker import Linker, LinksInMemory, Utterance
from harkback_graph.mentions.finder import MentionFinder
from harkback_graph.mentions.tagging import Tagger

_MARK = re.compile(r"\[([^|\]]+)\|(\w+)\]")


@cache
def finder():
    return MentionFinder(Tagger("en_core_web_sm"))


def read_story(story):
    """The utterances, and the (turn number, start, end, label) of each marked mention."""
    utterances, marks = [], []
    for call, lines in enumerate(re.split(r"\n\s*\n", story.strip())):
        for line in map(str.strip, lines.splitlines()):
            number, marked = len(utterances) + 1, line.removeprefix("> ")
            for mark in _MARK.finditer(marked):
                start = len(_MARK.sub(r"\1", marked[: mark.start()]))
                marks.append((number, start, start + len(mark[1]), mark[2]))
            utterances.append(
                Utterance(number, _MARK.sub(r"\1", marked), f"call-{call}", by_agent=line != marked)
            )
    return utterances, marks


def link(utterances, using=None, catalogue=None):
    links = LinksInMemory()
    linker = Linker(links, catalogue)
    parses = (using or finder()).parse([(utterance.text, 1000) for utterance in utterances])
    for utterance, parsed in zip(utterances, parses, strict=True):
        linker.link(utterance, parsed)
    return links.turns


def link_text(text, **options):
    return link([Utterance(1, text)], **options)[1]


def listed(text, **options):
    """The type of each mention, by its text."""
    mentions = link_text(text, **options).mentions
    return {mention.text: mention.type for mention in mentions if mention.confidence >= LISTED_CONFIDENCE}


def assert_links(story, using=None):
    utterances, marks = read_story(story)
    turns = link(utterances, using)
    found, expected = {}, {}
    for number, start, end, label in marks:
        near = [one for one in turns[number].mentions if one.start < end and start < one.end]
        best = min(near, key=lambda one: abs(one.start - start) + abs(one.end - end), default=None)
        place = f"{number}:{start} {utterances[number - 1].text[start:end]}"
        found.setdefault(best.entity if best else place, []).append(place)
        expected.setdefault(label, []).append(place)
    assert sorted(found.values()) == sorted(expected.values())
