"""Finds runs of words that sound like a known name: "rowan lee" for Rowanlea."""

from collections.abc import Iterator, Mapping, Sequence

from harkback_graph.text.lexicon import FUNCTION_WORDS, UNCOMMON, commonness
from harkback_graph.text.sounds import Likeness, extend_sound_key, likeness
from harkback_graph.text.words import Word, joined, keys_of

_MOST_WORDS = 4


def misheard_phrases(words: list[Word], known: Mapping[str, Sequence[str]]) -> Iterator[tuple[int, int, str]]:
    """The first word, stop and known key of each, none overlapping. `known` lists keys by sound key."""
    first = 0
    while first < len(words):
        best, sound = None, ""
        for stop in range(first + 1, min(first + _MOST_WORDS, len(words)) + 1):
            if stop > first + 1 and not joined(words, stop - 1):
                break
            sound = extend_sound_key(sound, words[stop - 1].key)
            for key in known.get(sound, ()):
                if _could_be(words[first:stop], keys_of(words, first, stop), key, sound):
                    best = (first, stop, key)
        if best:
            yield best
        first = best[1] if best else first + 1


def _could_be(words: list[Word], heard: str, key: str, sound: str) -> bool:
    if heard == key or key in heard.split() or all(word.key in FUNCTION_WORDS for word in words):
        return False
    if len(words) == 1:
        return commonness(heard) < UNCOMMON and likeness(heard, key) > Likeness.NONE
    # Everyday words sound like some short name all the time.
    plain = any(word.key in FUNCTION_WORDS for word in words)
    if len(sound) < 2 + 2 * plain or len(key) < 5:
        return False
    return likeness(heard, key) >= (Likeness.NEAR if len(sound) >= 4 else Likeness.SAME)
