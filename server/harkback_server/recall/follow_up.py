"""Queries that lean on what was just said: "and what did she say about it?"."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harkback_server.history.history import History
from harkback_server.language.lexicon import load_lexicon
from harkback_server.language.noise import is_small_talk
from harkback_server.language.terms import content_words, stem, term_id, term_ids, words
from harkback_server.recall.hits import Topic
from harkback_server.turns import Turn

_POINTERS = frozenset(
    "he she him her his hers hes shes it its they them their theirs that those there one ones".split()  # noqa: SIM905
)
_OPENERS = ("and ", "what about ", "how about ")
# The summed rarity of its own words at which a query stands alone.
_ENOUGH, _ENOUGH_WITH_A_POINTER = 0.3, 1.5
_TURNS = 3
_CHARACTERS = 600  # from the end of each
_BORROWED = 6  # words, for a query that has none of its own


def complete(history: History, topic: Topic, recent_turns: Sequence[Turn]) -> Topic:
    """Adds the most telling words of the last few turns to a topic that does not stand alone."""
    if not recent_turns:
        return topic
    said, own = words(topic.text), {stem(word) for word in content_words(topic.text)}
    points = not _POINTERS.isdisjoint(said) or " ".join(said).startswith(_OPENERS)
    rarity = sum(load_lexicon().rarity_of(term_id(term)) for term in own)
    if rarity > (_ENOUGH_WITH_A_POINTER if points else _ENOUGH):
        return topic
    earlier = [
        turn.text for turn in recent_turns if not is_small_talk(turn.text) and words(turn.text) != said
    ]
    worth: dict[str, float] = {}
    for back, text in enumerate(reversed(earlier[-_TURNS:])):
        fresh = [word for word in content_words(text[-_CHARACTERS:]) if stem(word) not in own]
        for word, value in zip(fresh, _telling(history, [stem(word) for word in fresh]), strict=True):
            worth[word] = worth.get(word, 0) + value * 0.75**back
    ranked = sorted(worth, key=worth.__getitem__, reverse=True)[: _BORROWED - min(len(own), 3)]
    borrowed = [word for word in worth if word in ranked and worth[word] > 0.4 * worth[ranked[0]]]
    return replace(topic, text=" ".join([topic.text, *borrowed]))


def _telling(history: History, stems: list[str]) -> list[float]:
    """Rare words say what the talk is about, but only those that the history holds can find anything."""
    ids = term_ids(stems)
    rarity, _, _ = load_lexicon().look_up(ids)
    return list(rarity * np.where(history.passages.holders(ids) > 0, 1, 0.3))
