"""Finding entities by what they are called."""

from collections.abc import Collection

import numpy as np
from rapidfuzz import fuzz, process

from harkback_graph.columns import Floats, Integers
from harkback_graph.entities import Form
from harkback_graph.text.sounds import likeness
from harkback_graph.text.words import key_of
from harkback_graph.user_graph import UserGraph

_WHOLE, _WORDS, _WORD_START, _INSIDE = 4, 3, 2, 1
_NEAR_SPELLING = 75  # of 100
_READ = 100
_PARTICULAR = 8


def most_prominent(graph: UserGraph, limit: int | None = None) -> list[int]:
    """The listed entities in most turns. A name or a known type counts for more than a plain noun."""
    nodes = np.flatnonzero(graph.listed_counts)
    is_particular = (graph.name_counts[nodes] > 0) | (graph.typed_counts[nodes] > 0)
    prominence = graph.turn_counts[nodes] * np.where(is_particular, _PARTICULAR, 1)
    ranked: list[int] = nodes[np.argsort(-prominence, kind="stable")[:limit]].tolist()
    return ranked


def find_entities(
    graph: UserGraph, query: str, types: Collection[str] = (), include_weak: bool = False
) -> Integers:
    """Nodes, the best match first, and among equals the most mentioned."""
    nodes = np.flatnonzero(graph.mention_counts if include_weak else graph.listed_counts)
    nodes = nodes[np.argsort(-graph.mention_counts[nodes], kind="stable")]
    if query := " ".join(query.casefold().split()):
        for match in (_containing, _spelt_like, _sounding_like):
            scores = _best_for_each_node(graph, match(query, graph.texts.values))[nodes]
            if scores.any():
                break
        nodes = nodes[np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]]
    if types:
        typed = graph.mentions["node"][np.isin(graph.mentions["type"], graph.kinds.known(types))]
        nodes = nodes[np.isin(nodes, typed)]
        nodes = nodes[np.array([graph.entity(node).type in types for node in nodes.tolist()], np.bool_)]
    return nodes


def resolve_entity(graph: UserGraph, id_or_name: str) -> int | None:
    if (node := graph.node(id_or_name)) is not None:
        return node
    for include_weak in (False, True):
        if len(found := find_entities(graph, id_or_name, include_weak=include_weak)):
            return int(found[0])
    return None


def _containing(query: str, texts: list[str]) -> Floats:
    scores = np.zeros(len(texts), np.float32)
    for code, text in enumerate(map(str.casefold, texts)):
        if query in text:
            closeness = (text == query, f" {query} " in f" {text} ", f" {query}" in f" {text}", True)
            scores[code] = (_WHOLE, _WORDS, _WORD_START, _INSIDE)[closeness.index(True)]
    return scores


def _spelt_like(query: str, texts: list[str]) -> Floats:
    if any(map(str.isdigit, query)):  # Flat 214 is no misspelling of Flat 215
        return np.zeros(len(texts), np.float32)
    scores: Floats = process.cdist(
        [query], texts, scorer=fuzz.ratio, processor=str.casefold, score_cutoff=_NEAR_SPELLING
    )[0]
    return scores


def _sounding_like(query: str, texts: list[str]) -> Floats:
    """Reading a name aloud is slow, so only the texts nearest in spelling are read."""
    scores = np.zeros(len(texts), np.float32)
    for text, _, code in process.extract(
        query, texts, scorer=fuzz.ratio, processor=str.casefold, limit=_READ
    ):
        scores[code] = likeness(key_of(query), key_of(text))
    return scores


def _best_for_each_node(graph: UserGraph, by_text: Floats) -> Floats:
    best = np.zeros(len(graph.mention_counts), np.float32)
    mentions, labels = graph.mentions, graph.labels
    for table, usable in ((mentions, mentions["form"] != Form.PRONOUN), (labels, True)):
        rows = np.flatnonzero((by_text > 0)[table["text"]] & table["live"] & usable)
        np.maximum.at(best, table["node"][rows], by_text[table["text"][rows]])
    return best
