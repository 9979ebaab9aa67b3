"""What training costs, from the settings alone, so that whatever is decided by cost repeats."""

import math
from dataclasses import dataclass

from nnlib import engine
from nnlib.core import Settings

FLOPS_A_SECOND = 5e10  # roughly; only for deciding how to share out work
_LAYER_STEP = 10_000


@dataclass(frozen=True)
class Costs:
    """The sizes of the data, and from them the sizes of any network on it."""

    rows: int
    features: int
    classes: int

    def parameters(self, settings: Settings) -> int:
        return settings.parameters(self.features, self.classes)

    def epoch_flops(self, settings: Settings) -> float:
        return float(self.rows * settings.flops(self.features, self.classes))

    def epoch_cost(self, settings: Settings) -> float:
        """The matrix products' operations, and the rest of the work as so many more."""
        steps = math.ceil(self.rows / settings.batch_rows(self.rows))
        return self.epoch_flops(settings) + steps * (len(settings.hidden) + 1) * _LAYER_STEP

    def memory(self, settings: Settings) -> int:
        return engine.memory_needed(settings, self.features, self.classes, self.rows)
