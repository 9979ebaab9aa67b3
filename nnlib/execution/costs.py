"""What training costs, from the settings alone, so that whatever is decided by cost repeats."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from nnlib import engine
from nnlib.core import Settings
from nnlib.core.ramps import fit_ramps
from nnlib.data import Dataset

# Fitted to the engine's seconds by benchmarks/costs.py. Each charge is in operations of a matrix product.
FLOPS_A_SECOND = 2e11
_UPDATE = 64  # for each parameter, in each step
_LAYER_STEP = 12_000
_LAYER_ROW = 2_500


@dataclass(frozen=True)
class Costs:
    """The sizes of the data, and from them the sizes of any network on it."""

    rows: int
    features: int
    outputs: int
    ramps: Callable[[int], int]  # how many inputs so many bins make

    @classmethod
    def of(cls, data: Dataset) -> "Costs":
        inputs = data.train.inputs
        ramps = cache(lambda bins: fit_ramps(inputs, np.arange(len(inputs)), bins).shape[1])
        return cls(len(inputs), data.features, data.outputs, ramps)

    def inputs(self, settings: Settings) -> int:
        return self.ramps(settings.bins) or self.features

    def parameters(self, settings: Settings) -> int:
        return settings.parameters(self.inputs(settings), self.outputs)

    def train_rows(self, settings: Settings) -> int:
        return max(1, round(self.rows * settings.train_share))

    def epoch_flops(self, settings: Settings) -> float:
        return float(self.train_rows(settings) * settings.flops(self.inputs(settings), self.outputs))

    def epoch_cost(self, settings: Settings) -> float:
        """The matrix products' operations, and the rest of the work as so many more."""
        rows = self.train_rows(settings)
        steps, layers = settings.steps_an_epoch(rows), len(settings.hidden) + 1
        step_cost = self.parameters(settings) * _UPDATE + layers * _LAYER_STEP
        return self.epoch_flops(settings) + steps * step_cost + rows * layers * _LAYER_ROW

    def memory(self, settings: Settings) -> int:
        return engine.memory_needed(settings, self.inputs(settings), self.outputs, self.train_rows(settings))
