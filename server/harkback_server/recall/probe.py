"""A topic, turned into what a history can be searched with."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from harkback_server.history.arrays import Rows, Scores, distinct
from harkback_server.history.history import History
from harkback_server.history.postings import TermIds
from harkback_server.language.embedder import Embedder, Vectors
from harkback_server.language.lexicon import load_lexicon
from harkback_server.language.terms import STOP_WORDS, content_words, stem, term_ids, terms, words
from harkback_server.recall.hits import Topic

_MOST_TERMS = 32
_MOST_SPEAKERS = 64  # the most talkative ones can be asked about by name
# Transcripts label speakers by their part or by a letter, too.
_NOT_NAMES = STOP_WORDS | {
    *"bcdefgh",
    "user",
    "caller",
    "customer",
    "agent",
    "assistant",
    "bot",
    "speaker",
    "tool",
}
_SPELT = np.array([1, 0.95, 0.95, 0.95], np.float32)  # the likeness of each of `_spellings`
_NUMBERS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMERALS = {word: str(number) for number, word in enumerate(_NUMBERS.split(), 2)}
_NUMERALS |= {numeral: word for word, numeral in _NUMERALS.items()}
_ASKING = frozenset(terms("tell say remind remember recall mention know talk discuss describe"))
_TITLES = ("dr", "doctor", "mr", "mrs", "ms", "miss", "prof", "professor", "nurse")
_MY, _YOUR = re.compile(r"\bI['’]s\b"), re.compile(r"\byou['’]s\b")
_UNHEARD_ABROAD = 0.2
_UNRELATED = 0.3  # the likeness of two words that have nothing to do with each other


@dataclass(frozen=True, slots=True)
class Probe:
    topic: Topic
    vector: Vectors
    unrelated: float  # the cosine that the embedding model gives to texts with nothing in common
    speakers: tuple[str, ...]  # those named, in the order of the query
    # By term of the query, in its order.
    weights: Scores  # how much it narrows down this history; they sum to 1
    rarity: Scores  # in everyday speech, from 0 to 1
    counts: Rows  # turns that hold it
    # The terms of the history that equal or resemble one of the query's.
    matches: TermIds  # sorted
    likeness: NDArray[np.float32]  # [match, term of the query]; 1 only for the term itself


def make_probe(history: History, topic: Topic, embedder: Embedder) -> Probe:
    speakers, text = _take_out_speakers(history, topic.text)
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
    vector = embedder.embed_query(text)
    return Probe(topic, vector, embedder.unrelated, speakers, weights, rarity, counts[:, 0], matches, table)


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


def _take_out_speakers(history: History, text: str) -> tuple[tuple[str, ...], str]:
    """People say "I" of themselves, so a speaker's name says whose turns to read, not what is in them."""
    said = set(words(text))
    names = {speaker: _name_of(speaker) for speaker, _ in history.speakers.most_common(_MOST_SPEAKERS)}
    mentions = [
        (found.start(), -found.end(), speaker, found.re)
        for speaker, name in names.items()
        if name and name[0] in said and (found := name[1].search(text))
    ]
    speakers: list[str] = []
    for _, _, speaker, pattern in sorted(mentions):
        if pattern.search(text):  # unless a namesake's fuller name has taken it
            text = pattern.sub("you" if speakers else "I", text)
            speakers.append(speaker)
    if speakers:
        text = _YOUR.sub("your", _MY.sub("my", text))
    return tuple(speakers), text


@lru_cache(maxsize=1024)
def _name_of(speaker: str) -> tuple[str, re.Pattern[str]] | None:
    """The word that a speaker goes by, and a pattern for it with any title and the rest of the name."""
    name = [word for word in words(speaker) if word not in _TITLES]
    if not name or name[0] in _NOT_NAMES or name[0].isdigit():
        return None
    first, rest = re.escape(name[0]), "".join(f"[ -]{re.escape(word)}" for word in name[1:])
    return name[0], re.compile(rf"\b(?:(?:{'|'.join(_TITLES)})\.? )?{first}(?:{rest})?\b", re.IGNORECASE)
