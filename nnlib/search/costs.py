"""What training costs, from the definition alone, so that whatever is decided by cost repeats."""

import math
from dataclasses import dataclass

from nnlib.common.digests import digest
from nnlib.core import Settings, Stack

# Calling into NumPy for one layer's step takes about as long as this many operations do.
CALL_FLOPS = 400_000


@dataclass(frozen=True)
class Costs:
    """The sizes of the data, and from them the sizes of any network on it."""

    rows: int
    features: int
    classes: int

    def parameters(self, settings: Settings) -> int:
        return settings.parameters(self.features, self.classes)

    def steps(self, settings: Settings) -> int:
        return math.ceil(self.rows / settings.batch_rows(self.rows))

    def epoch_flops(self, settings: Settings) -> float:
        return float(self.rows * settings.flops(self.features, self.classes))

    def epoch_cost(self, settings: Settings, networks: int = 1) -> float:
        """Arithmetic, which each network pays, plus the calls, which a stack pays once."""
        calls_a_layer = 1 if settings.activation.is_built_in else 2  # an author's activation is not compiled
        calls = self.steps(settings) * (len(settings.hidden) * calls_a_layer + 1)
        return networks * self.epoch_flops(settings) + calls * CALL_FLOPS

    def stack_epoch_cost(self, stack: Stack) -> float:
        return self.epoch_cost(stack.shared, len(stack.trials) * len(stack.seeds))

    def memory(self, stack: Stack) -> int:
        return stack.memory(self.features, self.classes, self.rows)


def kind_of_work(settings: Settings) -> str:
    """The same for any two networks whose epochs take equally long."""
    written = settings.written()
    for free in ("learning_rate", "rms_decay", "epochs", "schedule", "init"):
        del written[free]
    for switch in ("momentum", "dropout", "weight_decay"):
        written[switch] = bool(written[switch])
    return digest(written)
