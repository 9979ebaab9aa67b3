"""Applying an activation. The functions listed here are compiled, just as they are written; any other runs in NumPy.

Compiling saves NumPy's passes over temporary arrays.
"""

from functools import cache

import numpy as np

from nnlib.core import activations
from nnlib.core.activations import Activation, Floats
from nnlib.core.compiling import Function, compiled, helper

# Not sigmoid and tanh themselves: NumPy's tanh works on vectors, and Numba's on one number at a time.
_FUNCTIONS = (activations.isru, activations.hardtanh, activations.relu)
_SLOPES = (
    activations.sigmoid_slope,
    activations.tanh_slope,
    activations.isru_slope,
    activations.hardtanh_slope,
    activations.relu_slope,
)


def outputs_of(activation: Activation, inputs: Floats) -> Floats:
    """activation.function(inputs)"""
    if activation.function not in _FUNCTIONS:
        return np.ascontiguousarray(activation.function(inputs), np.float32).reshape(inputs.shape)
    outputs = np.empty_like(inputs)
    _function_loop(activation.function)(inputs, outputs)
    return outputs


def scale_by_slope(delta: Floats, activation: Activation, inputs: Floats, outputs: Floats) -> None:
    """delta *= activation.derivative(inputs, outputs)"""
    if activation.derivative in _SLOPES:
        _slope_loop(activation.derivative)(inputs, outputs, delta)
    else:
        delta *= activation.derivative(inputs, outputs)


@cache
def _function_loop(function: Function) -> Function:
    of_number = helper(function)

    def loop(inputs: Floats, outputs: Floats) -> None:
        for at in range(inputs.size):
            outputs.flat[at] = of_number(inputs.flat[at])

    loop.__qualname__ = function.__name__  # names its machine code
    return compiled(loop)


@cache
def _slope_loop(derivative: Function) -> Function:
    of_number = helper(derivative)

    def loop(inputs: Floats, outputs: Floats, delta: Floats) -> None:
        for at in range(inputs.size):
            delta.flat[at] *= of_number(inputs.flat[at], outputs.flat[at])

    loop.__qualname__ = derivative.__name__
    return compiled(loop)
