"""Measuring what training did to a network, so that a failure can be given its true cause."""

from dataclasses import replace

import numpy as np

from nnlib.common.records import Vitals
from nnlib.core import Activation
from nnlib.core.layers import MLP, backward, forward
from nnlib.core.training import targets_of
from nnlib.engine import Training
from nnlib.execution.folds import Fold

_ROWS = 200
_FLAT = 0.01  # of the activation's steepest slope


def measure(training: Training, fold: Fold, seed: int) -> Vitals | None:
    """The same rows go through the network as it started and as it ended. None if it diverged."""
    if training.diverged:
        return None
    rows = _sample(training, fold)
    inputs, labels = (matrix[rows] for matrix in fold.examples.matrices)
    mlp = MLP(
        replace(training.settings, dropout=0.0), inputs.shape[1], fold.examples.classes, seed, ramps=training.ramps
    )
    first, targets = mlp.layers[0], targets_of(mlp, labels)
    with np.errstate(all="ignore"):  # the weights may be vast
        start_loss, delta = mlp.loss(forward(mlp, inputs), targets)
        backward(mlp, delta)
        gradient = _size(first.weights.gradient) / _size(mlp.layers[-1].weights.gradient)
        start = first.weights.value.copy()

        mlp.parameters[:] = training.checkpoint()["parameters"]
        end_loss, _ = mlp.loss(forward(mlp, inputs), targets)
        moved = _size(first.weights.value - start) / _size(start)
        measures = np.array([*_flat_shares(mlp), gradient, moved, np.divide(end_loss, start_loss)], float)
    # Three digits, as the last ones depend on the linear algebra library.
    return Vitals(*(float(f"{number:.3g}") for number in measures)) if np.isfinite(measures).all() else None


def _sample(training: Training, fold: Fold) -> np.ndarray:
    """Evenly spaced training rows, each counting as much as it did in training."""
    rows, weights = fold.split.train, np.ones(len(fold.split.train))
    if training.settings.class_weight == "balanced":
        classes = fold.examples.labels[rows]
        weights /= np.bincount(classes)[classes]
    return np.asarray(rows[np.searchsorted(weights.cumsum(), (np.arange(_ROWS) + 0.5) / _ROWS * weights.sum())])


def _flat_shares(mlp: MLP) -> tuple[float, float]:
    """Dead and saturated. An activation that is flat at both ends saturates; at one, as ReLU is, its units can die."""
    slopes = _slopes(mlp.activation, np.linspace(-10, 10, 81, dtype=np.float32)[None])[0]
    limit = _FLAT * slopes.max()
    flat = [_slopes(mlp.activation, layer.sums) < limit for layer in mlp.layers[:-1]]
    if max(slopes[0], slopes[-1]) < limit:
        return 0, max((layer.mean() for layer in flat), default=0)
    return max((layer.all(axis=0).mean() for layer in flat), default=0), 0


def _slopes(activation: Activation, sums: np.ndarray) -> np.ndarray:
    slopes = activation.derivative(sums, activation.function(sums))
    return np.asarray(np.abs(np.broadcast_to(slopes, sums.shape), dtype=np.float32))


def _size(matrix: np.ndarray) -> np.floating:
    return np.float64(np.einsum("ij,ij", matrix, matrix, dtype=float)) ** 0.5
