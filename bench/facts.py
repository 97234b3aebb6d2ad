"""What episodes and facts add, and what they cost.

python -m bench.facts gain FOLDER... [--data DIR] [--misses]   recall with facts and without them
python -m bench.facts sample FOLDER... [--data DIR]            100 facts with their sources, to label
python -m bench.facts changes                                  how many changes retire the old fact
python -m bench.facts boundaries FOLDER...                     WindowDiff on calls joined end to end
python -m bench.facts brief [--turns 10000]                    the time that Brief takes

A FOLDER holds recall sets, of which --users are read. With --data, a second run does not index again.
"""

import argparse
import random
import tempfile
import time
from itertools import accumulate, groupby
from pathlib import Path
from unittest.mock import patch

import numpy as np
from msgspec.structs import replace

from bench.streaming import USER, store_history
from harkback_server.embedded import embedded
from harkback_server.episodes.boundaries import MOST_TURNS, find_boundaries
from harkback_server.evaluation.asking import Options, ask, turn_texts
from harkback_server.evaluation.loading import load
from harkback_server.evaluation.recall_set import RecallSet, find_recall_sets, read_recall_set
from harkback_server.evaluation.report import make_report
from harkback_server.facts.view import FactView
from harkback_server.language.embedder import load_embedder
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.tuning.examples import analyse_set, build_history
from tests.server.facts.calls import is_retired, read_pairs
from tests.servers import Server

Sets = dict[str, list[RecallSet]]


def gain(sets: Sets, data: Path, misses: bool) -> None:
    with embedded(data) as client:
        for name, users in sets.items():
            loaded = [(load(client, each), each) for each in users]
            client.flush()
            for label, catch_up in (("with facts", FactView.catch_up), ("without", lambda *_: None)):
                client.running.service.working_sets.clear()
                with patch.object(FactView, "catch_up", catch_up):
                    outcomes = [one for user, each in loaded for one in ask(client, user, each, Options())]
                report = make_report(name, len(users), 10, outcomes, [])
                line = f"{name} {label}: recall@10 {report.all.recall:.3f}"
                line += f", in context {report.all.in_context:.3f}"
                if {"update", "durable"} <= report.kinds.keys():
                    line += f", update current first {report.kinds['update'].current_first:.3f}"
                    line += f", durable in context {report.kinds['durable'].in_context:.3f}"
                print(line)
                for one in outcomes if misses and label == "with facts" else ():
                    if one.current_first is False or (one.kind == "durable" and one.in_context != 1):
                        print(f"  {one.kind}: {one.query}")


def sample(sets: Sets, data: Path, seed: int) -> None:
    """An equal share from each folder."""
    rng = random.Random(seed)
    with embedded(data) as client:
        for place, (name, users) in enumerate(sets.items()):
            loaded = [(load(client, each), turn_texts(each)) for each in users]
            client.flush()
            facts = [
                (fact, texts) for user, texts in loaded for fact in client.list_facts(user, include_past=True)
            ]
            print(f"# {name}: {len(facts)} facts from {sum(len(texts) for _, texts in loaded)} turns")
            for fact, texts in rng.sample(facts, len(range(place, 100, len(sets)))):
                print(f"{fact.text}\n    {' '.join(texts[fact.sources[0].turn_id].split())}")


def changes() -> None:
    pairs = read_pairs(Path(__file__).with_name("unseen_changes.txt"))
    for wanted, label in ((True, "changes that retired the old fact"), (False, "look-alikes that left it")):
        right = [is_retired(old, new) is wanted for old, retires, new in pairs if retires is wanted]
        print(f"{label}: {sum(right)} of {len(right)}")


def window_diff(true: list[int], found: list[int], length: int) -> float:
    """Pevzner and Hearst's measure, with a window of half the mean true segment. Lower is better."""
    window = max(2, round(length / (len(true) + 1) / 2))
    gaps = np.bincount(true, minlength=length).cumsum() - np.bincount(found, minlength=length).cumsum()
    return float(np.mean(gaps[window:] != gaps[:-window]))


def boundaries(sets: Sets) -> None:
    embedder = load_embedder(EmbeddingSettings())
    for name, users in sets.items():
        calls = []
        for each in users:
            history = build_history(analyse_set(each, embedder), embedder)
            pairs = zip(history.turns, history.vectors(range(len(history))), strict=True)
            calls += [list(call) for _, call in groupby(pairs, lambda pair: pair[0].call_id)]
        random.Random(0).shuffle(calls)
        for label, kept in (("whole calls", slice(None)), ("without first and last turns", slice(1, -1))):
            joined = [call[kept] for call in calls if len(call) > 4]
            turns = [
                replace(turn, said_at=0) for call in joined for turn, _ in call
            ]  # no pause gives a join away
            vectors = np.array([vector for call in joined for _, vector in call])
            true, length = list(accumulate(map(len, joined)))[:-1], len(turns)
            found = find_boundaries(turns, vectors, 1)[1:]
            fixed = min(
                window_diff(true, list(range(size, length, size)), length)
                for size in range(2, MOST_TURNS + 1)
            )
            print(
                f"{name}, {label}: WindowDiff {window_diff(true, found, length):.2f}, best fixed window "
                f"{fixed:.2f}, {length / (len(found) + 1):.1f} turns an episode"
            )


def brief(turns: int, data: Path) -> None:
    with Server(data / "brief").start() as server, server.client() as client:
        store_history(client, turns)
        for place in range(turns // 100):
            client.remember(
                USER, f"own-{place}", [f"I love walk number {place}.", f"I have a cat called Tom{place}."]
            )
        client.add_fact(USER, "The caller is allergic to peanuts.")
        client.flush()
        took = []
        for _ in range(1001):
            started = time.perf_counter()
            tokens = client.brief(USER).tokens
            took.append(1000 * (time.perf_counter() - started))
        p50, p95 = np.percentile(took[1:], [50, 95])
        print(f"Brief of {tokens} tokens: first {took[0]:.1f} ms, then p50 {p50:.2f} ms and p95 {p95:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=["gain", "sample", "changes", "boundaries", "brief"])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--users", type=int)
    parser.add_argument("--turns", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true")
    given = parser.parse_args()
    sets = {
        folder.name: [read_recall_set(path) for path in find_recall_sets([folder])[: given.users]]
        for folder in given.folders
    }
    with tempfile.TemporaryDirectory() as scratch:
        data = given.data or Path(scratch)
        match given.measure:
            case "gain":
                gain(sets, data, given.misses)
            case "sample":
                sample(sets, data, given.seed)
            case "changes":
                changes()
            case "boundaries":
                boundaries(sets)
            case "brief":
                brief(given.turns, data)


if __name__ == "__main__":
    main()
