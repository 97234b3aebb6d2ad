"""Fits the weights by which Recall follows links, and reports them by cross-validation over users.

    python -m bench.fit_ties DATA/recall/voice DATA/recall/locomo [--write]

It runs the ranker, the link stage and decay in this process, without facts or packing.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from harkback_graph.expansion import bridges_named_in
from harkback_graph.linking.linker import Linker, LinksInMemory
from harkback_graph.mentions.parsed import unpack_parse
from harkback_graph.tables import tabulate_links
from harkback_graph.user_graph import UserGraph
from harkback_server.entities.parsing import parse_turns
from harkback_server.entities.settings import EntitySettings
from harkback_server.entities.stage import utterance_of
from harkback_server.evaluation.recall_set import find_recall_sets, read_recall_set
from harkback_server.history.history import History
from harkback_server.language.embedder import load_embedder
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.recall.decay import decay
from harkback_server.recall.links import follow_links
from harkback_server.recall.probe import Probe, make_probe
from harkback_server.recall.question import Decay, Question
from harkback_server.recall.rank import rank
from harkback_server.recall.ranker import load_ranker
from harkback_server.recall.seeds import find_seeds
from harkback_server.recall.signals import describe_candidates
from harkback_server.recall.ties import QUERY, SIGNALS, WEIGHTS_FILE, find_ties
from harkback_server.recall.understand import understand
from harkback_server.tuning.cached_embedder import with_cache
from harkback_server.tuning.examples import analyse_set, build_history
from harkback_server.turns import SECOND

OTHER_KINDS = 0.15  # the weight of a question that needs no chain; these teach what not to follow
SHRINK = 3.0
RAREST_FIRST = [-0.01 * (name == "degree") for name in SIGNALS]  # weights that rule no tie out


@dataclass
class Case:
    folder: str
    user: str
    kind: str
    history: History
    graph: UserGraph
    question: Question
    probe: Probe
    hits: list
    evidence: set


def link(turns):
    store = LinksInMemory()
    linker = Linker(store)
    for turn, parse in zip(turns, parse_turns(EntitySettings(), turns), strict=True):
        linker.link(utterance_of(turn), unpack_parse(parse))
    return list(store.turns.values())


def read_cases(path, embedder, ranker):
    recall_set = read_recall_set(path)
    history, graph = build_history(analyse_set(recall_set, embedder), embedder), UserGraph()
    graph.put(tabulate_links(link(history.turns)))
    for labels in recall_set.questions:
        question = Question(labels.query, int(recall_set.now.timestamp() * SECOND), recall_set.time_zone)
        topic, *others = understand(question, history)
        evidence = {row for row, turn in enumerate(history.turns) if turn.id in labels.evidence}
        if evidence and not others and not topic.only_time:
            probe = make_probe(history, topic, embedder)
            seeds = find_seeds(history, probe, history.alive, lambda *_: None, question.limit)
            hits, _ = rank(
                history, question, describe_candidates(history, probe, seeds, history.alive), ranker
            )
            yield Case(
                path.parent.name, path.name, labels.kind, history, graph, question, probe, hits, evidence
            )


def lessons(case):
    """Each tie out of the evidence or the query: its signals, whether it is right, and its weight."""
    history, graph = case.history, case.graph
    named = bridges_named_in(graph, case.probe.topic.text)
    matched = {hit.row for hit in case.hits if hit.relevance > 0.05}
    for start in (*case.evidence, QUERY):
        for tie in find_ties(history, graph, case.probe, history.alive, {start: 1}, named, RAREST_FIRST):
            right = tie.row in case.evidence
            # Outside chains, what the ranker has found by itself is no credit to the link.
            if case.kind == "chain" or not (right and tie.row in matched):
                yield *tie.signals, right, 1 if case.kind == "chain" else OTHER_KINDS


def fit(taught):
    table = np.array(taught, float)
    signals, right, weights = table[:, :-2], table[:, -2], table[:, -1]
    shrink = SHRINK * (np.array(SIGNALS) != "bias")

    def loss(values):
        odds = signals @ values
        total = weights @ (np.logaddexp(0, odds) - right * odds) + shrink @ values**2 / 2
        return total, signals.T @ (weights * (expit(odds) - right)) + shrink * values

    return minimize(loss, np.zeros(len(SIGNALS)), jac=True, method="L-BFGS-B").x.round(2).tolist()


def recall_at_ten(case, weights, hops):
    hits = follow_links(case.history, case.graph, case.probe, case.hits, case.history.alive, hops, weights)
    hits = decay(case.history, case.probe.topic, hits, case.question.now, Decay())
    return len(case.evidence & {hit.row for hit in hits[:10]}) / len(case.evidence)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, help="a file that keeps vectors between runs")
    parser.add_argument("--write", action="store_true", help="replace the weights in the package")
    options = parser.parse_args()
    embedder, ranker = load_embedder(EmbeddingSettings()), load_ranker()
    embedder = with_cache(embedder, options.cache) if options.cache else embedder
    cases = [case for path in find_recall_sets(options.sets) for case in read_cases(path, embedder, ranker)]
    taught = [(case.user, lesson) for case in cases for lesson in lessons(case)]

    without = {user: fit([each for other, each in taught if other != user]) for user in dict(taught)}
    scores = defaultdict(list)
    for case in cases:
        pair = [recall_at_ten(case, without[case.user], hops) for hops in (0, case.question.hops)]
        scores[case.folder, "all"].append(pair)
        scores[case.folder, case.kind].append(pair)
    print(f"{'recall@10, each user left out':34} questions  hops 0  hops 3")
    for (folder, kind), pairs in sorted(scores.items()):
        print(f"{folder:16} {kind:17} {len(pairs):9}", *(f"{mean:7.3f}" for mean in np.mean(pairs, axis=0)))
    if options.write:
        weights = dict(zip(SIGNALS, fit([each for _, each in taught]), strict=True))
        WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
