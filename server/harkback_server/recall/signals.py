"""What the ranker knows about each candidate. Fitting and serving both come through here."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from harkback_server.dates import closeness
from harkback_server.history.arrays import Rows, Scores, distinct
from harkback_server.history.history import History
from harkback_server.language.traits import Trait
from harkback_server.recall.hits import Allowed, Topic
from harkback_server.recall.matches import Matches, match
from harkback_server.recall.probe import Probe
from harkback_server.turns import Role

Table = NDArray[np.float32]
# Named values, each an array with a number for every turn, or one number for all of them.
Named = dict[str, NDArray[np.generic] | float]

_TRAIT_NAMES = [str(trait.name).lower() for trait in Trait]
_TRAIT_BITS = np.array([trait.value for trait in Trait], np.uint32)[:, None]
_OVERLAP = 0.2  # the usual cosine between two passages of one turn
_BARE = 3  # terms, in an answer that means nothing without its question


@dataclass(frozen=True, slots=True)
class Candidates:
    rows: Rows
    names: tuple[str, ...]  # of the signals, each as "group.signal"
    signals: Table  # [candidate, signal]
    matches: Matches

    def columns(self, *names: str) -> Table:
        return self.signals[:, [self.names.index(name) for name in names]]


def describe_candidates(history: History, probe: Probe, seeds: Rows, allowed: Allowed) -> Candidates:
    """The candidates are the seeds and the turns next to them."""
    close = _with_neighbours(history, seeds)
    matches = match(history, probe, _with_neighbours(history, close))
    rows = matches.rows
    near = np.maximum.reduceat(matches.near, matches.starts)
    meaning, words = _meaning(history, matches), _words(history, probe, matches, near)
    turn = _turn(history, matches)
    groups = {
        "meaning": meaning,
        "words": words,
        "around": _around(history, probe, rows, near, meaning, words, turn),
        "turn": turn,
        "who": _who(history, probe, rows),
        "when": _when(history, probe.topic, rows),
        "query": _query(history, probe, turn),
    }
    names = _full_names(tuple((group, *named) for group, named in groups.items()))
    table = np.empty((len(names), len(rows)), np.float32)
    for line, values in enumerate(values for named in groups.values() for values in named.values()):
        table[line] = values
    close = close[allowed[close]]
    return Candidates(close, names, table.T[rows.searchsorted(close)], matches)


@cache
def _full_names(groups: tuple[tuple[str, ...], ...]) -> tuple[str, ...]:
    return tuple(f"{group}.{name}" for group, *names in groups for name in names)


def _with_neighbours(history: History, rows: Rows) -> Rows:
    rows = distinct(np.concatenate([rows, history.before[rows], history.after[rows]]))
    return rows[(rows >= 0) & (history.passages.count.values[rows] > 0)]


def _meaning(history: History, matches: Matches) -> Named:
    starts = matches.starts
    nearest = np.maximum.reduceat(matches.centred, starts)
    sizes = np.sqrt(history.passages.term_count.values[matches.passages] + 1)
    spread = _OVERLAP * np.add.reduceat(sizes, starts) ** 2 + (1 - _OVERLAP) * np.add.reduceat(
        sizes**2, starts
    )
    whole = np.add.reduceat(matches.centred * sizes, starts) / np.sqrt(spread)
    cosine = np.maximum.reduceat(matches.cosine, starts)
    return {
        "cosine": cosine,
        # The more there is to choose from, the nearer the nearest comes by chance.
        "beyond_chance": cosine - 0.1 * np.sqrt(2 * np.log(min(len(history), 1000))),
        "passage": nearest,
        "turn": whole,
        "behind_best": nearest - nearest.max(),
        "rank": _rank(nearest + whole),
        "echo": np.maximum.reduceat(matches.echo, starts),
        "typical": np.minimum.reduceat(matches.typical, starts),
    }


def _words(history: History, probe: Probe, matches: Matches, near: Table) -> Named:
    starts, weights = matches.starts, probe.keywords.weights
    exact = (near == 1).astype(np.float32)
    lengths = history.passages.length.values[matches.rows]
    covered = near @ weights
    keywords = exact @ weights / (0.6 + 0.4 * lengths / (lengths.mean() + 1))
    scarcity = 1 / np.sqrt(np.maximum(probe.keywords.counts, 1))
    return {
        "covered": covered,
        "exact": exact @ weights,
        "keywords": keywords / (keywords.max() + 0.1),
        "behind_best": covered - covered.max(),
        "rank": _rank(keywords + covered),
        "passage": np.maximum.reduceat(matches.near**2 @ weights, starts),
        "rare": near**2
        @ (probe.keywords.rarity**2 / max(float(probe.keywords.rarity @ probe.keywords.rarity), 1e-6)),
        "scarcest": (exact * scarcity).max(axis=1, initial=0),
        "best_for_term": (near / (near.max(axis=0) + 0.1)) ** 3 @ weights,
        "last_term": near[:, -1:].sum(axis=1),
        "worst_gap": ((1 - near**2) * probe.keywords.rarity).max(axis=1, initial=0),
        "share": np.maximum.reduceat(matches.share, starts),
        "phrases": np.log1p(np.maximum.reduceat(matches.phrases, starts)),
    }


def _turn(history: History, matches: Matches) -> Named:
    store, rows = history.passages, matches.rows
    traits = store.traits.values[matches.passages]
    of_turn = np.bitwise_or.reduceat(traits, matches.starts) & _TRAIT_BITS > 0
    of_passage = traits[matches.strongest] & _TRAIT_BITS > 0
    lengths = store.length.values[rows]
    return {
        **dict(zip(_TRAIT_NAMES, of_turn, strict=True)),
        **{f"passage_{name}": has for name, has in zip(_TRAIT_NAMES, of_passage, strict=True)},
        "ends_asking": traits[matches.starts + matches.counts - 1] & Trait.ASKS.value > 0,
        "matches_at_start": matches.strongest == matches.starts,
        "length": np.log1p(np.minimum(lengths, 60)),
        "new_terms": np.log1p(np.minimum(store.new_terms.values[rows], 30)),
        "new_share": np.minimum(store.new_terms.values[rows], 60) / (np.minimum(lengths, 60) + 2),
        "early": 1 / (1 + history.position[rows]),
        "closes": history.after[rows] < 0,
        "noise": history.analysed[rows] & (store.scale.values[matches.passages[matches.starts]] == 0),
    }


def _around(
    history: History, probe: Probe, rows: Rows, near: Table, meaning: Named, words: Named, turn: Named
) -> Named:
    """An answer often shares no word with the query, while the question before it does."""
    before, after = _places(rows, history.before[rows]), _places(rows, history.after[rows])
    own = np.zeros((4, len(rows) + 1), np.float32)  # the last place stands for a turn that is absent
    own[:, :-1] = meaning["passage"], words["covered"], turn["passage_asks"], turn["ends_asking"]
    shifted = {
        "before": own[:, before[:-1]],
        "after": own[:, after[:-1]],
        "second_before": own[:, before[before[:-1]]],
        "second_after": own[:, after[after[:-1]]],
    }
    named: Named = {}
    for place, values in shifted.items():
        named[f"{place}_meaning"], named[f"{place}_words"] = values[:2]
    previous = shifted["before"]
    named["answers"] = previous[3]
    named["asked_meaning"], named["asked_words"] = previous[:2] * previous[2]
    named["bare_answer"] = previous[1] * previous[3] * (history.passages.length.values[rows] <= _BARE)

    padded = np.vstack([near, np.zeros((1, near.shape[1]), np.float32)])
    pair = np.maximum(near, padded[before[:-1]])
    earlier = np.maximum(pair, padded[before[before[:-1]]])
    window = np.maximum(earlier, np.maximum(padded[after[:-1]], padded[after[after[:-1]]]))
    calls = distinct(history.call[rows])
    call = calls.searchsorted(history.call[rows])
    order = call.argsort(kind="stable")
    firsts = call[order].searchsorted(np.arange(len(calls)))
    in_call = np.maximum.reduceat(np.column_stack([own[:2, :-1].T, near])[order], firsts)[call]
    covered = window**2 @ probe.keywords.weights
    strength = own[0, :-1] + 0.5 * own[1, :-1]
    mass = np.bincount(call, np.exp(8 * (strength - strength.max())))
    return named | {
        "pair_words": pair**2 @ probe.keywords.weights,
        "earlier_words": earlier**2 @ probe.keywords.weights,
        "window_words": covered,
        "window_worst_gap": ((1 - window**2) * probe.keywords.rarity).max(axis=1, initial=0),
        "window_gaps": np.minimum((1 - window**2) @ probe.keywords.rarity, 3),
        "window_behind_best": covered - covered.max(),
        "call_meaning": in_call[:, 0] - in_call[:, 0].max(),
        "call_best_words": in_call[:, 1],
        "call_words": in_call[:, 2:] ** 2 @ probe.keywords.weights,
        "call_share": np.sqrt(mass / mass.sum())[call],
    }


def _who(history: History, probe: Probe, rows: Rows) -> Named:
    """In a query, "I" is the caller and "you" is the agent."""
    roles = history.roles[rows]
    agent = (roles == Role.AGENT.value) | (roles == Role.TOOL.value)
    subject = other = np.zeros(len(rows), np.bool_)
    if probe.speakers:
        named = history.spoken_by(rows, probe.speakers)
        subject, other = named[0], ~named.any(axis=0) & (roles != Role.NOTE.value)
    asks_the_agent = not probe.speakers and probe.intent.asks_the_agent
    return {
        "agent": agent & (not asks_the_agent and not probe.speakers),
        "agent_asked": agent & asks_the_agent,
        "asks_the_agent": asks_the_agent,
        "subject": subject,
        "not_named": other,
    }


def _when(history: History, topic: Topic, rows: Rows) -> Named:
    told, happened = np.zeros((2, len(rows)), np.float32)
    tellers, events = history.events(rows)
    if topic.spans:
        told = closeness(topic.spans, history.said_at[rows])
        # "Last year" touches any day of it, and says little about that day.
        asked = max(span.end - span.start + 4 * span.slack for span in topic.spans)
        sharp = np.minimum(asked / np.maximum(events[:, 1] - events[:, 0], 1), 1) ** 0.5
        touches = closeness(topic.spans, events[:, 0], events[:, 1]) * sharp
        np.maximum.at(happened, rows.searchsorted(tellers), touches.astype(np.float32))
    either = np.maximum(told, happened)
    dated = np.zeros(len(rows), np.bool_)
    dated[rows.searchsorted(tellers)] = True
    return {
        "told": told,
        "told_within": told == 1,
        "asked_what_was_told": (told == 1) & topic.told,
        "happened": happened,
        "either": either,
        "missed": (1 - either) ** 2 * bool(topic.spans),
        "dated": dated,
        "dated_and_told": dated * told,
    }


def _query(history: History, probe: Probe, turn: Named) -> Named:
    text = probe.topic.text
    wants, traits, _ = probe.intent
    found = probe.keywords.likeness.max(axis=0, initial=0)
    return {
        **{f"wants_{name}": wanted for name, wanted in wants.items()},
        "time_given": turn["when"] * wants["time"],
        "number_given": turn["passage_number"] * wants["number"],
        "name_given": turn["passage_name"] * wants["name"],
        "past_given": turn["passage_past"] * bool(traits & Trait.PAST.value),
        "plan_given": turn["passage_future"] * bool(traits & Trait.FUTURE.value),
        "liking_given": turn["passage_liking"] * bool(traits & Trait.LIKING.value),
        "past": bool(traits & Trait.PAST.value),
        "every": probe.topic.order == "every",
        "terms": np.log1p(len(probe.keywords.weights)),
        "unheard": (1 - found**2) @ probe.keywords.weights,
        "rarest_unheard": ((1 - found**2) * probe.keywords.rarity).max(initial=0),
        "last_unheard": 1 - found[-1:].sum(),
        "words": np.log(min(len(text.split()) + 1, 30)),
        "history": np.log(min(history.size, 1000)),
    }


def _places(rows: Rows, wanted: Rows) -> Rows:
    """Where each is in `rows`, with -1 for those that are not, and one more -1 so that lookups can chain."""
    places = rows.searchsorted(wanted)
    return np.append(np.where(rows.take(places, mode="clip") == wanted, places, -1), -1)


def _rank(scores: Scores) -> Scores:
    """Equal scores get equal ranks."""
    return -np.log1p(np.minimum(np.sort(-scores).searchsorted(-scores - 1e-6), 60))
