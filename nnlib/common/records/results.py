"""The whole record of a study, and that of a single network."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from nnlib.common.influence import averaged
from nnlib.common.metrics import ACCURACY, METRICS, Metric
from nnlib.common.records.about import About, DataFacts, Params, ScoredRows, Value
from nnlib.common.records.measures import Baseline, ErrorAnalysis, Importance, Vitals

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray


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
    saved_networks: int = 1  # more in an ensemble; none if the model's own training diverged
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
