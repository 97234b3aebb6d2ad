"""The baseline: recall@10 of cosine similarity alone, with the default embedder and one vector a turn.

python bench/cosine.py FOLDER...

Each folder holds recall sets. Vectors are kept in your cache folder.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np
from platformdirs import user_cache_path

from harkback_server.evaluation.measures import recall
from harkback_server.evaluation.recall_set import find_recall_sets, read_recall_set
from harkback_server.language.embedder import load_embedder
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.tuning.cached_embedder import with_cache


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    folders = parser.parse_args().folders
    embedder = with_cache(load_embedder(EmbeddingSettings()), user_cache_path("harkback") / "cosine.sqlite")
    for folder in folders:
        scores = defaultdict(list)
        for recall_set in map(read_recall_set, find_recall_sets([folder])):
            turns = [turn for call in recall_set.calls for turn in call.turns]
            vectors = embedder.embed_passages(
                [f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text for turn in turns]
            )
            for question in recall_set.questions:
                if question.evidence:
                    best = np.argsort(-(vectors @ embedder.embed_passages([question.query])[0]))[:10]
                    scores[question.kind].append(recall((turns[row].id for row in best), question.evidence))
        overall = fmean(score for kind in scores.values() for score in kind)
        kinds = ", ".join(f"{kind} {fmean(scores[kind]):.3f}" for kind in sorted(scores))
        print(f"{folder.name}: {overall:.3f} ({kinds})")


if __name__ == "__main__":
    main()
