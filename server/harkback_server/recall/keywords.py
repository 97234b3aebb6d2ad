"""A query's terms, the terms of a history that resemble them, and the turns that hold those."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harkback_server.history.arrays import Rows, Scores, distinct
from harkback_server.history.history import History
from harkback_server.history.postings import TermIds
from harkback_server.language.lexicon import load_lexicon
from harkback_server.language.terms import STOP_WORDS, content_words, stem, term_ids, terms, words

_MOST_TERMS = 32
_POSTINGS, _RELATED_POSTINGS = 4_000, 200  # the latest turns read for a term, and for one that resembles it
_SPELT = np.array([1, 0.95, 0.95, 0.95], np.float32)  # the likeness of each of `_spellings`
_NUMBERS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMERALS = {word: str(number) for number, word in enumerate(_NUMBERS.split(), 2)}
_NUMERALS |= {numeral: word for word, numeral in _NUMERALS.items()}
_ASKING = frozenset(terms("tell say remind remember recall mention know talk discuss describe"))
_UNHEARD_ABROAD = 0.2
_UNRELATED = 0.3  # the likeness of two words that have nothing to do with each other


class Keywords(NamedTuple):
    # By term of the query, in its order.
    weights: Scores  # how much it narrows down this history; they sum to 1
    rarity: Scores  # in everyday speech, from 0 to 1
    counts: Rows  # turns that hold it
    # The terms of the history that equal or resemble one of the query's.
    matches: TermIds  # sorted
    likeness: NDArray[np.float32]  # [match, term of the query]; 1 only for the term itself
    # The turns that hold any of those, latest first. Some may have been removed.
    rows: Rows
    scores: Scores


def find_keywords(history: History, text: str) -> Keywords:
    spellings = _spellings(text)
    own = term_ids(term for each in spellings for term in each).reshape(-1, len(_SPELT))
    rarity, related, likeness = load_lexicon().look_up(own[:, 0])
    is_foreign = _is_foreign(text, likeness)
    ids = np.column_stack([own, related])
    likeness = (likeness - _UNRELATED).clip(0, 0.65) / (1 - _UNRELATED)
    likeness = np.column_stack([np.tile(_SPELT, (len(own), 1)), likeness])
    counts = history.passages.holders(ids.ravel()).reshape(ids.shape)
    weights = np.log1p(len(history) / (1 + (counts * likeness**3).sum(axis=1)))

    if is_foreign:
        # With no word list to go by, a term that the history lacks is as likely to be grammar as subject.
        weights *= np.where(counts[:, 0] > 0, 1, _UNHEARD_ABROAD)
        rarity = (0.7 * weights / np.log1p(len(history))).astype(np.float32)

    present = (counts > 0) & (likeness > 0)
    matches = distinct(ids[present])
    places = matches.searchsorted(ids[present])
    table = np.zeros((len(matches), len(own)), np.float32)
    np.maximum.at(table, (places, present.nonzero()[0]), likeness[present])
    weights = (weights / max(weights.sum(), 1e-9)).astype(np.float32)
    return Keywords(
        weights, rarity, counts[:, 0], matches, table, *_holders(history, matches, table, weights)
    )


def _holders(history: History, terms: TermIds, likeness: Scores, weights: Scores) -> tuple[Rows, Scores]:
    is_exact = likeness.max(axis=1, initial=0) == 1
    matches, holders = history.passages.postings.find(terms, np.where(is_exact, _POSTINGS, _RELATED_POSTINGS))
    rows, places = np.unique(holders, return_inverse=True)
    scores = np.bincount(places, (likeness**3 @ weights)[matches], len(rows))
    # A long turn holds many words by chance.
    scores = scores / (3 + history.passages.length.values[rows] ** 0.5 / 2)
    return rows[::-1], scores[::-1]


def _spellings(text: str) -> list[tuple[str, str, str, str]]:
    """Each term, and how else it may be written: joined to a neighbour ("icecream"), or as a numeral."""
    content = content_words(text)[-_MOST_TERMS:]
    said = ["", *([word for word in content if stem(word) not in _ASKING] or content), ""]
    found = {
        stem(word): (
            stem(word),
            before and stem(before + word),
            after and stem(word + after),
            stem(_NUMERALS.get(word, "")),
        )
        for before, word, after in zip(said, said[1:], said[2:], strict=False)
    }
    return list(found.values())


def _is_foreign(text: str, likeness: NDArray[np.float32]) -> bool:
    """Whether much of it is neither English grammar nor in the lexicon."""
    unknown = np.count_nonzero(likeness.max(axis=1, initial=0) == 0)
    return bool(unknown >= 2 and unknown > 2 * sum(word in STOP_WORDS for word in words(text)))
