"""How a name sounds, so that a recogniser's spellings of it can be matched.

Soundex and Metaphone drop vowels and read every name as English: they join Tim with Tom and Marina
with Mariana, and part Siobhan from Shivon. So vowels are kept, and a name may have several readings.
"""

import re
from enum import IntEnum
from functools import lru_cache

from harkback_graph.text.lexicon import GIVEN_NAMES


def _rules(*rules: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), sound) for pattern, sound in rules]


# Each tradition: the spelling that suggests it, and how to respell that in English.
_TRADITIONS = [
    (re.compile(sign), _rules(*rules))
    for sign, rules in {
        # Irish and Scottish Gaelic
        r"[mb]h|^s(io|ea|in[e])|dh|aoi": [
            (r"[mb]h", "v"), (r"^sio", "shi"), (r"^sea(?=n)", "sha"), (r"^sea", "shay"), (r"^s(?=i|ao)", "sh"),
            (r"(?<=.)dhg?", ""), (r"aoi", "ee"), (r"ia(?=v)", "ee"), (r"(?<=v|h)an$", "on"), (r"ead$", "aid"),
            (r"(?<=ee[fv])e$", "a"), (r"ai(?=r)", "a"),
        ],
        # Spanish
        r"^j[ou]a|^j(ose$|orge|av|ime)|qu[ei]|gu[ei]": [
            (r"^j[ou]a", "wa"), (r"^j(?=ose$|orge|av|ime)", "h"), (r"qu", "k"), (r"gu(?=[ei])", "g"),
            (r"(?<=hos)e$", "ay"), (r"ge$", "hay"),
        ],
        r"^nguye": [(r"^nguye", "wi")],  # Vietnamese
        r"sz|cz|wicz|ws": [(r"sz", "sh"), (r"cz", "ch"), (r"w", "v"), (r"j", "y")],  # Polish
        r"^x|^zh|^qi": [(r"^xi?(?=[aeou])|^x", "sh"), (r"^zh", "j"), (r"^q", "ch")],  # Pinyin
        r"ch|qu": [(r"ch|qu(?=[ei])", "k"), (r"q", "k")],  # Greek, Italian, Arabic
        r"^ch|chel|sch": [(r"s?ch", "sh")],  # French, German
    }.items()
]  # fmt: skip

# Capitals stand for sounds without a letter of their own: long A and I, Sh, Ch.
_ENGLISH = _rules(
    (r"^mc", "mac"), (r"^[kgp]n", "n"), (r"^wr", "r"), (r"^wh", "w"), (r"^ps", "s"), (r"(?<=te)ph(?=en)", "v"), (r"ph", "f"),
    (r"ch(?=[rl])", "k"), (r"t?ch", "C"), (r"sh", "S"), (r"qu(?=[aeio])", "kw"), (r"^x|z", "s"), (r"x", "ks"),
    (r"c(?=[eiy])", "s"), (r"[cq]", "k"), (r"dg|g(?=eo|e$)", "j"), (r"ng$", "n"), (r"(?<=l)eigh$", "i"),
    (r"igh", "I"), (r"(?<=[aeiou])gh|(?<=[^aeiou])h|h(?![aeiouy])", ""),
    (r"(?<![aeiou])a([^aeiouy])e(?=$|l[iy])", r"A\1"), (r"(?<![aeiou])i([^aeiouyn])e$", r"I\1"),
    (r"(?<=[aeiouyAI][^aeiouy])e$|(?<=[aeiouy][^aeiouy]{2})e$", ""), (r"(ey|ie|ee|y)$", "i"),
    (r"iew|ew(?=[aeiou])|e[uw]|oo|ou|ue$", "u"), (r"a[iy]|e[iy]|ae", "A"), (r"e[ea]|ie", "i"),
    (r"a[uw](?![aeiou])|o[aw](?![aeiou])|oe$", "o"), (r"(?<=.)y|^y(?=u)", "i"), (r"(?<=j)eo", "e"), (r"^iu", "u"), (r"(.)\1+", r"\1"),
)  # fmt: skip

