"""The words of a text as keyword search sees them."""

import re
import threading
import unicodedata
import zlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import Stemmer
from numpy.typing import NDArray

STOP_WORDS = frozenset(
    """
    a about above after again against ah all also am an and any anybody anyone anything are arent as at be
    because been before being below between both but by can cannot cant could couldnt did didnt do does doesnt
    doing dont down during each else er erm even ever every few for from further had hadnt has hasnt have
    havent having he her here heres hers herself hes hey hi him himself his hm hmm how however hows i if im in
    into is isnt it its itself ive just let lets many me might mine mm more most much must my myself no nor
    not now of off oh ok okay on once only onto or other our ours ourselves out over own please quite rather
    really same shall she shes should shouldnt so some somebody someone something such than that thats the
    their theirs them themselves then there theres these they theyd theyll theyre theyve this those though
    through to too uh um under until up upon us very was wasnt we were werent weve what whats when where
    wheres whether which while who whom whos whose why will with without would wouldnt wow yeah yep yes yet
    you youd youll your youre yours yourself yourselves youve
    """.split()  # noqa: SIM905
)

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces. Hangul joins its particles to the word.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
)
_VOWEL_SIGNS = "\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # `\w` would break words at these
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_WORD = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]|[{_VOWEL_SIGNS}])+|[{_EMOJI}])")
_CLITIC = re.compile(r"(?<=\w)['’](?:s|d|m|ll|re|ve)\b|(?<=n)['’](?=t\b)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST = 40  # characters; longer runs are hashes or URLs, and their start is enough

# Questions use the plain form ("what did I buy") and answers the past ("I bought"), which no stemmer joins.
IRREGULAR_FORMS = dict(
    pair.split(":")
    for pair in """
    ate:eat eaten:eat became:become began:begin begun:begin bitten:bite blew:blow bought:buy broke:break
    broken:break brought:bring built:build burnt:burn came:come caught:catch children:child chose:choose
    chosen:choose drank:drink drawn:draw drew:draw driven:drive drove:drive dug:dig fallen:fall fed:feed
    feet:foot fell:fall felt:feel flew:fly flown:fly forgot:forget forgotten:forget fought:fight found:find
    froze:freeze frozen:freeze gave:give given:give gone:go got:get gotten:get grew:grow grown:grow heard:hear
    held:hold hid:hide hidden:hide hung:hang kept:keep knew:know known:know learnt:learn led:lead lent:lend
    lost:lose made:make meant:mean men:man met:meet mice:mouse paid:pay ran:run rang:ring ridden:ride
    rode:ride said:say sang:sing sat:sit saw:see seen:see sent:send shot:shoot slept:sleep sold:sell
    spent:spend spoke:speak spoken:speak stole:steal stolen:steal stood:stand stuck:stick stung:sting
    sung:sing swam:swim taken:take taught:teach teeth:tooth thought:think threw:throw thrown:throw told:tell
    took:take tore:tear torn:tear went:go wives:wife woke:wake women:woman won:win wore:wear worn:wear
    written:write wrote:write
    """.split()  # noqa: SIM905
)

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def words(text: str) -> list[str]:
    """Lower-case words in order. A script without spaces gives its characters and each pair of them."""
    found: list[str] = []
    for unspaced, word in _WORD.findall(_CLITIC.sub("", unicodedata.normalize("NFKC", text).casefold())):
        if word:
            found.append(word[:_LONGEST])
        else:
            found += unspaced
            found += (unspaced[start : start + 2] for start in range(len(unspaced) - 1))
    return found


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    plain = word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    with _stemmer_lock:
        return str(_stemmer.stemWord(IRREGULAR_FORMS.get(plain, plain)))


def terms(text: str) -> list[str]:
    """Stems in order, without stop words."""
    return [stem(word) for word in content_words(text)]


def term_id(term: str) -> int:
    """A hash, so that a history loads without building a dictionary of its words."""
    return zlib.crc32(term.encode())


def term_ids(terms: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([term_id(term) for term in terms], np.uint32)
