"""One network in training: the one way in for studies, `train` and the estimator."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnlib.core import Network, Rows, Settings, Stack, State, Task, advance

VERSION = 2  # raised whenever the same settings, rows and seed would give another network


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled rows. Make one for a data set and share it among networks and threads: it keeps what it derives."""

    inputs: NDArray[np.float32]  # (row, feature); a read-only memory map will do
    labels: NDArray[np.int64]  # (row,), from 0
    classes: int
    image_shape: tuple[int, ...] | None = None


class Curves(NamedTuple):
    """A number for each epoch so far. Once a network has diverged, its losses are NaN and its accuracy is 0."""

    train_loss: NDArray[np.float64]
    loss: NDArray[np.float64]  # on the scored rows
    accuracy: NDArray[np.float64]
    seconds: NDArray[np.float64]  # of training alone: processor time on one thread, wall time on several


class Training:
    """Learns from `train_rows` of the examples, and is scored on `scored_rows` after each epoch."""

    def __init__(
        self,
        examples: Examples,
        settings: Settings,
        seed: int,
        train_rows: NDArray[np.integer],
        scored_rows: NDArray[np.integer] | None = None,
        checkpoint: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        self._examples, self._scored_rows, self._stack = examples, scored_rows, Stack((settings,), (seed,))
        train, scored = (
            None if rows is None else Rows(examples.inputs, examples.labels, rows[None])
            for rows in (train_rows, scored_rows)
        )
        assert train
        self._task = Task(train, scored, examples.classes, examples.image_shape)
        self._state = State.initial(self._stack, self._task.features, examples.classes)
        self._curves = np.empty((4, 0))
        if checkpoint:
            self._state = State.from_arrays({name: array for name, array in checkpoint.items() if name != "curves"})
            self._curves = checkpoint["curves"]

    @property
    def epoch(self) -> int:
        return self._state.epoch

    @property
    def diverged(self) -> bool:
        return bool(self._state.diverged.any())

    @property
    def curves(self) -> Curves:
        return Curves(*self._curves)

    def advance(self, until_epoch: int, *, threads: int = 1, seconds: float = math.inf) -> None:
        """Train to `until_epoch`, or to an epoch's end once `seconds` have passed. Neither changes the result."""
        clock = time.thread_time if threads == 1 else time.perf_counter
        _, new = advance(
            self._task, self._stack, self._state, until_epoch, threads=threads, seconds=seconds, clock=clock
        )
        self._curves = np.hstack(
            [self._curves, [new.train_loss[0, 0], new.loss[0, 0], new.accuracy[0, 0], new.epoch_seconds]]
        )

    def probabilities(self) -> NDArray[np.float32]:
        """(scored row, class), as behind the last accuracy. NaN once it has diverged."""
        shares = self.network().probabilities(self._examples.inputs[self._scored_rows])
        return np.full_like(shares, np.nan) if self.diverged else shares

    def network(self) -> Network:
        return self._state.network(self._stack, 0, 0)

    def checkpoint(self) -> dict[str, NDArray[Any]]:
        """Plain arrays, curves included, from which another Training goes on as this one would."""
        return {**self._state.arrays(), "curves": self._curves}


def memory_needed(settings: Settings, features: int, classes: int, rows: int) -> int:
    """Peak bytes of one Training on so many rows, the examples left out."""
    return Stack((settings,), (0,)).memory(features, classes, rows)


def prepare(say: Callable[[str], object], *, threads: int = 1) -> None:
    """Compile now what is not in the cache, with a word to the user. Call it before workers start."""
