"""Reading one learning curve: is it stuck, still rising, or past its best?"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Trend:
    """Values by epoch. `loss` and `accuracy` are on rows that the network did not train on."""

    train_loss: NDArray[np.float64]
    loss: NDArray[np.float64]
    accuracy: NDArray[np.float64]

    @property
    def late_epochs(self) -> int:
        """The last quarter of training."""
        return min(math.ceil(len(self.loss) / 4), len(self.loss) - 1)

    @property
    def late_gain(self) -> float:
        return float(self.accuracy[-1] - self.accuracy[-1 - self.late_epochs])

    @property
    def best_epoch(self) -> int:
        return int(self.loss.argmin()) + 1

    def is_at_chance(self, chance: float, rows: int) -> bool:
        luck = max(2 * math.sqrt(chance * (1 - chance) / max(rows, 1)), 0.01)
        return bool(self.accuracy.max() <= chance + min(luck, (1 - chance) / 4))

    def is_improving(self) -> bool:
        """Late in training the loss still fell, and accuracy rose by a point or by a tenth of the error."""
        worthwhile = np.clip((1 - self.accuracy[-1]) / 10, 0.001, 0.01)
        return bool(self.late_gain >= worthwhile and self.loss[-1] < 0.98 * self.loss[-1 - self.late_epochs])

    def is_overfitting(self) -> bool:
        """Late in training the loss stayed over a tenth above its lowest, though the training loss had fallen."""
        best = self.best_epoch - 1
        late = self.loss[-max(self.late_epochs, 1) :]
        return bool(late.min() > 1.1 * self.loss[best] + 0.005 and self.train_loss[-1] < self.train_loss[best])
