"""What a study asks, and of which data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from nnlib.common.metrics import ACCURACY, METRICS, Metric, Task

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


Value = str | int | float | bool
Params = dict[str, Value]  # by setting
SIZES = ("width", "depth", "parameters")  # the settings that stand in for `hidden`


@dataclass(frozen=True)
class DataFacts:
    """The data, without its rows."""

    name: str
    fingerprint: str
    train_rows: int
    test_rows: int
    features: int
    classes: list[str]  # none for a measurement
    chance: float  # `Metric.chance` of the study's or network's metric on the test rows; if cross-fitted, on all rows
    notes: list[str]  # sentences, such as "20% of the rows were held out to test on."
    train_chance: float | None = None  # the same on the training rows, to hold validation scores against
    held_out: bool = False  # nnlib cut the test rows from the training file
    label: str = ""  # its column's name, if it has one
    group: str = ""  # the name of the column whose equal values stay on one side of every split
    validation: Literal["draws", "folds", "blocks"] = "draws"  # a draw a seed; disjoint at random; consecutive

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def validation_chance(self) -> float:
        return self.chance if self.train_chance is None else self.train_chance


@dataclass(frozen=True)
class ScoredRows:
    """The test rows or, in a cross-fitted study, every labelled row. Each array is (row,), as the predictions are."""

    labels: NDArray[Any]  # places in DataFacts.classes, or the measurement in its own units
    groups: NDArray[Any] | None = None  # whole numbers, equal for rows that belong together
    repeats: NDArray[np.bool_] | None = None  # whether a row that trained its network has the same features


@dataclass(frozen=True)
class Axis:
    """The values that one compared or tuned setting takes, as the study states them."""

    values: list[Value]  # empty where a range is sampled
    low: float | None = None  # set for a range, with or without a grid
    high: float | None = None
    log: bool = False
    bundles: dict[str, Params] = field(default_factory=dict)  # where the values are names: what each stands for


@dataclass(frozen=True)
class About:
    """One revision of a study: its question and how it was put."""

    name: str
    revision: int
    key: str  # digest of the definition, the data and the engine's version
    question: str
    title: str
    author: str
    notes: str
    data: DataFacts
    compare: dict[str, Axis]
    tune: dict[str, Axis]
    fixed: dict[str, Value]  # every other setting that can apply, defaults included
    seed: int
    seeds: int
    final_seeds: int
    validation_rows: int
    sampler: str  # "grid", "quasi-random", "tpe" or the class name of the user's Optuna sampler
    halving: bool
    trade_off: bool  # searched for score against cost; the finals are the recommended trials
    target: float | None  # the score that speed of learning is measured to, if the study names one
    command: str  # reproduces the study; more options, such as --tune or --set, can be appended
    versions: dict[str, str]
    activation_curves: dict[str, list[float]]  # each activation in use, at evenly spaced x from -4 to 4
    metric: str = ACCURACY.name
    engine: int = 0  # the version of the engine that trains it
    folds: int = 1  # if more, it is cross-fitted: each fold is scored by finals tuned and trained on the others
    fresh: str = ""  # if it was begun with --fresh, a random mark that tells it from others with the same key
    ensemble: bool = False
    baselines: bool = False

    @property
    def implied(self) -> list[str]:
        """The settings that vary with those compared or tuned: what bundles hold, and a shape sized by `parameters`."""
        bundles = [bundle for axis in (self.compare | self.tune).values() for bundle in axis.bundles.values()]
        names = [name for bundle in bundles for name in bundle] + ["hidden"] * self.is_sized
        return list(dict.fromkeys("hidden" if name in SIZES else name for name in names))

    @property
    def is_sized(self) -> bool:
        """Whether widths that differ between trials follow from `parameters`."""
        axes = self.compare | self.tune
        bundles = [bundle for axis in axes.values() for bundle in axis.bundles.values()]
        return "hidden" not in self.fixed and "parameters" in set().union(self.fixed, axes, *bundles)

    @property
    def scoring(self) -> Metric:
        return METRICS[self.metric]
