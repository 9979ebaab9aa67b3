"""How wrong a network is on a batch, and which way its scores should move.

A loss takes scores and targets, both (example, output). It returns the examples' mean loss, and delta: the
gradient of that mean with respect to the scores.
"""

from collections.abc import Callable

import numpy as np

from nnlib.core.activations import sigmoid, sigmoid_slope
from nnlib.core.algebra import Array, Floats, log_softmax

Loss = Callable[[Floats, Floats], tuple[float, Floats]]


def cross_entropy(scores: Floats, targets: Floats) -> tuple[float, Floats]:
    """Minus the log of the probability that the softmax gives to the right class."""
    log_probabilities = log_softmax(scores)
    loss = -float(np.vdot(targets, log_probabilities))
    errors: Array = np.exp(log_probabilities) - targets
    return loss / len(scores), errors / len(scores)


def squared_error(scores: Floats, targets: Floats) -> tuple[float, Floats]:
    """Half the summed squared error of sigmoid outputs."""
    outputs = sigmoid(scores)
    errors = outputs - targets
    loss = float(np.vdot(errors, errors)) / 2
    return loss / len(scores), errors * sigmoid_slope(scores, outputs) / len(scores)


def mse(scores: Floats, targets: Floats) -> tuple[float, Floats]:
    """For regression: the mean squared error of the one output, as it is."""
    errors = scores - targets
    return float(np.vdot(errors, errors)) / len(scores), errors * (2 / len(scores))


LOSSES: dict[str, Loss] = {"cross_entropy": cross_entropy, "squared_error": squared_error, "mse": mse}
