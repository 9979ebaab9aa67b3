"""Reading one learning curve: is it stuck, still rising, or past its best?"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nnlib.common.metrics import Metric


@dataclass(frozen=True)
class Trend:
    """Values by epoch. `loss` and `score` are on rows that the network did not train on."""

    train_loss: NDArray[np.float64]
    loss: NDArray[np.float64]
    score: NDArray[np.float64]
    metric: Metric
    chance: float

    @classmethod
    def of(cls, curves: pd.DataFrame, metric: Metric, chance: float) -> "Trend":
        """From three columns, in the order above."""
        train_loss, loss, score = curves.to_numpy(float).T
        return cls(train_loss, loss, score, metric, chance)

    @property
    def late_epochs(self) -> int:
        """The last quarter of training."""
        return min(math.ceil(len(self.loss) / 4), len(self.loss) - 1)

    @property
    def late_gain(self) -> float:
        return self.metric.sign * self._late_change(self.score)

    @property
    def late_loss_fall(self) -> float:
        return -self._late_change(self.loss)

    @property
    def best_epoch(self) -> int:
        return int(self.loss.argmin()) + 1

    def left_chance(self, rows: int) -> bool:
        return bool((self.metric.sign * self.score).max() > chance_ceiling(self.metric, self.chance, rows))

    def is_improving(self) -> bool:
        """Late in training the loss still fell, and the score gained a point or by a fifth of the error."""
        point = self.metric.point(self.chance)
        worthwhile = np.clip(abs(self.metric.perfect - self.score[-1]) / 5, point / 5, point)
        return bool(self.late_gain >= worthwhile and self.late_loss_fall > 0.02 * self.loss[-1])

    def is_overfitting(self) -> bool:
        """Late in training the loss stayed over a tenth above its lowest, though the training loss had fallen."""
        best = self.best_epoch - 1
        late = self.loss[-max(self.late_epochs, 1) :]
        return bool(late.min() > 1.1 * self.loss[best] + 0.005 and self.train_loss[-1] < self.train_loss[best])

    def _late_change(self, values: NDArray[np.float64]) -> float:
        """Along a fitted line, so that one lucky epoch does not make a trend."""
        late = values[-1 - self.late_epochs :]
        return float(np.polyfit(np.linspace(0, 1, len(late)), late, 1)[0]) if len(late) > 1 else 0.0


def chance_ceiling(metric: Metric, chance: float, rows: int) -> float:
    """The best that guessing plausibly scores on so many rows, signed so that higher is better."""
    if not metric.is_share:
        return metric.sign * chance + metric.point(chance)
    luck = max(2 * math.sqrt(chance * (1 - chance) / max(rows, 1)), 0.01)
    return chance + min(luck, (1 - chance) / 4)
