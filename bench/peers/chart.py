"""The chart for the README."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from bench.peers.score import Score

_OURS, _THEIRS, _NOTE = "#0b6e75", "#b4bcc2", "#555555"
_PANELS = (
    ("recall@10", "higher is better", "{:.2f}", lambda score: score.recall),
    ("Search, p95 in ms", "lower is better", "{:.1f}", lambda score: np.percentile(score.milliseconds, 95)),
    ("Turns indexed a second", "higher is better", "{:.0f}", lambda score: score.turns_a_second),
)
_CAPTION = (
    "LoCoMo, one run, the same embedder and cores. Peers ran in process and without an LLM. "
    "Harkback's ranker was fitted on these users: see docs/benchmarks.md."
)


def draw(scores: Sequence[Score], path: Path) -> None:
    """Harkback comes first."""
    figure = Figure((10, 2.8), layout="constrained")
    colours = [_OURS, *[_THEIRS] * (len(scores) - 1)]
    for axes, (title, better, form, read) in zip(figure.subplots(1, 3, sharey=True), _PANELS, strict=True):
        bars = axes.barh([score.title for score in scores], list(map(read, scores)), 0.62, color=colours)
        axes.bar_label(bars, fmt=form, padding=3)
        axes.set_title(f"{title}\n{better}", loc="left", fontsize=10)
        axes.set(xticks=[], xmargin=0.2, ylim=(len(scores) - 0.5, -0.5))
        axes.tick_params(left=False)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.supxlabel(_CAPTION, fontsize=8, color=_NOTE)
    path.parent.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context({"svg.hashsalt": "peers"}):
        figure.savefig(path, dpi=150, metadata={"Date": None})
