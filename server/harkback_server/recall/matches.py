"""How well each passage of some turns matches a topic, on its own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harkback_server.history.arrays import Rows, Scores, best, offsets
from harkback_server.history.history import History
from harkback_server.recall.probe import Probe

_LOW_BITS = 2**12 - 1
_FEEDBACK = 4  # the best passages, which stand in for the answer


@dataclass(frozen=True, slots=True)
class Matches:
    # By turn.
    rows: Rows  # sorted
    starts: Rows  # of its passages in the arrays below
    counts: NDArray[np.int32]
    strongest: Rows  # the place of its best passage
    # By passage.
    passages: Rows
    cosine: Scores  # about 0 for unrelated texts, whatever the model
    centred: Scores  # the cosine, without what all of this user's talk has in common
    typical: Scores  # how like the rest of this user's talk it is
    echo: Scores  # how like the best other passages it is
    near: NDArray[np.float32]  # [passage, term of the query]: the likeness of its nearest term
    share: Scores  # of its terms that match
    phrases: Scores  # how many matching terms stand side by side
    strength: Scores  # meaning and words together, to choose among a turn's passages


def match(history: History, probe: Probe, rows: Rows) -> Matches:
    store = history.passages
    counts = store.count.values[rows]
    passages = store.of(rows)
    near, share, phrases = _match_terms(history, probe, passages)
    covered = near**2 @ probe.keywords.weights

    centre, query = store.centre(), probe.vector
    cosine, typical = store.cosines(passages, query, centre)
    common = centre @ centre
    lengths = np.sqrt(np.maximum(1 - 2 * typical + common, 1e-6))
    query_length = np.sqrt(max(1 - 2 * (query @ centre) + common, 1e-6))
    embedded = store.scale.values[passages] > 0
    centred = (cosine - typical - query @ centre + common) / (lengths * query_length) * embedded
    cosine = (cosine - probe.unrelated) / (1 - probe.unrelated) * embedded
    typical = (typical / max(common, 1e-6) - 1).clip(-1, 1) * embedded
    if not embedded.all():
        # Until the indexer reaches a turn, its words have to stand in for its meaning.
        waiting = ~history.analysed[rows].repeat(counts)
        cosine[waiting] = 0.1 + 0.5 * covered[waiting]
        centred[waiting] = 0.5 * covered[waiting]

    strength = centred + 0.5 * covered
    top = best(strength, _FEEDBACK)
    pull = np.exp(8 * (strength[top] - strength[top[0]])) * embedded[top]
    feedback = (pull / lengths[top]) @ (store.vectors(passages[top]) - centre)
    echo = (store.cosines(passages, feedback)[0] - centre @ feedback) / lengths
    echo[top] -= pull
    others = np.full(len(echo), pull.sum())
    others[top] -= pull
    echo = echo / (others + 0.2) * embedded
    starts = offsets(counts)
    peaks = np.flatnonzero(strength == np.maximum.reduceat(strength, starts).repeat(counts))
    by_turn = (rows, starts, counts, peaks[peaks.searchsorted(starts)])
    return Matches(*by_turn, passages, cosine, centred, typical, echo, near, share, phrases, strength)


def _match_terms(
    history: History, probe: Probe, passages: Rows
) -> tuple[NDArray[np.float32], Scores, Scores]:
    near = np.zeros((len(passages), len(probe.keywords.weights)), np.float32)
    if not len(probe.keywords.matches):
        return near, np.zeros(len(passages), np.float32), np.zeros(len(passages), np.float32)
    lengths = history.passages.term_count.values[passages]
    terms = history.passages.terms(passages)
    # Few terms match, and a table of the ids' low bits rules out the rest faster than a search would.
    sieve = np.zeros(_LOW_BITS + 1, np.bool_)
    sieve[probe.keywords.matches & _LOW_BITS] = True
    found = np.flatnonzero(sieve.take(terms & _LOW_BITS))
    places = probe.keywords.matches.searchsorted(terms[found])
    is_match = probe.keywords.matches.take(places, mode="clip") == terms[found]
    found, places = found[is_match], places[is_match]
    holders = lengths.cumsum().searchsorted(found, "right")
    likeness = probe.keywords.likeness[places]
    cells = holders[:, None] * near.shape[1] + np.arange(near.shape[1])
    np.maximum.at(near.ravel(), cells.ravel(), likeness.ravel())
    closest = likeness.max(axis=1) ** 2
    share = np.bincount(holders, closest, len(passages)) / (lengths + 2)
    paired = (found[1:] - found[:-1] == 1) & (holders[1:] == holders[:-1])
    phrases = np.bincount(holders[1:], paired * closest[1:] * closest[:-1], len(passages))
    return near, share.astype(np.float32), phrases.astype(np.float32)
