"""What a score is, and how it is written. The rest of nnlib knows a metric only by its row in this table."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from nnlib.common import influence
from nnlib.common.errors import InputError, unknown
from nnlib.common.influence import Array

Task = Literal["classification", "regression"]

BEST_BALANCE = "best balance"
_LOPSIDED = 0.8  # of the rows in one class


@dataclass(frozen=True)
class Metric:
    name: str
    noun: str
    terms: Callable[[Array, Array], Array]  # from predictions and labels; see `influence`
    task: Task
    perfect: float
    worst: float  # infinite where there is no bound
    constant: str  # the best answer that ignores the inputs
    is_percentage: bool = False
    is_by_class: bool = False  # every class counts the same, however few its rows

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
    def is_share(self) -> bool:
        """Whether it lies between 0 and 1."""
        return self.worst == 0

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
            return "most accurate", "fastest within a point", BEST_BALANCE
        return "best scoring", "fastest near the best", BEST_BALANCE

    @property
    def val(self) -> str:
        """The name of its column, and of its metric in MLflow."""
        return f"val_{self.name}"

    @property
    def test(self) -> str:
        return f"test_{self.name}"

    def curves(self, rows: str) -> dict[str, str]:
        """The curves of scores on "val" or "test" rows, by column. Classes keep plain accuracy, whatever the metric."""
        plain = {f"{rows}_accuracy": "accuracy"} if self.task == "classification" else {}
        return {f"{rows}_{self.name}": "score"} | ({} if self.name == "accuracy" else plain)

    @property
    def scale(self) -> int:
        """From a score to the number that is shown."""
        return 100 if self.is_percentage else 1

    def text(self, score: float) -> str:
        if self.is_percentage:
            return f"{100 * score:.{2 if 0 < 1 - score < 0.001 else 1}f}%"  # only a perfect score reads 100.0%
        return f"{score:z,.{self.decimals(score)}f}"

    def phrase(self, text: str, rows: str = "test") -> str:
        """A score, or a span of scores, with its name."""
        return f"{text} {rows} {self.noun}" if self.is_percentage else f"a {rows} {self.noun} of {text}"

    def gap(self, difference: float, unit: str = " points") -> str:
        """A difference of two scores. Only that of two percentages has a unit."""
        if self.is_percentage:
            return f"{100 * difference:.{2 if 0 < abs(difference) < 0.0095 else 1}f}{unit}"
        return f"{difference:,.{_decimals(difference, 2)}f}"

    def decimals(self, best: float) -> int:
        """For a column of scores as they are shown: one more where the best is nearly perfect."""
        if not self.perfect:  # a log loss has no units, so near 0 it is as good as perfect
            return _decimals(best if self.task == "regression" else max(best, 0.001), 4)
        return (1 if self.is_percentage else 3) + (best > 0.97)

    def heading(self, rows: str) -> str:
        """Of a column or an axis, such as "Test accuracy (%)"."""
        return f"{rows} {self.noun}{' (%)' * self.is_percentage}"

    def gap_heading(self, words: str) -> str:
        return f"{words}{' (points)' * self.is_percentage}"


def _decimals(number: float, digits: int) -> int:
    """That show so many significant digits."""
    return max(digits - 1 - math.floor(math.log10(abs(number))), 0) if 0 < abs(number) < math.inf else 0


_classes, _measurement = partial(Metric, task="classification"), partial(Metric, task="regression")
_share = partial(_classes, perfect=1, worst=0, constant="the commonest class")
_error = partial(_measurement, perfect=0, worst=math.inf)
_TABLE = [
    _share("accuracy", "accuracy", influence.accuracy, is_percentage=True),
    _share("balanced_accuracy", "balanced accuracy", influence.balanced_accuracy, is_percentage=True, is_by_class=True),
    _share("auc", "AUC", influence.auc, is_by_class=True),
    _classes("log_loss", "log loss", influence.log_loss, perfect=0, worst=math.inf, constant="the classes' shares"),
    _error("rmse", "RMSE", influence.rmse, constant="the mean"),
    _error("mae", "MAE", influence.mae, constant="the median"),
    _measurement("r2", "R²", influence.r2, perfect=1, worst=-math.inf, constant="the mean"),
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
