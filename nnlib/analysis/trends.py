"""Reading a learning curve or a search: is it stuck, still rising, or past its best?"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nnlib.analysis.effects import merits
from nnlib.common.metrics import Metric
from nnlib.common.records import StudyRecord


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
    def decline(self) -> float:
        """What the score of the last quarter lost against that at the lowest loss."""
        return self.metric.sign * float(self.score[self.best_epoch - 1] - self.score[-1 - self.late_epochs :].mean())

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


def validation_trends(record: StudyRecord) -> dict[str, Trend]:
    """Mean curves of the trials behind the finals, but for those that diverged or never left chance."""
    about, metric = record.about, record.about.scoring
    columns = ["train_loss", "val_loss", metric.val]
    trends = {
        str(option): Trend.of(curves.groupby("epoch")[columns].mean(), metric, about.data.validation_chance)
        for option, curves in record.tuning_curves.groupby("option", sort=False)
        if curves["val_loss"].notna().all()
    }
    return {option: trend for option, trend in trends.items() if trend.left_chance(about.validation_rows)}


def late_search_gains(record: StudyRecord) -> dict[str, float]:
    """What the last quarter of each option's own sampled trials added to its best validation score."""
    about, gains = record.about, {}
    if about.sampler != "grid" and not about.trade_off and len(record.finals):
        for option, trials in record.trials.sort_values("trial").groupby("option", sort=False):
            scores = merits(about, trials).where(trials["status"] == "complete")
            early = scores.iloc[: math.ceil(0.75 * len(scores))]
            gains[str(option) if about.compare else leader(record)] = float(scores.max() - early.max())
    return gains


def leader(record: StudyRecord) -> str:
    """The final whose trial did best on validation."""
    return str(record.finals["option"].iloc[int(merits(record.about, record.finals).argmax())])


def chance_ceiling(metric: Metric, chance: float, rows: int) -> float:
    """The best that guessing plausibly scores on so many rows, signed so that higher is better."""
    if not metric.is_share:
        return metric.sign * chance + metric.point(chance)
    luck = max(2 * math.sqrt(chance * (1 - chance) / max(rows, 1)), 0.01)
    return chance + min(luck, (1 - chance) / 4)
