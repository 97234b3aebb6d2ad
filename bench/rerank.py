"""What the cross-encoder adds to the top results, and what it costs.

python bench/rerank.py FOLDER... [--model NAME_OR_FOLDER] [--every N]
"""

import argparse
import time
from pathlib import Path
from statistics import fmean, median

from platformdirs import user_cache_path
from rich.progress import track

from harkback_server.cli.output import show_table
from harkback_server.evaluation.recall_set import find_recall_sets, read_recall_set
from harkback_server.language.embedder import load_embedder
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.recall.hits import Ranking
from harkback_server.recall.question import Decay
from harkback_server.recall.ranker import load_ranker
from harkback_server.recall.rerank import DEFAULT_CROSS_ENCODER, CrossEncoder, rerank
from harkback_server.recall.settings import RecallSettings
from harkback_server.tuning.cached_embedder import with_cache
from harkback_server.tuning.scoring import rank_example, score
from harkback_server.tuning.tune import collect_examples


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--model", default=DEFAULT_CROSS_ENCODER)
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth question")
    parser.add_argument("--cache", type=Path, default=user_cache_path("harkback") / "vectors.sqlite")
    arguments = parser.parse_args()
    settings, ranker = RecallSettings(), load_ranker()
    encoder = CrossEncoder(arguments.model, settings.rerank_file, settings.rerank_depth)
    embedder = with_cache(load_embedder(EmbeddingSettings()), arguments.cache)
    rows = []
    for folder in arguments.folders:
        examples = collect_examples(map(read_recall_set, find_recall_sets([folder])), embedder)
        without, reranked, seconds = [], [], []
        for example in track(examples[:: arguments.every], folder.name):
            rankings, started = rank_example(example, ranker), time.process_time()
            again = [
                Ranking(each.topic, rerank(example.history, each.topic, each.hits, encoder, None), 1)
                for each in rankings
            ]
            seconds.append(time.process_time() - started)
            without.append(score(example, rankings, Decay()))
            reranked.append(score(example, again, Decay()))
        for name, scores, cost in (("off", without, 0), ("on", reranked, median(seconds))):
            measures = (fmean(each.recall for each in scores), fmean(each.reciprocal_rank for each in scores))
            rows.append(
                [folder.name, len(scores), name, *(f"{each:.3f}" for each in measures), round(1000 * cost)]
            )
    show_table(["set", "questions", "rerank", "recall@10", "reciprocal rank", "median CPU ms"], rows)


if __name__ == "__main__":
    main()
