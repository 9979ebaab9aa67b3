"""One network alone, on all cores, as `nnlib train` has it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnlib.common.metrics import ACCURACY
from nnlib.common.progress import Progress
from nnlib.common.records import Vitals
from nnlib.common.system import machine
from nnlib.core import Network, Settings
from nnlib.data.splits import FOLDS
from nnlib.engine import Training, train_to_best
from nnlib.execution.folds import Data, Fold, Purpose
from nnlib.execution.jobs import predictions_of
from nnlib.execution.vitals import measure


class Fitted(NamedTuple):
    fold: Fold
    network: Network | None  # None if it diverged
    curves: dict[str, NDArray[np.float64]]  # the columns of a NetworkRecord's
    predictions: NDArray[Any] | None = None  # of the test rows
    vitals: Vitals | None = None
    best_epoch: int | None = None  # with early stopping


def train_alone(data: Data, settings: Settings, seed: int, purpose: Purpose, progress: Progress) -> Fitted:
    progress.begin("refitting on all labelled rows" if purpose == "refit" else "training")
    progress.expect(settings.last_epoch)
    if settings.chooses_epoch:
        return _stopped_early(data, settings, seed, progress)
    fold, cores = data.fold(purpose, seed, share=settings.train_share), machine.cores()
    training = fold.training(settings, seed)
    while (epoch := training.epoch) < settings.last_epoch and not training.diverged:
        training.advance(settings.last_epoch, threads=cores, seconds=0.25)
        progress.advance(training.epoch - epoch)
    curves = _curves(training, fold, "test")
    if training.diverged:
        return Fitted(fold, None, curves)
    if purpose == "refit":
        return Fitted(fold, training.network(), curves)
    predictions = predictions_of(training.outputs(), settings, fold)
    return Fitted(fold, training.network(), curves, predictions, measure(training, fold, seed))


def _stopped_early(data: Data, settings: Settings, seed: int, progress: Progress) -> Fitted:
    """It validates on the last fifth of the training rows. The test rows are scored once, at the chosen epoch."""
    fold = data.fold("trial", FOLDS - 1, share=settings.train_share)
    training = fold.training(settings, seed)
    network, epoch = train_to_best(training, fold.metric.sign, machine.cores(), lambda: progress.advance(1))
    curves, rows = _curves(training, fold, "val"), data.split("final").scored
    outputs = np.full((len(rows), fold.examples.classes), np.nan, np.float32)
    if network:
        outputs = network.scores(fold.examples.inputs[rows])
    for column, name in fold.metric.curves("test").items():
        metric = fold.metric if name == "score" else ACCURACY
        curves[column] = np.full(training.epoch, np.nan)
        curves[column][epoch - 1] = metric.score(fold.predictions(outputs, settings), data.labels[rows])
    predictions = predictions_of(outputs, settings, fold) if network else None
    # Where the best epoch failed, all did, so the last one can tell why.
    return Fitted(fold, network, curves, predictions, measure(training, fold, seed), epoch)


def _curves(training: Training, fold: Fold, rows: str) -> dict[str, NDArray[np.float64]]:
    columns = {"train_loss": "train_loss", f"{rows}_loss": "loss", **fold.metric.curves(rows)}
    return {column: getattr(training.curves, name) for column, name in (columns | {"epoch_seconds": "seconds"}).items()}
