"""What a study or a single network leaves behind: the plain data that analysis, reports and MLflow read.

Scores are in the metric's own units, accuracies being fractions. Epochs count from 1. A diverged network has NaN for
its losses and predictions, and the score that its metric gives to those.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from nnlib.common.influence import averaged
from nnlib.common.metrics import ACCURACY, METRICS, Metric, Task

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

Value = str | int | float | bool
Params = dict[str, Value]  # by setting
Mark = Literal["recommended", "best of its option", ""]
Status = Literal["complete", "diverged", "pruned"]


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
        return list(dict.fromkeys("hidden" if name in ("width", "depth", "parameters") else name for name in names))

    @property
    def is_sized(self) -> bool:
        """Whether widths that differ between trials follow from `parameters`."""
        axes = self.compare | self.tune
        bundles = [bundle for axis in axes.values() for bundle in axis.bundles.values()]
        return "hidden" not in self.fixed and "parameters" in set().union(self.fixed, axes, *bundles)

    @property
    def scoring(self) -> Metric:
        return METRICS[self.metric]


@dataclass(frozen=True)
class Standing:
    """Where a trial or a final stands among the others. It can change as the study is continued."""

    rank: tuple[float, ...] = ()  # sorts the best first
    colour: str = ""  # its option's
    chosen: Mark = ""

    @property
    def text(self) -> str:
        """Sorts as the runs rank, with the recommended one first.

        MLflow's views sort by one key, and pin no run. A place, such as 3rd, would have to be written again to every
        run that a newcomer overtakes.
        """
        group = 0 if self.chosen == "recommended" else 1 if self.rank else 2
        # Floats order as their bits do, once the sign is flipped and, if negative, the rest. Adding 0.0 rids -0.0.
        bits = [int.from_bytes(struct.pack(">d", number + 0.0)) for number in self.rank]
        digits = "".join(f"{one ^ (2**64 - 1 if one >> 63 else 2**63):016x}" for one in bits)
        return f"{group}{digits} {self.colour} {self.chosen}".strip()


@dataclass(frozen=True)
class Run:
    """A trial or a final with its means over seeds: one MLflow child run."""

    kind: Literal["trial", "final"]
    key: str  # unique within the revision, and the same whenever it is derived again
    name: str
    option: str
    status: Status
    params: dict[str, Value]
    summary: dict[str, float]
    curves: dict[str, list[float]]
    started: float  # Unix time
    ended: float
    standing: Standing = field(default_factory=Standing)


@dataclass(frozen=True)
class Mistake:
    """A test row that a model got wrong."""

    row: int  # from 1
    truth: str
    predicted: str
    confidence: float
    picture: list[list[int]] | list[list[list[int]]] | None  # 0..255; (height, width) or (height, width, 3)


@dataclass(frozen=True)
class ErrorAnalysis:
    """What one classifier gets wrong on the scored rows. If cross-fitted: its like in each fold."""

    confusion: list[list[int]]  # [true class][predicted class], in the order of DataFacts.classes
    mistakes: list[Mistake]  # the most confident first


class Vitals(NamedTuple):
    """What training did to one network, measured on some of its training rows."""

    dead: float  # the share of units that fire on none of the rows, in the hidden layer with most
    saturated: float  # the share of outputs on a flat end of the activation, likewise
    gradient: float  # the first layer's over the output layer's, before training
    moved: float  # the distance that the first layer's weights went, over their size before training
    loss: float  # after training, over that before

    @classmethod
    def typical(cls, networks: Iterable[Vitals | None]) -> Vitals | None:
        """The medians of those that were measured."""
        measures = list(zip(*filter(None, networks), strict=True))
        return cls(*map(median, measures)) if measures else None


@dataclass(frozen=True)
class Baseline:
    """A simpler model, fitted on the rows that the finals learnt from."""

    predictions: NDArray[Any]  # as one seed's in a StudyRecord
    method: str
    limit: str = ""  # what it went without to bound its time, such as "had 40 of its 100 rounds"


@dataclass(frozen=True)
class Importance:
    """How much worse the score is once a column is shuffled, in the metric's units."""

    columns: list[str]
    losses: list[float]
    margins: list[float]  # half the width of each 95% interval
    rows: int
    shuffles: int


