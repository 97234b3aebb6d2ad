"""Fits the weights that rate common nouns, on the train part of ConEL-2.

python bench/fit_terms.py DATA/conel2/ConEL22_EL_Train.json
"""

import json
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from harkback_graph.mentions.finder import MentionFinder
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.tagging import Tagger
from harkback_graph.mentions.terms import WEIGHTS_FILE, features, noun_phrases

PENALTY = 4.0
# F1 is best when a span is kept at a probability of about half the F1. This moves that point to 0.5.
SHIFT = 0.65


def examples(path: Path):
    dialogues = json.loads(path.read_bytes())
    turns = [turn for dialogue in dialogues for turn in dialogue["turns"] if turn["speaker"] == "USER"]
    markups = [Markup(turn["utterance"]) for turn in turns]
    Tagger("en_core_web_sm").tag([(markup, len(markup.words)) for markup in markups if markup.words])
    finder = MentionFinder()
    for turn, markup in zip(turns, markups, strict=True):
        labelled = {annotation["mention"] for annotation in turn["el_annotations"]}
        finder.mark_names(markup)
        for firsts, stop in noun_phrases(markup):
            for first in firsts:
                text = markup.text[markup.words[first].start : markup.words[stop - 1].end]
                yield features(markup, first, stop), text in labelled


def fit(rows: list[tuple[list[str], bool]]) -> dict[str, float]:
    names = sorted({name for present, _ in rows for name in present})
    inputs = np.array([np.isin(names, present) for present, _ in rows], dtype=float)
    labels = np.array([label for _, label in rows], dtype=float)

    def loss(weights):
        scores = inputs @ weights
        value = np.sum(np.logaddexp(0, scores) - labels * scores) + PENALTY * weights @ weights / 2
        return value, inputs.T @ (expit(scores) - labels) + PENALTY * weights

    fitted = dict(
        zip(names, minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x, strict=True)
    )
    fitted["bias"] += SHIFT
    return {name: round(float(weight), 2) for name, weight in fitted.items() if abs(weight) >= 0.02}


if __name__ == "__main__":
    weights = fit(list(examples(Path(sys.argv[1]))))
    Path(str(files("harkback_graph.mentions") / WEIGHTS_FILE)).write_text(
        json.dumps(weights, indent=0) + "\n"
    )
    print(f"wrote {len(weights)} weights")
