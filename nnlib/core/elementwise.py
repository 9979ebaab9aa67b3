"""Applying an activation. The functions listed here are compiled, just as they are written; any other runs in NumPy.

Compiling saves NumPy's passes over temporary arrays, and leaves each thread the columns that are in its cache.
"""

from functools import cache

import numpy as np

from nnlib.core import activations
from nnlib.core.activations import Activation, Floats
from nnlib.core.compiling import Function, helper
from nnlib.core.matrices import share
from nnlib.core.team import Desk, in_parts
from nnlib.core.vectors import ahead, start_of

# Not sigmoid and tanh themselves: NumPy's tanh works on vectors, and Numba's on one number at a time.
_FUNCTIONS = (activations.isru, activations.hardtanh, activations.relu)
_SLOPES = (
    activations.sigmoid_slope,
    activations.tanh_slope,
    activations.isru_slope,
    activations.hardtanh_slope,
    activations.relu_slope,
)
_WORK = 16  # an element takes as long as so many multiplications in a matrix product


def outputs_of(activation: Activation, inputs: Floats, desk: Desk) -> Floats:
    """activation.function(inputs)"""
    if activation.function not in _FUNCTIONS:
        return np.ascontiguousarray(activation.function(inputs), np.float32).reshape(inputs.shape)
    outputs = desk.array("outputs", inputs.shape)
    desk.run(_loop(activation.function, False), _WORK * inputs.size, inputs, inputs, outputs)
    return outputs


def scale_by_slope(delta: Floats, activation: Activation, inputs: Floats, outputs: Floats, desk: Desk) -> None:
    """delta *= activation.derivative(inputs, outputs)"""
    if activation.derivative in _SLOPES:
        desk.run(_loop(activation.derivative, True), _WORK * inputs.size, inputs, outputs, delta)
    else:
        delta *= activation.derivative(inputs, outputs)


@cache
def _loop(function: Function, is_slope: bool) -> Function:
    of_number = helper(function)

    def loop(inputs: Floats, outputs: Floats, result: Floats, part: int, parts: int) -> None:
        rows, columns = inputs.shape[0] * inputs.shape[1], inputs.shape[2] * inputs.shape[3]
        _, (top, bottom), (left, right) = share(1, rows, columns, part, parts)
        # Whole rows follow one another in memory, and make one long run.
        runs, length = (1, (bottom - top) * columns) if right - left == columns else (bottom - top, right - left)
        for run in range(runs):
            first = (top + run) * columns + left
            x, y, to = ahead(start_of(inputs), first), ahead(start_of(outputs), first), ahead(start_of(result), first)
            for at in range(length):
                to[at] = to[at] * of_number(x[at], y[at]) if is_slope else of_number(x[at])

    loop.__name__ = function.__name__
    return in_parts(loop)
