"""The three matrix products of a dense layer, for every network of a stack at once.

Signals are (seed, example, trial, unit). Weights are (seed, input, trial, unit), with the biases as a last input row.
The data has one entry on the trial axis, because a seed's trials share their batches: to the first layer, all their
units are one wide layer. Each docstring gives the NumPy for one network; `multiply` computes just that, faster.
"""

from typing import Any

import numpy as np

from nnlib.core.activations import Floats
from nnlib.core.batches import Batch, Inputs
from nnlib.core.multiplying import multiply, multiply_in_parts
from nnlib.core.optimizers import Optimizer, Parameter
from nnlib.core.tiles import BACKWARD, DESCEND, FORWARD, plan

_IN_ORDER = np.empty((0, 0), np.int64)
_NOTHING_TO_LEARN = (*[np.empty((0, 0, 0, 0), np.float32)] * 3, 0, 1.0, 1.0)


def weighted_sums(inputs: Inputs, weights: Floats, threads: int) -> Floats:
    """inputs @ weights[:-1] + weights[-1]"""
    seeds, _, trials, units = weights.shape
    sums = np.empty((seeds, inputs.shape[1], trials, units), np.float32)
    _run(FORWARD, inputs, weights, sums, _NOTHING_TO_LEARN, threads)
    return sums


def input_gradient(delta: Floats, weights: Floats, threads: int) -> Floats:
    """delta @ weights[:-1].T"""
    seeds, rows, trials, _ = weights.shape
    gradient = np.empty((seeds, delta.shape[1], trials, rows - 1), np.float32)
    _run(BACKWARD, delta, weights, gradient, _NOTHING_TO_LEARN, threads)
    return gradient


def descend(weights: Parameter, inputs: Inputs, delta: Floats, optimizer: Optimizer, threads: int) -> None:
    """Update the weights in place by their gradient, np.vstack([inputs.T @ delta, delta.sum(axis=0)])"""
    learning = weights.velocity, weights.square, weights.scalars, optimizer.rule, *optimizer.warm_up
    _run(DESCEND, inputs, delta, weights.values, learning, threads)


def _run(kind: int, left: Inputs, right: Floats, result: Floats, learning: Any, threads: int) -> None:
    tiles, parts = plan(kind, left.shape, right.shape, result.shape, threads)
    values, numbers = (left.data, left.numbers) if isinstance(left, Batch) else (left, _IN_ORDER)
    if parts == 1:  # leaves Numba's threads unstarted, and their loop uncompiled
        multiply(kind, tiles, values, numbers, right, result, learning, 0)
    else:
        multiply_in_parts()(kind, tiles, values, numbers, right, result, learning, parts)