@dataclass(frozen=True)
class StudyRecord:
    """One revision of a study as tidy tables. An unfinished one may lack some trials, and some or all finals.

    Scores stand under the metric's name, such as val_rmse and test_rmse; for classes, plain accuracy stands beside
    them. In a cross-fitted study the trials are those of the search on all rows, and a final's curves pool the
    folds, which each had a search of their own. A setting is NaN where it does not apply. `About.implied` have
    columns too. Where `parameters` is compared or tuned, it is the number asked for, and `params` is the count.

    trials        trial, option, status, a column for each compared or tuned setting, val_METRIC (mean over seeds
                  at its last epoch), diverged_seeds, epochs_trained, parameters, flops (of one whole training),
                  cost (flops plus the other work: what a trade-off search steers by), memory (bytes, estimated),
                  epoch_seconds, epoch_seconds_low, epoch_seconds_high (processor time: the median, quickest and
                  slowest seed's; NaN if not measured), widening (0 within the stated ranges), on_front, rank
                  (1 for the best; the rows are in the order of training), chosen (whether a final came of it).
                  With early stopping also stop_epoch, at which a trial ends for every column here
    trial_seeds   trial, seed, val_METRIC
    finals        the `trials` row behind each final, in the study's order, with the final's own `option`, times and
                  `diverged_seeds`. Where nothing is compared, every trial's option is "all" and a final's is its
                  recommendation: one of `Metric.recommendations`, or several joined by ", "
    final_curves  option, seed, epoch, train_loss, test_METRIC
    tuning_curves option, seed, epoch, train_loss, val_loss, val_METRIC: the trial behind each final, every epoch
    """

    about: About
    finished: bool
    trials: pd.DataFrame
    trial_seeds: pd.DataFrame
    finals: pd.DataFrame
    final_curves: pd.DataFrame
    tuning_curves: pd.DataFrame
    correct: dict[str, NDArray[np.bool_]]  # option -> (final seed, scored row); empty for a measurement
    winner: str | None  # the option whose model is saved, once there is one
    errors: ErrorAnalysis | None  # None without a model, and for a measurement
    # Any metric can be computed from these two. A study stored in format 1 has neither.
    scored: ScoredRows | None = None
    # option -> (seed, row, class) log probabilities, or (seed, row) in the label's own units. If cross-fitted, each row
    # is predicted once, by the fold that scores it.
    predictions: dict[str, NDArray[Any]] = field(default_factory=dict)
    final_settings: dict[str, Params] = field(default_factory=dict)  # option -> every setting, as `train` takes them
    fold_params: dict[str, list[Params]] = field(default_factory=dict)  # option -> what each fold's own tuning chose
    is_refitted: bool = False  # there is a submission, made by the model trained again on all labelled rows
    baselines: dict[str, Baseline] = field(default_factory=dict)  # by name, the simplest first
    importance: Importance | None = None
    saved_networks: int = 1  # more in an ensemble
    train_command: str | None = None  # of the saved model's settings, unless only Python can state them or the data
    vitals: dict[str, list[Vitals]] = field(default_factory=dict)  # option -> those of its finals that were measured

    @property
    def test_rows(self) -> int:
        return len(self.scored.labels) if self.scored else self.about.data.test_rows

    @property
    def chosen_on_validation(self) -> list[str]:
        """Columns of `trials` and `finals`: what is tuned and, with early stopping, the epoch."""
        is_stopped = "stop_epoch" in self.finals and "stop_epoch" not in self.about.compare | self.about.tune
        return [*self.about.tune, *["stop_epoch"] * is_stopped]

    @property
    def shown_settings(self) -> list[str]:
        """Those that a final's name does not tell."""
        return ["hidden"] * self.about.is_sized + self.chosen_on_validation

    @property
    def has_only_diverged(self) -> bool:
        return bool((self.finals["diverged_seeds"] >= self.final_curves["seed"].nunique()).all())

    @property
    def saved_seeds(self) -> list[int]:
        """The winner's seeds that did not diverge: all for an ensemble, and otherwise the first."""
        curves = self.final_curves[self.final_curves["option"] == self.winner]
        is_sound = curves["train_loss"].notna().groupby(curves["seed"]).all()
        return [int(seed) for seed in is_sound.index[is_sound]][: self.saved_networks]

    @property
    def model_predictions(self) -> NDArray[Any] | None:
        """The saved model's, as one seed's in `predictions`."""
        if self.winner not in self.predictions or not (seeds := self.saved_seeds):
            return None
        return averaged(self.predictions[self.winner][seeds])

    def terms(self, option: str) -> NDArray[Any]:
        """(seed, row), whose mean is a final's score; see `influence`."""
        if self.scored is None or self.about.scoring is ACCURACY:
            return self.correct[option]
        return self.about.scoring.terms(self.predictions[option], self.scored.labels)


@dataclass(frozen=True)
class NetworkRecord:
    """One network, trained once."""

    name: str
    data: DataFacts
    settings: dict[str, Value]
    seed: int
    widths: list[int]  # inputs, hidden layers, outputs
    parameters: int
    curves: pd.DataFrame  # epoch, train_loss, test_loss, test_METRIC, for classes test_accuracy, epoch_seconds
    diverged: bool
    errors: ErrorAnalysis | None  # None if it diverged, and for a measurement
    command: str
    versions: dict[str, str]
    notes: str = ""
    metric: str = ACCURACY.name
    scored: ScoredRows | None = None
    predictions: NDArray[Any] | None = None  # as one seed's in a StudyRecord; None if it diverged
    is_refitted: bool = False  # as in a StudyRecord
    vitals: Vitals | None = None
    train_rows: int | None = None  # that it learnt from, if known
    # With early stopping, whose weights are kept. `curves` are then of val_ rows, and have test scores only there.
    best_epoch: int | None = None

    @property
    def epoch(self) -> int:
        """Whose weights are kept."""
        return self.best_epoch or len(self.curves)

    @property
    def scoring(self) -> Metric:
        return METRICS[self.metric]

    @property
    def score(self) -> float:
        return float(self.curves[self.scoring.test].iloc[self.epoch - 1])


@dataclass(frozen=True)
class Links:
    """Where a study or a network is in MLflow's UI."""

    run_id: str
    run: str
    finals: str = ""  # the run table, filtered to the finals
    children: dict[str, str] = field(default_factory=dict)  # Run.key -> address; trial 7's key is "trial-7"
