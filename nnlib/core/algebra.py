"""All the linear algebra that an MLP needs. A signal is a matrix of (example, unit); weights are (input, unit)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.integer]
Array = Any  # in a formula that works number by number, on arrays here and on the processor's vectors in the engine


def weighted_sums(inputs: Floats, weights: Floats, biases: Floats) -> Floats:
    return inputs @ weights + biases


def input_gradient(delta: Floats, weights: Floats) -> Floats:
    return delta @ weights.T


def weight_gradient(inputs: Floats, delta: Floats, out: Floats) -> None:
    out[:] = inputs.T @ delta


def column_sums(signal: Floats, out: Floats) -> None:
    out[:] = signal.sum(axis=0)


def column_means(signal: Floats) -> Floats:
    return np.asarray(signal.mean(axis=0, keepdims=True))


def log_softmax(scores: Floats) -> Floats:
    """The logarithms of exp(scores), as shares of each row's total."""
    shifted = scores - scores.max(axis=-1, keepdims=True)  # changes no share, and keeps exp from overflowing
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def take(matrix: Floats, rows: Integers) -> Floats:
    return matrix[rows]


def one_hot(labels: Floats, classes: int) -> Floats:
    """For a column of class numbers, rows with a 1 at that class and 0 elsewhere."""
    return np.asarray(labels == np.arange(classes), np.float32)
