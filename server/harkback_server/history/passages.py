"""The passages of one user's turns, with their terms, traits and vectors."""

from collections.abc import Sequence

import numpy as np

from harkback_server.history.arrays import Column, Rows, Scores, offsets, runs
from harkback_server.history.postings import Postings, TermIds
from harkback_server.language.analysis import PASSAGE, TERM, Analysis
from harkback_server.language.embedder import Vectors

_BLOCK = 256  # vectors turned to floats at a time, few enough to stay in the processor's cache


class Passages:
    def __init__(self, width: int) -> None:
        # Removed turns stay in the postings, which are slow to cut into: no search allows their rows.
        self.postings = Postings()
        self._removed = Postings()
        # By row. A turn has no passages until its words are read, and none once it is removed.
        self.first = Column(np.int64)
        self.count = Column(np.int32)
        self.length = Column(np.int32)  # in terms
        self.new_terms = Column(np.int32)  # how many terms no earlier turn had
        # By passage.
        self.end = Column(np.int32)  # in characters; a passage starts where the one before it ends
        self.traits = Column(np.uint32)
        self.first_term = Column(np.int64)
        self.term_count = Column(np.int32)
        self.scale = Column(np.float32)  # makes its vector a unit one; 0 while it has none
        self._vectors = Column(np.int8, width)
        self._terms = Column(np.uint32)
        self._vector_sum = np.zeros(width)
        self.vector_count = 0

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in vars(self).values() if isinstance(part, Column | Postings))

    def add_rows(self, count: int) -> None:
        for column in (self.first, self.count, self.length, self.new_terms):
            column.grow(count)

    def add_words(self, rows: Rows, analyses: Sequence[Analysis]) -> None:
        passages = np.frombuffer(b"".join([analysis.passages for analysis in analyses]), PASSAGE)
        terms = np.frombuffer(b"".join([analysis.terms for analysis in analyses]), TERM)
        counts = np.array([len(analysis.passages) for analysis in analyses], np.int64) // PASSAGE.itemsize
        self.first.values[rows] = len(self.end.values) + offsets(counts)
        self.count.values[rows] = counts
        self.end.extend(passages["end"])
        self.traits.extend(passages["traits"])
        self.first_term.extend(len(self._terms.values) + offsets(passages["term_count"]))
        self.term_count.extend(passages["term_count"])
        self.scale.grow(len(passages))
        self._vectors.grow(len(passages))
        self._terms.extend(terms)
        holders = rows.repeat(counts).repeat(passages["term_count"])
        np.add.at(self.length.values, holders, np.int32(1))
        np.add.at(self.new_terms.values, self.postings.add(terms, holders), np.int32(1))

    def add_vectors(self, rows: Rows, analyses: Sequence[Analysis]) -> None:
        """For rows that have their words."""
        passages = self.of(rows)
        packed = np.frombuffer(b"".join([analysis.vectors for analysis in analyses]), np.int8)
        self._vectors.values[passages] = vectors = packed.reshape(len(passages), len(self._vector_sum))
        for start in range(0, len(passages), _BLOCK):
            block = vectors[start : start + _BLOCK].astype(np.float32)
            scale = 1 / np.sqrt(np.einsum("ij,ij->i", block, block)).clip(1)
            self.scale.values[passages[start : start + _BLOCK]] = scale
            self._vector_sum += scale @ block
        self.vector_count += len(passages)

    def remove(self, rows: Rows) -> None:
        passages = self.of(rows)
        self._removed.add(self.terms(passages), rows.repeat(self.length.values[rows]))
        self._vector_sum -= self.vectors(passages).sum(axis=0)
        self.vector_count -= int(np.count_nonzero(self.scale.values[passages]))
        self._vectors.values[passages] = 0
        self.count.values[rows] = 0

    def holders(self, terms: TermIds) -> Rows:
        """How many turns hold each term."""
        return self.postings.count(terms) - self._removed.count(terms)

    def of(self, rows: Rows) -> Rows:
        """The passages of these turns, turn after turn."""
        return runs(self.first.values[rows], self.count.values[rows])

    def terms(self, passages: Rows) -> TermIds:
        """The terms of these passages, passage after passage."""
        return self._terms.values[runs(self.first_term.values[passages], self.term_count.values[passages])]

    def vectors(self, passages: Rows) -> Vectors:
        """Unit vectors, and zeros for passages that have none."""
        vectors = self._vectors.values.take(passages, axis=0).astype(np.float32)
        vectors *= self.scale.values[passages, None]
        return vectors

    def cosines(self, passages: Rows, *vectors: Vectors) -> Scores:
        """A row for each vector, and a column for each passage."""
        products = np.empty((len(vectors), len(passages)), np.float32)
        for start in range(0, len(passages), _BLOCK):
            block = self._vectors.values.take(passages[start : start + _BLOCK], axis=0).astype(np.float32)
            for line, vector in zip(products, vectors, strict=True):
                line[start : start + _BLOCK] = block @ vector
        return products * self.scale.values[passages]

    def centre(self) -> Vectors:
        """What all of this user's talk has in common. It is held near zero until there is enough of it."""
        return (self._vector_sum / (self.vector_count + 30)).astype(np.float32)
