"""Finds runs of words that sound like a known name: "brook field" for Brookfield."""

from collections.abc import Iterator, Mapping, Sequence

from harkback_graph.text.lexicon import FUNCTION_WORDS, UNCOMMON, commonness
from harkback_graph.text.sounds import Likeness, extend_sound_key, likeness
from harkback_graph.text.words import Word, joined, keys_of

_MOST_WORDS = 4


def misheard_phrases(
    words: list[Word], known: Mapping[str, Sequence[str]], loosely: bool = False
) -> Iterator[tuple[int, int, str]]:
    """The first word, stop and known key of each, none overlapping. `known` lists keys by sound key.

    `loosely` suits a short list of long names, such as medicines, where chance matches are rare.
    """
    first = 0
    while first < len(words):
        best, sound = None, ""
        for stop in range(first + 1, min(first + _MOST_WORDS, len(words)) + 1):
            if stop > first + 1 and not joined(words, stop - 1):
                break
            sound = extend_sound_key(sound, words[stop - 1].key)
            for key in known.get(sound, ()):
                if _could_be(words[first:stop], key, sound, loosely):
                    best = (first, stop, key)
        if best:
            yield best
        first = best[1] if best else first + 1


def _could_be(words: list[Word], key: str, sound: str, loosely: bool) -> bool:
    heard = keys_of(words, 0, len(words))
    plain = [word.key in FUNCTION_WORDS for word in words]
    if key in (heard, *heard.split()) or all(plain):
        return False
    if len(words) == 1:
        return commonness(heard) < UNCOMMON and likeness(heard, key) > Likeness.NONE
    # Everyday words sound like some name all the time.
    if len(sound) < 2 + 2 * any(plain) or len(key) < 5 or (plain[-1] and not loosely):
        return False
    is_odd = any(commonness(word.key) < UNCOMMON for word in words) and not any(plain)
    return likeness(heard, key) >= (
        Likeness.NEAR if len(sound) >= 4 and (loosely or is_odd) else Likeness.SAME
    )
