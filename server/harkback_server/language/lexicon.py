"""English words that mean much the same, so that "dog" finds "puppy" without a model run for each word."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

LEXICON_FILE = Path(__file__).with_name("lexicon.npz")  # made by bench/build_lexicon.py


@dataclass(frozen=True, slots=True)
class Lexicon:
    terms: NDArray[np.uint32]  # sorted ids
    rarity: NDArray[np.uint8]  # in everyday speech, in hundredths
    related: NDArray[np.uint16]  # for each term, places in `terms`
    likeness: NDArray[np.uint8]  # of each related term, in hundredths

    def rarity_of(self, term: int) -> float:
        """As `look_up` gives it. For a few terms, numpy would take ten times as long."""
        place = min(bisect_left(self.terms.data, term), len(self.terms) - 1)
        return self.rarity.item(place) / 100 if self.terms.item(place) == term else 1.0

    def look_up(
        self, terms: NDArray[np.uint32]
    ) -> tuple[NDArray[np.float32], NDArray[np.uint32], NDArray[np.float32]]:
        """Each term's rarity, related terms and their likeness. An unknown term is rare, and like nothing."""
        places = np.minimum(self.terms.searchsorted(terms), len(self.terms) - 1)
        known = self.terms[places] == terms
        rarity = (np.where(known, self.rarity[places], 100) / 100).astype(np.float32)
        likeness = (self.likeness[places] * known[:, None]).astype(np.float32) / 100
        return rarity, self.terms[self.related[places]], likeness


@cache
def load_lexicon() -> Lexicon:
    with np.load(LEXICON_FILE) as arrays:
        return Lexicon(**arrays)
