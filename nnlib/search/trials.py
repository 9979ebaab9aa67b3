"""A trial before and after its training."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.records import Status, Value


@dataclass(frozen=True)
class Trial:
    """One full configuration, as plain data."""

    slot: str  # its place in the plan: the same after a resume
    option: str
    params: dict[str, Value]  # what is compared or tuned
    settings: dict[str, Value]
    widening: int
    parameters: int
    flops: float
    cost: float
    memory: int
    work: str  # trials with the same kind of work take the same time an epoch


@dataclass(frozen=True)
class Scores:
    """What training showed. Axes are (seed, trial, ...) for a stack, and (seed, ...) for one trial."""

    train_loss: NDArray[np.float32]  # by epoch
    loss: NDArray[np.float32]  # by epoch, on the validation rows, or the test rows of a final
    accuracy: NDArray[np.float32]
    diverged: NDArray[np.bool_]
    correct: NDArray[np.bool_]  # by test row; empty but for finals

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def of_trials(self, index: int | list[int]) -> "Scores":
        return Scores(**{name: array[:, index] for name, array in self.arrays().items()})

    def followed_by(self, later: "Scores") -> "Scores":
        names = ("train_loss", "loss", "accuracy")
        curves = {name: np.concatenate([getattr(self, name), getattr(later, name)], axis=-1) for name in names}
        return Scores(**curves, diverged=later.diverged, correct=later.correct)

    @staticmethod
    def of_all_seeds(parts: Sequence["Scores"]) -> "Scores":
        return Scores(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in parts[0].arrays()})

    @property
    def epochs(self) -> int:
        return int(self.accuracy.shape[-1])

    @cached_property
    def mean_accuracy(self) -> float:
        """At the last epoch, diverged seeds included. Rounded, so that equal counts of right answers tie."""
        return round(float(self.accuracy[..., -1].mean(dtype=np.float64)), 7)

    @cached_property
    def rank(self) -> tuple[float, float]:
        """Sorts the best first: by accuracy, and then by loss."""
        return -self.mean_accuracy, float(np.nan_to_num(self.loss[..., -1].mean(dtype=np.float64), nan=np.inf))


@dataclass(frozen=True)
class Result:
    """A trial or a final, trained."""

    trial: Trial
    scores: Scores
    group: str  # the key of the trials that it was trained with,
    position: int  # its place among them,
    group_size: int  # and their count
    started: float
    ended: float
    number: int = -1  # Optuna's, once recorded

    @property
    def status(self) -> Status:
        if self.is_pruned:
            return "pruned"
        return "diverged" if self.scores.diverged.any() else "complete"

    @property
    def is_pruned(self) -> bool:
        return self.scores.epochs < int(self.trial.settings["epochs"])

    def objectives(self, directions: Sized) -> list[float]:
        """What Optuna is told: the accuracy and, if its study has a second direction, the cost."""
        return [self.scores.mean_accuracy, self.trial.cost][: len(directions)]


def best_of(results: Iterable[Result]) -> Result:
    """The best on validation among those that were trained to the end."""
    return min((result for result in results if not result.is_pruned), key=lambda result: result.scores.rank)


def by_option(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.trial.option, []).append(result)
    return groups
