"""Builds the table of related English words that ships with the package.

    python bench/build_lexicon.py

The words are the embedding model's own and the commonest of pyspellchecker's list, whose counts come from
OpenSubtitles. Each is embedded alone, and keeps its nearest neighbours.
"""

from collections import Counter

import numpy as np
from rich.progress import track
from spellchecker import SpellChecker

from harkback_server.language.embedder import load_embedder, unit
from harkback_server.language.lexicon import LEXICON_FILE
from harkback_server.language.onnx_model import OnnxModel
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.language.terms import STOP_WORDS, stem, term_id

SPOKEN_WORDS = 32_000
NEIGHBOURS = 40


def choose_words(settings: EmbeddingSettings) -> tuple[list[str], list[int]]:
    """The commonest spelling of each stem, and the stem's count, in the order of their ids."""
    spoken = Counter(SpellChecker().word_frequency.dictionary)
    known = OnnxModel(settings.model, settings.file, "model").tokenizer.get_vocab()
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for word in dict.fromkeys([*dict(spoken.most_common(SPOKEN_WORDS)), *sorted(known, key=known.get)]):
        if word.isalpha() and word.isascii() and len(word) > 1 and word not in STOP_WORDS:
            spellings.setdefault(stem(word), word)
            counts[stem(word)] += spoken[word]
    stems = sorted(spellings, key=term_id)
    return [spellings[each] for each in stems], [counts[each] for each in stems]


def save(words: list[str], counts: list[int], vectors: np.ndarray) -> None:
    vectors = unit(vectors - vectors.mean(axis=0))
    related, likeness = [], []
    for start in range(0, len(words), 1000):
        cosines = vectors[start : start + 1000] @ vectors.T
        np.fill_diagonal(cosines[:, start:], -1)
        related.append(np.sort(np.argpartition(-cosines, NEIGHBOURS)[:, :NEIGHBOURS]))
        likeness.append(np.take_along_axis(cosines, related[-1], axis=1))
    rarity = np.log((max(counts) + 100) / (np.array(counts) + 100))
    np.savez_compressed(
        LEXICON_FILE,
        terms=np.array([term_id(stem(word)) for word in words], np.uint32),
        rarity=(100 * rarity / rarity.max()).round().astype(np.uint8),
        related=np.concatenate(related).astype(np.uint16),
        likeness=(100 * np.concatenate(likeness)).round().astype(np.uint8),
    )


def main() -> None:
    settings = EmbeddingSettings()
    embedder = load_embedder(settings)
    words, counts = choose_words(settings)
    save(words, counts, np.array([embedder.embed_query(word) for word in track(words, "Embedding")]))


if __name__ == "__main__":
    main()
