"""How wrong each network is on each example, and which way its scores should move.

A loss takes scores (class, seed, example, trial) and one-hot targets (class, seed, example, 1). It returns each
example's loss (seed, example, trial) and that loss's gradient with respect to the scores. Classes come first because
NumPy is slow to sum along a short last axis.
"""

import numpy as np

from nnlib.core.activations import Floats, sigmoid, sigmoid_slope


def cross_entropy(scores: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Minus the log of the probability that the softmax gives to the right class."""
    shifted = scores - scores.max(axis=0)  # changes no probability, and keeps exp from overflowing
    odds = np.exp(shifted)
    total = odds.sum(axis=0)
    return np.log(total) - (shifted * targets).sum(axis=0), odds / total - targets


def squared_error(scores: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Half the summed squared error of sigmoid outputs."""
    outputs = sigmoid(scores)
    errors = outputs - targets
    return (errors * errors).sum(axis=0) / 2, errors * sigmoid_slope(scores, outputs)


LOSSES = {"cross_entropy": cross_entropy, "squared_error": squared_error}
