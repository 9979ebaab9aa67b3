"""The three matrix products of a dense layer, for every network of a stack at once.

Signals are (seed, example, trial, unit). Weights are (seed, input, trial, unit), with the biases as a last input row.
The data has one entry on the trial axis, because a seed's trials share their batches: to the first layer, all their
units are one wide layer. Each docstring gives the NumPy for one network; `tiles.py` computes just that, faster.
"""

from typing import Any

import numpy as np

from nnlib.core import tiles
from nnlib.core.activations import Floats
from nnlib.core.optimizers import Optimizer, Parameter
from nnlib.core.threads import parts_for

_NOTHING_TO_LEARN = (*[np.empty((0, 0, 0, 0), np.float32)] * 3, 0, 1.0, 1.0)


def weighted_sums(inputs: Floats, weights: Floats, threads: int) -> Floats:
    """inputs @ weights[:-1] + weights[-1]"""
    seeds, rows, trials, units = weights.shape
    sums = np.empty((seeds, inputs.shape[1], trials, units), np.float32)
    _run(sums.size * rows, threads, tiles.FORWARD, inputs, weights, sums, *_NOTHING_TO_LEARN)
    return sums


def input_gradient(delta: Floats, weights: Floats, threads: int) -> Floats:
    """delta @ weights[:-1].T"""
    seeds, rows, trials, units = weights.shape
    gradient = np.empty((seeds, delta.shape[1], trials, rows - 1), np.float32)
    _run(gradient.size * units, threads, tiles.BACKWARD, delta, weights, gradient, *_NOTHING_TO_LEARN)
    return gradient


def descend(weights: Parameter, inputs: Floats, delta: Floats, optimizer: Optimizer, threads: int) -> None:
    """Update the weights in place by their gradient, np.vstack([inputs.T @ delta, delta.sum(axis=0)])"""
    work = weights.values.size * (delta.shape[1] + 16)
    _run(work, threads, tiles.DESCEND, inputs, delta, *weights, optimizer.rule, *optimizer.warm_up)


def _run(work: int, threads: int, *arguments: Any) -> None:
    if threads > 1 and (parts := parts_for(work, threads)) > 1:
        tiles.product_in_parts(*arguments, parts)
    else:
        tiles.product(*arguments, 0, 1)
