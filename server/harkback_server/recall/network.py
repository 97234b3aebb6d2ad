"""The small model behind ranking and confidence: a linear part, and one hidden layer for what it misses."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Network:
    linear: Floats  # [signal]
    bias: Floats  # []
    hidden: Floats  # [signal, unit]
    hidden_bias: Floats  # [unit]
    output: Floats  # [unit]

    def __call__(self, signals: Floats) -> Floats:
        """The log-odds for each row of signals."""
        units = np.maximum(signals @ self.hidden + self.hidden_bias, 0)
        return signals @ self.linear + units @ self.output + self.bias
