"""How wrong each network is on a batch, and which way its scores should move.

A loss takes scores (seed, example, trial, class) and labels (seed, example). It returns the sum of the examples'
losses (seed, trial), and delta: the gradient of their mean with respect to the scores.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nnlib.core.activations import Floats, sigmoid, sigmoid_slope
from nnlib.core.compiling import compiled
from nnlib.core.task import Integers

Totals = NDArray[np.float64]


def cross_entropy(scores: Floats, labels: Integers) -> tuple[Totals, Floats]:
    """Minus the log of the probability that the softmax gives to the right class."""
    shifted, totals = np.empty_like(scores), np.zeros(scores.shape[::2])
    _minus_highest(scores, shifted)  # changes no probability, and keeps exp from overflowing
    delta = np.exp(shifted)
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
    seeds, examples, trials, classes = scores.shape
    for s, e, t in np.ndindex(seeds, examples, trials):
        highest = scores[s, e, t, 0]
        for c in range(classes):
            highest = max(highest, scores[s, e, t, c])
        for c in range(classes):
            shifted[s, e, t, c] = scores[s, e, t, c] - highest


@compiled
def _from_odds(shifted: Floats, labels: Integers, odds: Floats, totals: Totals) -> None:
    """Add up the losses, and turn the odds into delta: (probabilities - one-hot targets) / examples."""
    seeds, examples, trials, classes = odds.shape
    share = np.float32(1 / examples)
    for s, e, t in np.ndindex(seeds, examples, trials):
        label, total = labels[s % len(labels), e], np.float32(0)
        for c in range(classes):
            total += odds[s, e, t, c]
        totals[s, t] += math.log(total) - shifted[s, e, t, label]
        for c in range(classes):
            odds[s, e, t, c] *= share / total
        odds[s, e, t, label] -= share
