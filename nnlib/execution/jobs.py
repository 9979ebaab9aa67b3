"""What a worker does: it trains one network after another, and knows nothing of studies or the store."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnlib.common.records import Vitals
from nnlib.core import Network, Settings
from nnlib.core.network import probabilities_of
from nnlib.execution.folds import Checkpoint, Data, Fold, FoldKey, Purpose
from nnlib.execution.vitals import measure

CHECKPOINT_SECONDS = 10.0
_STOPPING_SECONDS = 0.25  # between two looks at whether the job is still wanted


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
    fold: int | None = None  # the outer one that it must not learn from, in a cross-fitted study

    @property
    def rows(self) -> FoldKey:
        return FoldKey.of(self.purpose, self.seed, self.fold, self.settings.train_share)

    @property
    def cost(self) -> float:
        return self.until * self.epoch_cost

    @property
    def peak_memory(self) -> int:
        """Twice the network: it is copied on the way to a checkpoint."""
        return 2 * self.memory


class Outcome(NamedTuple):
    """How far a job has come."""

    curves: NDArray[np.float32]  # (curve, epoch): training loss, scored loss, score, accuracy, seconds
    predictions: NDArray[Any] | None = None  # of a finished final: the measurement, or `log_probabilities`
    checkpoint: Checkpoint | None = None  # if it may be needed again
    network: Network | None = None  # if it was wanted, and did not diverge
    vitals: Vitals | None = None  # of a finished final that did not diverge

    @property
    def epochs(self) -> int:
        return int(self.curves.shape[1])


Starts = Sequence[tuple[Job, Checkpoint | None]]  # small jobs travel together, each with where it starts from


def work(data: Data, starts: Starts, is_cancelled: Callable[[], bool] = bool) -> list[Outcome]:
    return [_train(data, job, start, is_cancelled) for job, start in starts if not is_cancelled()]


def _train(data: Data, job: Job, start: Checkpoint | None, is_cancelled: Callable[[], bool]) -> Outcome:
    """Until the job ends, or a checkpoint is due."""
    fold = data.fold(*job.rows)
    training = fold.training(job.settings, job.seed, start)
    first_epoch, due = training.epoch, time.monotonic() + CHECKPOINT_SECONDS
    while training.epoch < job.until:
        training.advance(job.until, seconds=_STOPPING_SECONDS)
        if time.monotonic() >= due or is_cancelled():
            break
    is_finished = training.epoch == job.settings.last_epoch
    has_new_predictions = job.purpose == "final" and is_finished and first_epoch < training.epoch
    return Outcome(
        curves=np.array(training.curves, np.float32),
        predictions=predictions_of(training.outputs(), job.settings, fold) if has_new_predictions else None,
        checkpoint=training.checkpoint() if job.wants_network or not is_finished else None,
        network=training.network() if job.wants_network and is_finished and not training.diverged else None,
        vitals=measure(training, fold, job.seed) if has_new_predictions else None,
    )


def predictions_of(outputs: NDArray[np.float32], settings: Settings, fold: Fold) -> NDArray[Any]:
    """From the output layer's sums, as they are recorded."""
    if settings.is_regression:
        return fold.predictions(outputs, settings)
    return log_probabilities(probabilities_of(outputs, settings.loss))


def log_probabilities(probabilities: NDArray[np.float32]) -> NDArray[np.float16]:
    """(row, class) in two bytes each. Logarithms keep three digits near both 0 and 1; the likeliest class stays so."""
    logs: NDArray[np.float16] = np.log(np.maximum(probabilities, np.finfo(np.float32).tiny)).astype(np.float16)
    likeliest = probabilities.argmax(axis=1)
    tied = np.flatnonzero(logs.astype(np.float32).argmax(axis=1) != likeliest)
    logs[tied, likeliest[tied]] = np.nextafter(logs[tied, likeliest[tied]], np.float16(0))
    return logs
