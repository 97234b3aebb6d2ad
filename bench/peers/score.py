"""What one run measures of each store."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    title: str
    recall: float
    in_context: float  # the share of the evidence in the text that `tokens` counts
    tokens: float
    milliseconds: Sequence[float]
    turns_a_second: float
    megabytes: float
    disk_megabytes: float
