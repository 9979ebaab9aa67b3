"""What a score is, and how it is written. The rest of nnlib knows a metric only by its row in this table."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nnlib.common import influence
from nnlib.common.errors import InputError, unknown
from nnlib.common.influence import Array

Task = Literal["classification", "regression"]

_LOPSIDED = 0.8  # of the rows in one class


@dataclass(frozen=True)
class Metric:
    name: str
    noun: str
    task: Task
    perfect: float
    worst: float  # infinite where there is no bound
    terms: Callable[[Array, Array], Array]  # from predictions and labels; see `influence`
    constant: str  # the best answer that ignores the inputs
    is_percentage: bool = False

    def score(self, predictions: Array, labels: Array) -> Array:
        """One for each of the leading axes, such as seed and epoch. NaN gets the worst score, a finite one."""
        return np.asarray(self.terms(predictions, labels).mean(axis=-1))

    def chance(self, train_labels: Array, labels: Array) -> float:
        """What the constant answer, learnt from the first labels, scores on the second."""
        if self.task == "regression":
            answer = np.median(train_labels) if self.constant == "the median" else train_labels.mean()
        else:
            counts = np.bincount(train_labels, minlength=max(labels.max() + 1, 2))
            answer = np.log(np.maximum(counts, 1e-30))
        return float(self.score(np.broadcast_to(answer, (len(labels), *np.shape(answer))), labels))

    @property
    def sign(self) -> int:
        """1 where higher is better, -1 where lower is."""
        return 1 if self.perfect > self.worst else -1

    @property
    def direction(self) -> str:
        """In Optuna's words."""
        return "maximize" if self.sign > 0 else "minimize"

    def directions(self, trade_off: bool) -> list[str]:
        """Of a search: the score's and, in a trade-off, the cost's."""
        return [self.direction, "minimize"] if trade_off else [self.direction]

    def towards(self, direction: str, score: float) -> float:
        """The score for an Optuna study of this direction: accuracy, or the error rate if that one minimises."""
        return score if direction == self.direction else self.perfect - score

    def point(self, chance: float) -> float:
        """A small difference: a hundredth of a score that ends at 1, or else of the constant answer's error."""
        return 0.01 * (self.perfect or chance or 1)

    @property
    def recommendations(self) -> tuple[str, str, str]:
        """The names of a trade-off's finals: the best, the cheapest within one `point` of it, and the best balance."""
        if self.is_percentage:
            return "most accurate", "fastest within a point", "best balance"
        return "best scoring", "fastest near the best", "best balance"

    @property
    def val(self) -> str:
        """The name of its column, and of its metric in MLflow."""
        return f"val_{self.name}"

    @property
    def test(self) -> str:
        return f"test_{self.name}"

    @property
    def scale(self) -> int:
        """From a score to the number that is shown."""
        return 100 if self.is_percentage else 1

    def text(self, score: float) -> str:
        if self.is_percentage:
            return f"{100 * score:.{2 if 0 < 1 - score < 0.001 else 1}f}%"  # only a perfect score reads 100.0%
        return f"{score:,.{self.decimals(score)}f}"

    def gap(self, difference: float, unit: str = " points") -> str:
        """A difference of two scores. Only that of two percentages has a unit."""
        if self.is_percentage:
            return f"{100 * difference:.{2 if 0 < abs(difference) < 0.0095 else 1}f}{unit}"
        return f"{difference:,.{_decimals(difference, 2)}f}"

    def decimals(self, best: float) -> int:
        """For a column of scores as they are shown: one more where the best is nearly perfect."""
        if not self.perfect:
            return _decimals(best, 4)
        return (1 if self.is_percentage else 3) + (best > 0.97)

    def heading(self, rows: str) -> str:
        """Of a column or an axis, such as "Test accuracy (%)"."""
        return f"{rows} {self.noun}{' (%)' * self.is_percentage}"

    def gap_heading(self, words: str) -> str:
        return f"{words}{' (points)' * self.is_percentage}"


def _decimals(number: float, digits: int) -> int:
    """That show so many significant digits."""
    return max(digits - 1 - math.floor(math.log10(abs(number))), 0) if 0 < abs(number) < math.inf else 0


_COMMONEST, _ANY, _SHARES = "the commonest class", "one class", "the classes' shares"
_TABLE = [
    Metric("accuracy", "accuracy", "classification", 1, 0, influence.accuracy, _COMMONEST, is_percentage=True),
    Metric("balanced_accuracy", "balanced accuracy", "classification", 1, 0, influence.balanced_accuracy, _ANY, True),
    Metric("auc", "AUC", "classification", 1, 0, influence.auc, _ANY),
    Metric("log_loss", "log loss", "classification", 0, math.inf, influence.log_loss, _SHARES),
    Metric("rmse", "RMSE", "regression", 0, math.inf, influence.rmse, "the mean"),
    Metric("mae", "MAE", "regression", 0, math.inf, influence.mae, "the median"),
    Metric("r2", "R²", "regression", 1, -math.inf, influence.r2, "the mean"),
]
METRICS = {metric.name: metric for metric in _TABLE}
ACCURACY = METRICS["accuracy"]


def choose_metric(name: str | None, task: str, train_labels: Array) -> Metric:
    """The one named. By default RMSE, or accuracy, which is balanced where one class has 80% of the rows or more."""
    if name is None and task == "regression":
        return METRICS["rmse"]
    if name is None:
        is_lopsided = np.bincount(train_labels).max() / len(train_labels) >= _LOPSIDED
        return METRICS["balanced_accuracy"] if is_lopsided else ACCURACY
    if not (metric := METRICS.get(str(name).strip().lower().replace("-", "_").replace(" ", "_"))):
        raise unknown("metric", name, METRICS)
    if metric.task != task:
        suited = ", ".join(one.name for one in _TABLE if one.task == task)
        raise InputError(f"{metric.name} scores {metric.task}, but this is {task}. Use one of {suited}, or set --task.")
    return metric
