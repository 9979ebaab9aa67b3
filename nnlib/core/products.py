"""The three matrix products of a dense layer, for every network of a stack at once.

Signals are (seed, example, trial, unit). Weights are (seed, input, trial, unit), with the biases as a last input row.
The data has one entry on the trial axis, because a seed's trials share their batches: to the first layer, all their
units are one wide layer. Each docstring gives the NumPy for one network; `tiles.py` computes just that, faster.
"""

import numpy as np

from nnlib.core import tiles
from nnlib.core.activations import Floats
from nnlib.core.optimizers import Optimizer, Parameter
from nnlib.core.team import Team


def weighted_sums(inputs: Floats, weights: Floats, team: Team) -> Floats:
    """inputs @ weights[:-1] + weights[-1]"""
    seeds, rows, trials, units = weights.shape
    sums = np.empty((seeds, inputs.shape[1], trials, units), np.float32)
    team.run(tiles.multiply, sums.size * rows, inputs, weights, sums, True)
    return sums


def input_gradient(delta: Floats, weights: Floats, team: Team) -> Floats:
    """delta @ weights[:-1].T"""
    seeds, rows, trials, units = weights.shape
    gradient = np.empty((seeds, delta.shape[1], trials, rows - 1), np.float32)
    team.run(tiles.multiply, gradient.size * units, delta, weights, gradient, False)
    return gradient


def descend(weights: Parameter, inputs: Floats, delta: Floats, optimizer: Optimizer, team: Team) -> None:
    """Update the weights in place by their gradient, np.vstack([inputs.T @ delta, delta.sum(axis=0)])"""
    work = weights.values.size * (delta.shape[1] + 16)
    team.run(tiles.descend, work, inputs, delta, *weights, optimizer.rule, optimizer.warm_up)
