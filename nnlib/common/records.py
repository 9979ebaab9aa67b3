"""What a study or a single network leaves behind: the plain data that analysis, reports and MLflow read.

Accuracies are fractions, epochs count from 1, and a diverged network has every row wrong and a NaN loss.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from nnlib.common.metrics import ACCURACY

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

Value = str | int | float | bool
Params = dict[str, Value]  # by setting
Status = Literal["complete", "diverged", "pruned"]


@dataclass(frozen=True)
class DataFacts:
    """The data, without its rows."""

    name: str
    fingerprint: str
    train_rows: int
    test_rows: int
    features: int
    classes: list[str]
    chance: float  # test accuracy of always answering the commonest training label
    notes: list[str]  # sentences, such as "20% of the rows were held out to test on."


@dataclass(frozen=True)
class Axis:
    """The values that one compared or tuned setting takes, as the study states them."""

    values: list[Value]  # empty where a range is sampled
    low: float | None = None  # set for a range, with or without a grid
    high: float | None = None
    log: bool = False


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
    fixed: dict[str, Value]  # every other setting, defaults included
    seed: int
    seeds: int
    final_seeds: int
    validation_rows: int
    sampler: str  # "grid", "quasi-random", "tpe" or the class name of the user's Optuna sampler
    halving: bool
    trade_off: bool  # searched for accuracy against cost; the finals are the recommended trials
    target: float | None  # the accuracy that speed of learning is measured to, if the study names one
    command: str  # reproduces the study; more options, such as --tune or --set, can be appended
    versions: dict[str, str]
    activation_curves: dict[str, list[float]]  # each activation in use, at evenly spaced x from -4 to 4
    metric: str = ACCURACY.name
    engine: int = 0  # the version of the engine that trains it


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


@dataclass(frozen=True)
class Mistake:
    """A test row that a model got wrong."""

    row: int  # from 1
    truth: str
    predicted: str
    confidence: float
    picture: list[list[int]] | list[list[list[int]]] | None  # 0..255; (height, width) or (height, width, 3)


@dataclass(frozen=True)
class Confusion:
    """How one model does on the test rows."""

    counts: list[list[int]]  # [true class][predicted class], in the order of DataFacts.classes
    mistakes: list[Mistake]  # the most confident first


@dataclass(frozen=True)
class StudyRecord:
    """One revision of a study as tidy tables. An unfinished one may lack some trials, and some or all finals.

    trials        trial, option, status, a column for each compared or tuned setting, val_accuracy (mean over seeds
                  at its last epoch), diverged_seeds, epochs_trained, parameters, flops (of one whole training),
                  cost (flops plus the other work: what a trade-off search steers by), memory (bytes, estimated),
                  epoch_seconds, epoch_seconds_low, epoch_seconds_high (processor time: the median, quickest and
                  slowest seed's; NaN if not measured), widening (0 within the stated ranges), on_front
    trial_seeds   trial, seed, val_accuracy
    finals        the `trials` row behind each final, in the study's order, with the final's own `option`, times and
                  `diverged_seeds`. Where nothing is compared, every trial's option is "all" and a final's is its
                  recommendation: "most accurate", "fastest within a point", "best balance", or several joined by ", "
    final_curves  option, seed, epoch, train_loss, test_accuracy
    tuning_curves option, seed, epoch, train_loss, val_loss, val_accuracy: the trial behind each final
    """

    about: About
    finished: bool
    trials: pd.DataFrame
    trial_seeds: pd.DataFrame
    finals: pd.DataFrame
    final_curves: pd.DataFrame
    tuning_curves: pd.DataFrame
    correct: dict[str, NDArray[np.bool_]]  # option -> (final seed, test row)
    winner: str | None  # the final that validation chose; its first seed is the saved model
    confusion: Confusion | None
    # Any metric can be computed from these two. A study stored in format 1 has neither.
    labels: NDArray[Any] | None = None  # for each test row, its place in `about.data.classes`
    predictions: dict[str, NDArray[Any]] = field(default_factory=dict)  # option -> (seed, row, class): log probability


@dataclass(frozen=True)
class NetworkRecord:
    """One network, trained once."""

    name: str
    data: DataFacts
    settings: dict[str, Value]
    seed: int
    widths: list[int]  # inputs, hidden layers, classes
    parameters: int
    curves: pd.DataFrame  # epoch, train_loss, test_loss, test_accuracy, epoch_seconds
    diverged: bool
    confusion: Confusion | None  # None if it diverged
    command: str
    versions: dict[str, str]
    notes: str = ""


@dataclass(frozen=True)
class Links:
    """Where a study or a network is in MLflow's UI."""

    run_id: str
    run: str
    finals: str = ""  # the run table, filtered to the finals
    children: dict[str, str] = field(default_factory=dict)  # Run.key -> address; trial 7's key is "trial-7"
