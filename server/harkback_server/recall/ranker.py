"""The fitted weights of Recall, and their file."""

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from scipy.special import expit

from harkback_server.errors import SetupError
from harkback_server.recall.network import Floats, Network

SHIPPED_RANKER = Path(__file__).with_name("ranker.npz")  # made by bench/fit_ranker.py

_NETWORKS = ("order", "calibration", "judge")


@dataclass(frozen=True, slots=True)
class Ranker:
    names: tuple[str, ...]  # of the signals that `order` reads
    order: Network  # a candidate's signals to its merit, which only compares it with the other candidates
    calibration: Network  # merit, with that of the whole field, to the chance of being part of the answer
    judge: Network  # a summary of the field to the chance that the answer is in it

    def relevance(self, merit: Floats) -> Floats:
        chances = expit(self.calibration(against_the_field(merit)))
        # Chances crowd together near 1, where decay could lift a fresh near miss over a far better match.
        return np.asarray(np.minimum(chances, chances.max() * np.exp(merit - merit.max())), np.float32)

    def save(self, path: Path) -> None:
        arrays = {
            f"{name}.{part.name}": getattr(getattr(self, name), part.name)
            for name in _NETWORKS
            for part in fields(Network)
        }
        with path.open("wb") as file:
            np.savez(file, names=np.array(self.names), **arrays)


def against_the_field(merit: Floats) -> Floats:
    """For each candidate: its merit, and that of all the candidates together."""
    top = merit.max()
    return np.column_stack([merit, np.full_like(merit, top + np.log(np.exp(merit - top).sum()))])


def load_ranker(path: Path | None = None) -> Ranker:
    """Without a path, the one that comes with the package."""
    try:
        with np.load(path or SHIPPED_RANKER) as arrays:
            networks = [
                Network(*(arrays[f"{name}.{part.name}"] for part in fields(Network))) for name in _NETWORKS
            ]
            ranker = Ranker(tuple(arrays["names"].tolist()), *networks)
    except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise SetupError(f"{path} is not a ranker written by `harkback tune`: {error}") from error
    if path and ranker.names != load_ranker().names:
        raise SetupError(f"{path} was fitted on another version's signals. Run `harkback tune` again.")
    return ranker
