"""The three matrix products of a dense layer, for every network of a stack at once.

Signals are (seed, example, trial, unit). Weights are (seed, input, trial, unit), with the biases as a last input row.
The data has one entry on the trial axis, because a seed's trials share their batches: to the first layer, all their
units are one wide layer. Each docstring gives the NumPy for one network; `tiles.py` computes just that, faster.
"""

from nnlib.core import tiles
from nnlib.core.activations import Floats
from nnlib.core.optimizers import Optimizer, Parameter
from nnlib.core.team import Desk


def weighted_sums(inputs: Floats, weights: Floats, desk: Desk) -> Floats:
    """inputs @ weights[:-1] + weights[-1]"""
    seeds, rows, trials, units = weights.shape
    sums = desk.array("sums", (seeds, inputs.shape[1], trials, units))
    desk.run(tiles.multiply, sums.size * rows, inputs, weights, sums, True)
    return sums


def input_gradient(delta: Floats, weights: Floats, desk: Desk) -> Floats:
    """delta @ weights[:-1].T"""
    seeds, rows, trials, units = weights.shape
    gradient = desk.array("gradient", (seeds, delta.shape[1], trials, rows - 1))
    desk.run(tiles.multiply, gradient.size * units, delta, weights, gradient, False)
    return gradient


def descend(weights: Parameter, inputs: Floats, delta: Floats, optimizer: Optimizer, desk: Desk) -> None:
    """Update the weights in place by their gradient, np.vstack([inputs.T @ delta, delta.sum(axis=0)])"""
    work = weights.values.size * (delta.shape[1] + 16)
    desk.run(tiles.descend, work, inputs, delta, *weights, optimizer.rule, optimizer.warm_up)