_VOWELS = "aeiouAI"
_WITHOUT_VOWELS = str.maketrans("", "", _VOWELS)
_UNVOICED = str.maketrans("bdgv", "ptkf", _VOWELS + "hwy")
_DOUBLED = re.compile(r"(.)\1+")
_LONGEST = 48  # letters


class Likeness(IntEnum):
    NONE = 0
    NEAR = 1  # a recogniser could take one for the other
    SAME = 2


@lru_cache(maxsize=1 << 16)
def _readings(word: str) -> tuple[str, ...]:
    spellings = [word, *(_apply(rules, word) for sign, rules in _TRADITIONS if sign.search(word))]
    return tuple(dict.fromkeys(_apply(_ENGLISH, spelling) for spelling in spellings))


def _apply(rules: list[tuple[re.Pattern[str], str]], word: str) -> str:
    for pattern, sound in rules:
        word = pattern.sub(sound, word)
    return word


def readings(key: str) -> set[str]:
    """The ways to say a phrase. One with a digit has none, so that Flat 214 is never Flat 215."""
    words = key.split()
    if not words or len(key) > _LONGEST or not key.isascii() or not all(map(str.isalpha, words)):
        return set()
    each = [_readings(word) for word in words]
    return {
        _DOUBLED.sub(r"\1", "".join(ways[min(choice, len(ways) - 1)] for ways in each))
        for choice in range(max(map(len, each)))
    }


def _outline(reading: str) -> str:
    return _DOUBLED.sub(r"\1", reading.translate(_UNVOICED))


@lru_cache(maxsize=1 << 16)
def sound_keys(key: str) -> tuple[str, ...]:
    """Phrases that sound alike share one of these, so they serve as an index; `likeness` then decides."""
    return tuple(sorted({_outline(reading) for reading in readings(key)}))


def extend_sound_key(sound_key: str, word: str) -> str:
    """The sound key of a phrase with one more word, without working out the whole again."""
    added = next(iter(sound_keys(word)), "")
    return sound_key + (added[1:] if sound_key[-1:] == added[:1] else added)


@lru_cache(maxsize=1 << 14)
def likeness(one: str, other: str) -> Likeness:
    both_names = one in GIVEN_NAMES and other in GIVEN_NAMES
    if both_names and GIVEN_NAMES[one] + GIVEN_NAMES[other] == 3:  # Daniel and Danielle
        return Likeness.NONE
    pairs = [(first, second) for first in readings(one) for second in readings(other)]
    if any(first == second for first, second in pairs):
        return Likeness.SAME
    near = any(_near(first, second, strict=both_names) for first, second in pairs)
    return Likeness.NEAR if near else Likeness.NONE


def _near(first: str, second: str, strict: bool) -> bool:
    """The longer the run of shared consonants, the more the vowels may differ."""
    outline = _outline(first)
    if outline != _outline(second) or (first[:1] in _VOWELS) != (second[:1] in _VOWELS):
        return False
    if (first[-1:] in _VOWELS or second[-1:] in _VOWELS) and first[-1:] != second[-1:]:
        return False  # Mackay and Mackie, Sandra and Sandro
    ours, theirs = ([sound for sound in reading.lower() if sound in _VOWELS] for reading in (first, second))
    if min(len(ours), len(theirs)) < 2 or abs(len(ours) - len(theirs)) > (len(outline) >= 4):
        return False
    differences = sum(a != b for a, b in zip(reversed(ours), reversed(theirs), strict=False))
    if len(outline) >= 5 and not strict:
        return differences <= max(2, len(ours) // 2)
    if first.translate(_WITHOUT_VOWELS) != second.translate(_WITHOUT_VOWELS):
        return False
    if strict or len(outline) < 3:
        return differences <= 1 and ours[0] == theirs[0]
    return differences <= len(outline) - 2
