"""What goes into training and what comes out: the data, the networks to train, and their curves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.core.activations import Floats
from nnlib.core.settings import Settings

Integers = NDArray[np.integer]


def _integers(array: Integers, axes: int, rule: str) -> Integers:
    if array.ndim != axes or array.dtype.kind not in "iu":
        raise InputError(f"{rule}, not an array of {array.dtype} of shape {array.shape}.")
    return np.asarray(array, np.int64)


@dataclass(frozen=True, eq=False)
class Rows:
    """Labelled examples. Contiguous float32 inputs, such as a read-only memory map, are never copied."""

    inputs: Floats  # (row, feature)
    labels: Integers  # (row,), from 0
    picks: Integers | None = None  # (seed, pick): each seed's own rows, where seeds do not all use every row

    def __post_init__(self) -> None:
        """The compiled loops take just these types."""
        object.__setattr__(self, "inputs", np.ascontiguousarray(self.inputs, np.float32))
        object.__setattr__(self, "labels", _integers(self.labels, 1, "Labels must be whole numbers, one a row"))
        if self.picks is not None:
            object.__setattr__(self, "picks", _integers(self.picks, 2, "Picks must be row numbers, a list a seed"))

    def __len__(self) -> int:
        """How many rows a seed sees."""
        return len(self.labels) if self.picks is None else self.picks.shape[1]

    def numbers(self) -> Integers:
        """The rows in use: (seed, pick), or (1, row) where all seeds use the same."""
        return np.arange(len(self))[None] if self.picks is None else self.picks


@dataclass(frozen=True, eq=False)
class Task:
    """Rows to learn from, and rows to be scored on after each epoch."""

    train: Rows
    scored: Rows | None
    classes: int
    image_shape: tuple[int, ...] | None = None  # (height, width) or (height, width, channels)

    @property
    def features(self) -> int:
        return int(self.train.inputs.shape[1])


@dataclass(frozen=True)
class Stack:
    """Networks trained together: each trial with each seed. A single network is a stack of one."""

    trials: tuple[Settings, ...]
    seeds: tuple[int, ...]

    def __post_init__(self) -> None:
        if len({trial.layout() for trial in self.trials}) != 1:
            raise InputError("A stack needs one or more trials that differ only in scalars, such as the learning rate.")
        if not self.seeds or min(self.seeds) < 0:
            raise InputError(f"A stack needs one or more seeds, each 0 or above, not {self.seeds}.")

    @property
    def shared(self) -> Settings:
        """The settings to read for whatever all trials have in common."""
        return self.trials[0]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.seeds), len(self.trials)

    def scalars(self, name: str) -> Floats:
        """Each trial's value of a setting."""
        return np.array([getattr(trial, name) for trial in self.trials], np.float32)

    def scoring_rows(self, classes: int) -> int:
        """How many rows to score at once: enough to be worth a call, few enough for the outputs to stay in cache."""
        outputs = len(self.seeds) * len(self.trials) * max((*self.shared.hidden, classes))
        return min(max(2**17 // outputs, 32), 512)

    def memory(self, features: int, classes: int, rows: int) -> int:
        """Peak bytes of training on so many rows, the data left out."""
        settings, (seeds, trials) = self.shared, self.shape
        parameters = settings.parameters(features, classes)
        examples = max(settings.batch_rows(rows), self.scoring_rows(classes))
        widest = max((*settings.hidden, classes))
        copies = 3 + 2 * settings.batch_norm + 2 * (settings.dropout > 0)  # kept for the backward pass
        signals = copies * sum(settings.hidden) + 4 * widest + 3 * classes
        units = sum(settings.hidden) + classes
        network = parameters * (1 + len(settings.moments())) + examples * signals
        distorted = 0 if settings.augment == "none" else 6 * examples * features
        floats = seeds * (trials * network + distorted + 10 * rows) + 4 * trials * units
        first_draws, longest = 2 * parameters, max(features, widest)
        tile = 2**18 + 80 * max(longest, examples) + examples * longest // 4  # its copy, and its lists of terms
        return 4 * (floats + first_draws + tile) + seeds * trials * (2 * rows + 24 * settings.epochs)


@dataclass(frozen=True, eq=False)
class Curves:
    """What one call of `advance` saw. Once a network has diverged, its losses are NaN and it gets no row right."""

    train_loss: NDArray[np.float64]  # (seed, trial, epoch): the mean over the epoch's batches, as they were met
    loss: NDArray[np.float64]  # (seed, trial, epoch), on the scored rows; NaN without any
    accuracy: NDArray[np.float64]  # likewise
    epoch_seconds: NDArray[np.float64]  # (epoch,), for the whole stack, scoring left out
    diverged: NDArray[np.bool_]  # (seed, trial)
    correct: NDArray[np.bool_]  # (seed, trial, scored row), at the last epoch that this call trained
