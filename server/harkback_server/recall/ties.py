"""One hop: the turns that share an entity with some others, and the signals of how closely each is tied."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from harkback_graph.columns import Floats, Integers, best_of_each
from harkback_graph.entities import Form
from harkback_graph.expansion import cross, leads_onward, mentions_in
from harkback_graph.user_graph import UserGraph
from harkback_server.history.arrays import Rows, best, runs
from harkback_server.history.history import History
from harkback_server.language.embedder import unit
from harkback_server.language.lexicon import load_lexicon
from harkback_server.language.terms import term_ids, terms
from harkback_server.recall.hits import Allowed
from harkback_server.recall.probe import Probe

QUERY = -1  # the row of a hop that starts from the query itself

_MOST_TIES = 96  # in one hop
_HUB_DAMPING = 1.4  # chooses among too many ties; the fitted weight of `degree` is about the same
_RARE_WORD, _FEW_TURNS = 0.7, 4


@dataclass(frozen=True, slots=True)
class Ties:
    origins: Integers  # places among the rows that the hop starts from
    nodes: Integers
    rows: Rows
    signals: dict[str, Floats]


def find_ties(
    history: History,
    graph: UserGraph,
    probe: Probe,
    allowed: Allowed,
    starts: Rows,
    strengths: Floats,
    named: Integers,
) -> Ties | None:
    """`starts` are distinct rows, and `QUERY` may come last. `named` are the mentions that the query names."""
    table, numbers = graph.mentions, history.numbers[starts[starts != QUERY]]
    mentions, origins = mentions_in(graph, numbers)
    if starts[-1] == QUERY:
        mentions, origins = np.append(mentions, named), np.append(origins, np.full(len(named), len(numbers)))
    if not len(mentions):
        return None
    nodes, keys = (
        table["node"][mentions],
        [_read_key(graph.keys.values[key]) for key in table["key"][mentions]],
    )
    is_name = table["form"][mentions] == Form.NAME

    distinct, entities = np.unique(nodes, return_inverse=True)
    crossing = cross(graph, distinct)
    sizes = np.bincount(crossing.places, minlength=len(distinct))
    reached = runs((sizes.cumsum() - sizes)[entities], sizes[entities])
    by_entity = np.arange(len(mentions)).repeat(sizes[entities])
    by_word, word_rows, holders = _sharing_a_word(history, keys, is_name)

    # Each tie leaves by one of `mentions`, its bridge. Of two ways between two turns, one by entity comes first.
    bridges = np.append(by_entity, by_word)
    rows = np.append(history.rows_of(crossing.turns[reached]), word_rows)
    degrees = np.maximum(np.append(crossing.degrees[entities[by_entity]], holders) - 1, 1)
    is_word = np.arange(len(rows)) >= len(by_entity)
    kept = best_of_each(bridges << 32 | np.maximum(rows, 0), -is_word.astype(np.int8))
    kept = kept[(rows[kept] >= 0) & allowed[rows[kept]] & (rows[kept] != starts[origins[bridges[kept]]])]
    kept = kept[best(strengths[origins[bridges[kept]]] / degrees[kept] ** _HUB_DAMPING, _MOST_TIES)]
    if not len(kept):
        return None
    bridges, rows, degrees = bridges[kept], rows[kept], degrees[kept]

    from_rows, entities = starts[origins[bridges]], entities[bridges]
    from_turn = from_rows != QUERY
    onward, introduces, crowd = leads_onward(graph, history.numbers[rows], nodes[bridges])
    meaning, alike = _meaning(history, probe, from_rows, rows)
    described = np.isin(nodes, table["node"][named]) & (table["form"][mentions] == Form.DESCRIPTION)
    speakers = [
        history.turns[a].speaker != history.turns[b].speaker for a, b in zip(from_rows, rows, strict=True)
    ]
    signals = {
        "bias": np.ones(len(rows)),
        "query_terms": np.full(len(rows), np.log1p(len(probe.weights))),
        "from_query": ~from_turn,
        "from_described": np.bincount(origins, described)[origins[bridges]] > 0,
        "from_crowd": np.log1p(np.bincount(origins)[origins[bridges]]) * from_turn,
        "degree": np.log(degrees),
        "name": crossing.named[entities],
        "rare_name": crossing.named[entities] * (degrees <= 2),
        "typed": crossing.typed[entities],
        "rarity": np.array([key.rarity for key in keys])[bridges],
        "several_words": np.array([key.has_several_words for key in keys])[bridges],
        "by_word": is_word[kept],
        "by_pronoun": np.append(crossing.by_pronoun[reached], np.zeros(len(by_word)))[kept],
        "same_call": (history.call[from_rows] == history.call[rows]) & from_turn,
        "other_speaker": np.array(speakers) & from_turn,
        "onward": onward,
        "introduces": introduces,
        "crowd": np.log1p(crowd),
        "meaning": meaning,
        "alike": alike * from_turn,
    }
    return Ties(origins[bridges], nodes[bridges], rows, signals)


@dataclass(frozen=True, slots=True)
class _Key:
    terms: tuple[int, ...]
    rare_terms: tuple[int, ...]
    rarity: float  # of its rarest word in everyday speech, from 0 to 1
    has_several_words: bool


@lru_cache(maxsize=1 << 14)
def _read_key(key: str) -> _Key:
    ids = term_ids(term for term in terms(key) if not term.isdigit())
    rarity = load_lexicon().look_up(ids)[0]
    rare = ids[rarity >= _RARE_WORD]
    return _Key(tuple(ids.tolist()), tuple(rare.tolist()), float(rarity.max(initial=0)), " " in key)


def _sharing_a_word(history: History, keys: list[_Key], is_name: Integers) -> tuple[Rows, Rows, Rows]:
    """Linking leaves "Steinbock" apart from "a Steinbock Aria", but a word that few turns hold still ties them.

    Gives a place in `keys`, a row, and how many turns hold the word, for each such turn.
    """
    words = [key.terms if name else key.rare_terms for key, name in zip(keys, is_name.tolist(), strict=True)]
    places = np.arange(len(keys)).repeat([len(some) for some in words])
    ids = np.array([word for some in words for word in some], np.uint32)
    holders = history.passages.holders(ids)
    found, rows = history.passages.postings.find(ids, np.where(holders <= _FEW_TURNS, _FEW_TURNS, 0))
    return places[found], rows, holders[found]


def _meaning(history: History, probe: Probe, from_rows: Rows, rows: Rows) -> tuple[Floats, Floats]:
    """How like the query each turn is, and how like the turn before it, apart from what all talk shares."""
    distinct, places = np.unique(np.append(np.maximum(from_rows, 0), rows), return_inverse=True)
    centre = history.passages.centre()
    vectors = unit(history.vectors(distinct) - centre)
    ours, theirs = vectors[places[len(rows) :]], vectors[places[: len(rows)]]
    return 3 * ours @ unit(probe.vector - centre), 3 * np.einsum("ij,ij->i", ours, theirs)
