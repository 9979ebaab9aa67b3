"""How wrong each network is on a batch, and which way its scores should move.

A loss takes scores (seed, example, trial, class) and labels (seed, example). It returns the sum of the examples'
losses (seed, trial), and delta: the gradient of their mean with respect to the scores.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nnlib.core.activations import ZERO, Floats, sigmoid, sigmoid_slope
from nnlib.core.compiling import compiled
from nnlib.core.task import Integers

Totals = NDArray[np.float64]

_NEGLIGIBLE = np.float32(1e-20)  # smaller odds would breed denormal numbers, which many processors are slow on


def cross_entropy(scores: Floats, labels: Integers) -> tuple[Totals, Floats]:
    """Minus the log of the probability that the softmax gives to the right class."""
    shifted = np.empty_like(scores)
    _minus_highest(scores, shifted)  # changes no probability, and keeps exp from overflowing
    delta, totals = np.exp(shifted), np.zeros(scores.shape[::2])
    _from_odds(shifted, labels, delta, totals)
    return totals, delta


def squared_error(scores: Floats, labels: Integers) -> tuple[Totals, Floats]:
    """Half the summed squared error of sigmoid outputs, against one-hot targets."""
    outputs = sigmoid(scores)
    errors = outputs - (labels[:, :, None, None] == np.arange(scores.shape[3]))
    totals = (errors * errors).sum(axis=1, dtype=np.float64).sum(axis=2) / 2
    return totals, errors * sigmoid_slope(scores, outputs) / labels.shape[1]


LOSSES = {"cross_entropy": cross_entropy, "squared_error": squared_error}


# NumPy is slow along an axis as short as the classes, so these two are compiled loops.
@compiled
def _minus_highest(scores: Floats, shifted: Floats) -> None:
    classes = scores.shape[3]
    rows, to = scores.reshape(-1, classes), shifted.reshape(-1, classes)
    for row in range(len(rows)):
        highest = rows[row, 0]
        for c in range(classes):
            highest = max(highest, rows[row, c])
        for c in range(classes):
            to[row, c] = rows[row, c] - highest


@compiled
def _from_odds(shifted: Floats, labels: Integers, odds: Floats, totals: Totals) -> None:
    """Add up the losses, and turn the odds into delta: (probabilities - one-hot targets) / examples."""
    seeds, examples, trials, classes = odds.shape
    share = np.float32(1 / examples)
    for s in range(seeds):
        for e in range(examples):
            label = labels[s, e]
            for t in range(trials):
                total = np.float32(0)
                for c in range(classes):
                    total += odds[s, e, t, c]
                totals[s, t] += math.log(total) - shifted[s, e, t, label]
                for c in range(classes):
                    odds[s, e, t, c] *= share / total if odds[s, e, t, c] > _NEGLIGIBLE else ZERO
                odds[s, e, t, label] -= share
