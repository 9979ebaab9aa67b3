"""What a worker does: it trains one network after another, and knows nothing of studies or the store."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnlib.core import Network, Settings
from nnlib.data import Dataset, Split
from nnlib.engine import Examples, Training

Purpose = Literal["trial", "final", "refit"]
Checkpoint = dict[str, NDArray[Any]]

CHECKPOINT_SECONDS = 10.0
_STOPPING_SECONDS = 0.25  # between two looks at whether the job is still wanted
_MOST_FOLD_BYTES = 200_000_000  # that are kept, over all seeds


class Job(NamedTuple):
    """One network, to be trained up to an epoch."""

    key: str  # of all that decides the network, but for the seed
    seed: int
    purpose: Purpose
    settings: Settings
    until: int
    epoch_cost: float
    memory: int
    wants_network: bool = False

    @property
    def cost(self) -> float:
        return self.until * self.epoch_cost

    @property
    def peak_memory(self) -> int:
        """Twice the network: it is copied on the way to a checkpoint."""
        return 2 * self.memory


class Outcome(NamedTuple):
    """How far a job has come."""

    curves: NDArray[np.float32]  # (curve, epoch): training loss, scored loss, score, seconds
    predictions: NDArray[np.float16] | None = None  # of a finished final; see `log_probabilities`
    checkpoint: Checkpoint | None = None  # if it may be needed again
    network: Network | None = None  # if it was wanted, and did not diverge

    @property
    def epochs(self) -> int:
        return int(self.curves.shape[1])


class Data:
    """A dataset as workers get it: the training rows, followed by the test rows."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = replace(dataset, unlabelled=None, arguments={"shrink": dataset.arguments["shrink"]})
        self.examples = Examples(dataset.standard.inputs, dataset.labels, len(dataset.classes), dataset.image_shape)
        self._folds: dict[int, tuple[Examples, Split]] = {}

    def training(self, settings: Settings, seed: int, purpose: Purpose, start: Checkpoint | None = None) -> Training:
        """A trial neither learns from a test row nor is scored on one; a refit learns from every row."""
        if purpose == "refit":
            return Training(self.examples, settings, seed, np.arange(len(self.examples.labels)), checkpoint=start)
        examples, split = self._fold(seed) if purpose == "trial" else (self.examples, self._dataset.test_split())
        return Training(examples, settings, seed, *split, checkpoint=start)

    def _fold(self, seed: int) -> tuple[Examples, Split]:
        """A seed's validation rows, and inputs prepared without them."""
        if seed in self._folds:
            return self._folds[seed]
        split = self._dataset.validation_split(seed)
        inputs = self._dataset.prepared(split.train).inputs
        is_shared = inputs is self.examples.inputs
        fold = self.examples if is_shared else replace(self.examples, inputs=inputs), split
        if len(self._folds) * (split.train.nbytes if is_shared else inputs.nbytes) < _MOST_FOLD_BYTES:
            self._folds[seed] = fold
        return fold


Starts = Sequence[tuple[Job, Checkpoint | None]]  # small jobs travel together, each with where it starts from


def work(data: Data, starts: Starts, is_cancelled: Callable[[], bool] = bool) -> list[Outcome]:
    return [_train(data, job, start, is_cancelled) for job, start in starts if not is_cancelled()]


def _train(data: Data, job: Job, start: Checkpoint | None, is_cancelled: Callable[[], bool]) -> Outcome:
    """Until the job ends, or a checkpoint is due."""
    training = data.training(job.settings, job.seed, job.purpose, start)
    first_epoch, due = training.epoch, time.monotonic() + CHECKPOINT_SECONDS
    while training.epoch < job.until:
        training.advance(job.until, seconds=_STOPPING_SECONDS)
        if time.monotonic() >= due or is_cancelled():
            break
    is_finished = training.epoch == job.settings.epochs
    has_new_predictions = job.purpose == "final" and is_finished and first_epoch < training.epoch
    return Outcome(
        curves=np.array(training.curves, np.float32),
        predictions=log_probabilities(training.probabilities()) if has_new_predictions else None,
        checkpoint=training.checkpoint() if job.wants_network or not is_finished else None,
        network=training.network() if job.wants_network and is_finished and not training.diverged else None,
    )


def log_probabilities(probabilities: NDArray[np.float32]) -> NDArray[np.float16]:
    """(row, class) in two bytes each. Logarithms keep three digits near both 0 and 1; the likeliest class stays so."""
    logs: NDArray[np.float16] = np.log(np.maximum(probabilities, np.finfo(np.float32).tiny)).astype(np.float16)
    likeliest = probabilities.argmax(axis=1)
    tied = np.flatnonzero(logs.astype(np.float32).argmax(axis=1) != likeliest)
    logs[tied, likeliest[tied]] = np.nextafter(logs[tied, likeliest[tied]], np.float16(0))
    return logs
