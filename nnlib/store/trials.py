"""A trial or a final, trained, and how trials are ranked."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from nnlib.common.metrics import METRICS
from nnlib.common.records import Params, Status, Vitals


class Curves(NamedTuple):
    """Each is (seed, epoch). A seed's losses are NaN from where it diverged."""

    train_loss: NDArray[np.float32]
    loss: NDArray[np.float32]  # on the validation rows, or the test rows of a final
    score: NDArray[np.float32]  # likewise
    accuracy: NDArray[np.float32]  # likewise; it means nothing for a measurement
    seconds: NDArray[np.float32]  # the processor's, for training alone

    def cut(self, epoch: int) -> tuple["Curves", "Curves"]:
        """Up to that epoch, and after it."""
        return Curves(*(curve[:, :epoch] for curve in self)), Curves(*(curve[:, epoch:] for curve in self))


@dataclass(frozen=True, eq=False)
class Trial:
    """One full configuration, trained once for each seed."""

    key: str  # of the data, the settings and the engine: with a seed, it decides a network
    first_seed: int
    option: str
    params: Params  # what is compared or tuned; for a final, `final_params`
    settings: Params
    status: Status
    metric: str
    parameters: int
    flops: float
    cost: float
    memory: int
    epoch_seconds: list[float] | None  # low, typical, high
    started: float  # Unix time
    ended: float
    curves: Curves
    correct: NDArray[np.bool_] | None = None  # a final's (seed, test row), for classes
    predictions: NDArray[Any] | None = None  # a final's, as in a StudyRecord
    vitals: tuple[Vitals | None, ...] = ()  # a final's, for each seed
    fold: int | None = None  # the outer fold whose rows it did not learn from, if it serves that one alone
    overrun: Curves | None = None  # with early stopping, `curves` end at the chosen epoch; these are the later ones
    widening: int = 0  # how often the ranges had widened, if it lies beyond the stated ones
    number: int = -1  # Optuna's, once it is recorded

    @property
    def is_final(self) -> bool:
        return self.predictions is not None or self.correct is not None

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + len(self.curves.score))

    @property
    def epochs(self) -> int:
        return int(self.curves.score.shape[1])

    @cached_property
    def whole_curves(self) -> Curves:
        """Of every epoch that was trained."""
        return Curves(*np.concatenate([self.curves, self.overrun], axis=2)) if self.overrun else self.curves

    @property
    def epochs_run(self) -> int:
        return int(self.whole_curves.score.shape[1])

    @property
    def final_params(self) -> Params:
        """All that validation chose: with early stopping, the epoch too."""
        return self.params | ({"stop_epoch": self.epochs} if self.overrun else {})

    @property
    def diverged(self) -> NDArray[np.bool_]:
        """For each seed."""
        return np.isnan(self.curves.loss[:, -1])

    @cached_property
    def score(self) -> float:
        """The mean at the last epoch, diverged seeds included. Rounded, so that equal counts of right answers tie."""
        return rounded(self.curves.score[:, -1].mean(dtype=np.float64))

    @property
    def merit(self) -> float:
        """The score, signed so that higher is better."""
        return METRICS[self.metric].sign * self.score

    @cached_property
    def rank(self) -> tuple[float, float]:
        """Sorts the best first: by score, and then by loss."""
        return -self.merit, float(np.nan_to_num(self.curves.loss[:, -1].mean(dtype=np.float64), nan=np.inf))

    def order(self, *, is_chosen: bool) -> tuple[float, ...]:
        """In a list: by score, the pruned last. Of equals: a chosen one, then the lower loss, then the earlier."""
        return self.status == "pruned", -self.merit, not is_chosen, *self.rank[1:], self.number

    def values(self, study: Any) -> list[float]:
        """What an Optuna study is told: the score and, if it has a second direction, the cost."""
        return [self.score, self.cost][: len(study.directions)]


def rounded(score: SupportsFloat) -> float:
    """To the seven digits that single precision holds, whatever the label's units."""
    return float(f"{float(score):.7g}")


def best_of(trials: Iterable[Trial]) -> Trial:
    """The best on validation among those that were trained to the end."""
    return min((trial for trial in trials if trial.status != "pruned"), key=lambda trial: trial.rank)


def leads(trial: Trial, trials: Iterable[Trial]) -> bool:
    """Whether it is the best of its option among these."""
    return trial.status != "pruned" and trial is best_of(one for one in trials if one.option == trial.option)


def by_option(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.option, []).append(trial)
    return groups


def pareto_front(trials: Iterable[Trial]) -> list[Trial]:
    """The trials that no other beats in both score and cost, the cheapest first."""
    front: list[Trial] = []
    for trial in sorted(trials, key=lambda trial: (trial.cost, trial.rank)):
        if trial.status != "pruned" and (not front or trial.merit > front[-1].merit):
            front.append(trial)
    return front
