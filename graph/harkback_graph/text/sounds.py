"""How a name sounds, so that a recogniser's spellings of it can be matched.

Soundex and Metaphone drop vowels and read every name as English: they join Tim with Tom and Marina
with Mariana, and part Siobhan from Shivon. So vowels are kept, and a name may have several readings.
"""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import zip_longest

from harkback_graph.text.lexicon import GIVEN_NAMES, RARE, commonness


def _rules(written: str) -> list[tuple[re.Pattern[str], str]]:
    """Each rule is `pattern>sound`. They apply in order."""
    return [(re.compile(pattern), sound) for pattern, sound in (rule.split(">") for rule in written.split())]


# Each tradition: the spelling that suggests it, and how to respell that in English.
_TRADITIONS = [
    (re.compile(sign), _rules(rules))
    for sign, rules in {
        # Irish and Scottish Gaelic
        "[mb]h|^s(io|ea|in[e])|dh|aoi": "[mb]h>v ^sio>shi ^sea(?=n)>sha ^sea>shay ^s(?=i|ao)>sh (?<=.)dhg?> "
        "aoi>ee ia(?=v)>ee (?<=v|h)an$>on ead$>aid (?<=ee[fv])e$>a ai(?=r)>a",
        # Spanish
        "^j[ou]a|^j(ose$|orge|av|ime)|^xi|[qg]u[ei]": "^j[ou]a>wa ^j(?=ose$|orge|av|ime)|^x>h qu>k "
        "gu(?=[ei])>g (?<=hos)e$>ay ge$>hay",
        "^nguye": "^nguye>wi",  # Vietnamese
        "sz|cz|wicz|ws": "sz>sh cz>ch w>v j>y",  # Polish
        "^x|^zh|^qi": "^xi?(?=[aeou])|^x>sh ^zh>j ^q>ch",  # Pinyin
        "ch|qu": "ch|qu(?=[ei])>k q>k",  # Greek, Italian, Arabic
        "^ch|chel|sch": "s?ch>sh",  # French, German
        "ei": "ei>ee",
    }.items()
]

# Capitals stand for sounds without a letter of their own: long A and I, Sh, Ch.
_ENGLISH = _rules(
    r"^mc>mac ^[kgp]n>n ^wr>r ^wh>w ^ps>s (?<=te)ph(?=en)>v ph>f ch(?=[rl])>k t?ch>C sh>S qu(?=[aeio])>kw "
    r"^x|z>s x>ks c(?=[eiy])>s [cq]>k dg|g(?=eo|e$)>j ng$>n (?<=l)eigh$>i eey>ee igh>I eh(?=[^aeiouy])>A "
    r"(?<=[aeiou])gh|(?<=[^aeiou])h|h(?![aeiouy])> "
    r"(?<![aeiou])a([^aeiouy])e(?=$|l[iy])>A\1 (?<![aeiou])i([^aeiouyn])e$>I\1 "
    r"(?<=[aeiouyAI][^aeiouy])e$|(?<=[aeiouy][^aeiouy]{2})e$> (ey|ie|ee|y)$>i "
    r"iew|ew(?=[aeiou])|e[uw]|oo|ou|ue$>u a[iy]|e[iy]|ae>A e[ea]|ie>i "
    r"a[uw](?![aeiou])|o[aw](?![aeiou])|oe$>o "
    r"(?<=[aeiou])y(?=[aeiou])> (?<=.)y|^y(?=u)>i (?<=j)eo>e ^iu>u (.)\1+>\1"
)

_VOWELS = "aeiouAI"
_CLOSE_VOWELS = [set(pair) for pair in ("ei", "eA", "aA", "iI")]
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
    if word.endswith("e") and len(word) > 5 and commonness(word) < RARE:
        spellings.append(word + "e")  # outside English, a last "e" is sounded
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
    ours, theirs = one.split(), other.split()
    if len(ours) == len(theirs) > 1:  # a shared surname must not carry Tim over to Tom
        return min(likeness(a, b) if a != b else Likeness.SAME for a, b in zip(ours, theirs, strict=True))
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
        return False  # Sandra and Sandro
    ours, theirs = ([sound for sound in reading if sound in _VOWELS] for reading in (first, second))
    if min(len(ours), len(theirs)) < 2 or abs(len(ours) - len(theirs)) > (len(outline) >= 4):
        return False
    pairs = zip(reversed(ours), reversed(theirs), strict=False)
    differences = [{a, b} for a, b in pairs if a != b]
    consonants = [reading.translate(_WITHOUT_VOWELS) for reading in (first, second)]
    if len(outline) >= 5 and not strict:
        return len(differences) <= 2 and sum(a != b for a, b in zip_longest(*consonants)) <= 1
    if consonants[0] != consonants[1]:
        return False
    if strict or len(outline) < 3:
        close = not strict and {ours[0], theirs[0]} in _CLOSE_VOWELS
        return len(differences) <= 1 and (ours[0] == theirs[0] or close)
    return len(differences) <= len(outline) - 2
