"""Makes a new turn from an indexed one, without the models.

Its names are spelt anew, so that entities and words grow with the history. It ends with a few words of
another turn and leans toward that turn's vector, so that every labelled turn has near rivals.
"""

import random
import string
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from bench.stores.seed import SeedTurn
from harkback_graph.entities import Form, Mention
from harkback_server.language.analysis import PASSAGE, TERM, Analysis
from harkback_server.language.terms import content_words, stem, term_id, terms

_BORROWED_WORDS = 3
_LEAN = 0.6  # leaves a cosine of about .86 with the turn's own vector, and .5 with the other's

Spelling = dict[int, int]


def new_spelling(chance: random.Random) -> Spelling:
    """Swaps letters one for one, so that offsets hold."""
    vowels = "aeiou"
    consonants = "".join(letter for letter in string.ascii_lowercase if letter not in vowels)
    old = vowels + consonants
    new = "".join(chance.sample(vowels, len(vowels)) + chance.sample(consonants, len(consonants)))
    return str.maketrans(old + old.upper(), new + new.upper())


class Varier:
    def __init__(self, lenders: Sequence[SeedTurn], width: int, chance: random.Random) -> None:
        self._width, self._chance = width, chance
        self._loans = [
            (words, _LEAN * self._vectors(each.analysis)[0])
            for each in lenders
            if each.analysis.vectors and (words := content_words(each.turn.text))
        ]

    def vary(self, seed: SeedTurn, spelling: Spelling) -> SeedTurn:
        text, analysis, links = seed.turn.text, seed.analysis, seed.links
        if not analysis.vectors:  # noise
            return seed
        passages, ids = np.frombuffer(analysis.passages, PASSAGE).copy(), analysis.terms
        if names := [mention for mention in links.mentions if mention.form == Form.NAME]:
            for name in names:
                text = text[: name.start] + name.text.translate(spelling) + text[name.end :]
            mentions = tuple(_respelt(mention, spelling) for mention in links.mentions)
            links = replace(links, mentions=mentions)
            ends = passages["end"].tolist()
            found = [terms(text[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
            passages["term_count"] = list(map(len, found))
            ids = _packed([term for some in found for term in some])

        words, pull = self._chance.choice(self._loans)
        start = self._chance.randrange(max(len(words) - _BORROWED_WORDS, 0) + 1)
        borrowed = words[start : start + _BORROWED_WORDS]
        text = f"{text} {' '.join(borrowed)}"
        passages["end"][-1] = len(text)
        passages["term_count"][-1] += len(borrowed)
        vectors = self._vectors(analysis) + pull
        vectors *= 127 / np.abs(vectors).max(axis=1, keepdims=True)
        ids += _packed(list(map(stem, borrowed)))
        analysis = Analysis(passages.tobytes(), ids, analysis.events, vectors.astype(np.int8).tobytes())
        return SeedTurn(replace(seed.turn, text=text), analysis, seed.parse, links)

    def _vectors(self, analysis: Analysis) -> np.ndarray:
        vectors = np.frombuffer(analysis.vectors, np.int8).reshape(-1, self._width).astype(np.float32)
        return vectors / np.sqrt((vectors * vectors).sum(axis=1, keepdims=True))


def _respelt(mention: Mention, spelling: Spelling) -> Mention:
    if mention.form != Form.NAME:
        return mention
    text, key = mention.text.translate(spelling), mention.key.translate(spelling)
    return replace(mention, text=text, key=key)


def _packed(stems: Sequence[str]) -> bytes:
    return np.array([term_id(each) for each in stems], TERM).tobytes()
