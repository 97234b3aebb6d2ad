"""Fits the ranker that ships with the package, and reports on users that each fit did not see.

    python bench/fit_ranker.py FOLDER... [--ablate] [--write]

Each folder holds the recall sets of one kind. The figures are for ranking and decay alone; `harkback eval`
measures the whole service, with the graph and the facts.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
from platformdirs import user_cache_path
from rich.progress import track

from harkback_server.cli.output import show_table
from harkback_server.evaluation.recall_set import find_recall_sets, read_recall_set
from harkback_server.language.embedder import Embedder, load_embedder
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.recall.hits import Hit, Ranking
from harkback_server.recall.question import Decay, DecayMode
from harkback_server.recall.ranker import SHIPPED_RANKER, Ranker
from harkback_server.recall.settings import RecallSettings
from harkback_server.tuning.cached_embedder import with_cache
from harkback_server.tuning.examples import Example, Origin, analyse_set, build_history, make_example
from harkback_server.tuning.fitting import fit_ranker
from harkback_server.tuning.scoring import TOP, rank_example, score
from harkback_server.tuning.variations import Variations

FOLDS = 5
FULL_SAY = 200  # questions; a set with fewer counts for less than the others
VARIED_WEIGHT = 0.25
UNANSWERABLE = Path(__file__).with_name("unanswerable.txt").read_text("utf-8").splitlines()[1:]
PARAPHRASES = Path(__file__).with_name("paraphrases.txt").read_text("utf-8").splitlines()[1:]
GROUPS = ("meaning", "words", "around", "turn", "who", "when", "query")


@dataclass(frozen=True)
class Case:
    folder: str
    fold: int
    example: Example

    @property
    def varied(self) -> bool:
        return self.example.origin is not Origin.LABELLED


def read_cases(folders: list[Path], embedder: Embedder) -> list[Case]:
    cases, people = [], {}
    for path in track(find_recall_sets(folders), "Reading"):
        recall_set = read_recall_set(path)
        # Two sets may be built on one conversation, so files with the same speakers stay in one fold.
        speakers = frozenset(turn.speaker for call in recall_set.calls for turn in call.turns if turn.speaker)
        fold = people.setdefault(speakers or recall_set.user, len(people)) % FOLDS
        analysed = analyse_set(recall_set, embedder)
        history = build_history(analysed, embedder)
        made = (make_example(recall_set, labels, history, embedder) for labels in recall_set.questions)
        labelled = [example for example in made if example]
        variations = Variations(recall_set, analysed, embedder, seed=len(cases))
        examples = [
            *labelled,
            *(varied for example in labelled for varied in variations.cut_down(example.labels)),
            *variations.bare_topics(history, len(labelled) // 3),
            *variations.planted([tuple(line.split(" | ")) for line in PARAPHRASES], len(labelled) // 2),
            *variations.unrelated(history, UNANSWERABLE, len(labelled)),
        ]
        cases += [Case(path.parent.name, fold, example) for example in examples]
    return cases


def fit(cases: list[Case], members: int = 3) -> Ranker:
    sizes = Counter(case.folder for case in cases if not case.varied)
    weights = (VARIED_WEIGHT**case.varied / max(sizes[case.folder], FULL_SAY) for case in cases)
    return fit_ranker([(case.example, weight) for case, weight in zip(cases, weights, strict=True)], members)


def cross_validate(cases: list[Case], members: int = 3) -> list[list[Ranking]]:
    rankers = [fit([case for case in cases if case.fold != fold], members) for fold in range(FOLDS)]
    return [rank_example(case.example, rankers[case.fold]) for case in cases]


def recalls(cases: list[Case], rankings: list[list[Ranking]], rule: Decay) -> dict[tuple[str, str], float]:
    found = defaultdict(list)
    for case, ranked in zip(cases, rankings, strict=True):
        if case.example.evidence and not case.varied:
            recall = score(case.example, ranked, rule).recall
            found[case.folder, "all"].append(recall)
            found[case.folder, case.example.labels.kind].append(recall)
    return {key: fmean(values) for key, values in sorted(found.items())}


def report_confidence(cases: list[Case], rankings: list[list[Ranking]]) -> None:
    confidence = np.array([max(each.confidence for each in ranked) for ranked in rankings])
    right = np.array(
        [
            any(hit.row in case.example.evidence for each in ranked for hit in each.hits[:TOP])
            for case, ranked in zip(cases, rankings, strict=True)
        ]
    )
    whole = np.array([case.example.origin is Origin.LABELLED for case in cases])
    fifths = [whole & (np.minimum(confidence * 5, 4).astype(int) == fifth) for fifth in range(5)]
    rows = [
        [f"{confidence[each].mean():.2f}", f"{right[each].mean():.2f}", each.sum()]
        for each in fifths
        if each.any()
    ]
    show_table(["confidence", "answered", "questions"], rows)

    doubts = defaultdict(list)
    for case, value in zip(cases, confidence, strict=True):
        asked = f"{case.example.origin}, {'answerable' if case.example.evidence else 'unanswerable'}"
        doubts[case.folder, asked].append(value)
    bars = [RecallSettings().min_confidence + step for step in (-0.1, -0.05, 0, 0.05, 0.1)]
    rows = [
        [*key, *(f"{np.less(each, bar).mean():.1%}" for bar in bars)] for key, each in sorted(doubts.items())
    ]
    show_table(["set", "questions", *(f"under {bar:.2f}" for bar in bars)], rows)


def without(case: Case, group: str) -> Case:
    def blank(candidates):
        kept = [not name.startswith(f"{group}.") for name in candidates.names]
        return replace(candidates, signals=candidates.signals * kept)

    fields = tuple((topic, blank(candidates)) for topic, candidates in case.example.fields)
    return replace(case, example=replace(case.example, fields=fields))


def by_signal(case: Case, name: str) -> list[Ranking]:
    return [
        Ranking(topic, list(map(Hit, candidates.rows.tolist(), candidates.columns(name)[:, 0].tolist())), 1)
        for topic, candidates in case.example.fields
    ]


def report_ablation(cases: list[Case], rankings: list[list[Ranking]]) -> None:
    results = {"default": recalls(cases, rankings, Decay())}
    for mode in (DecayMode.NONE, DecayMode.BLEND, DecayMode.MULTIPLY):
        results[f"decay: {mode}"] = recalls(cases, rankings, Decay(mode))
    cases = [case for case in cases if not case.varied]
    for name in ("meaning.cosine", "words.keywords"):
        results[f"{name} alone"] = recalls(
            cases, [by_signal(case, name) for case in cases], Decay(DecayMode.NONE)
        )
    for group in track(GROUPS, "Ablating"):
        blanked = [without(case, group) for case in cases]
        results[f"without {group}"] = recalls(blanked, cross_validate(blanked, members=1), Decay())
    folders = sorted({case.folder for case in cases})
    rows = [[name, *(f"{found[folder, 'all']:.3f}" for folder in folders)] for name, found in results.items()]
    show_table(["recall@10", *folders], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, default=user_cache_path("harkback") / "vectors.sqlite")
    parser.add_argument("--ablate", action="store_true", help="also fit without each group of signals")
    parser.add_argument(
        "--write", action="store_true", help="only fit on all, and replace the shipped weights"
    )
    arguments = parser.parse_args()
    cases = read_cases(arguments.folders, with_cache(load_embedder(EmbeddingSettings()), arguments.cache))
    if arguments.write:
        fit(cases).save(SHIPPED_RANKER)
        return
    rankings = cross_validate(cases)
    found = recalls(cases, rankings, Decay())
    show_table(["set", "kind", "recall@10"], [[*key, f"{value:.3f}"] for key, value in found.items()])
    report_confidence(cases, rankings)
    if arguments.ablate:
        report_ablation(cases, rankings)


if __name__ == "__main__":
    main()
