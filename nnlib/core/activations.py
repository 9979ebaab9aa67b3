"""What a neuron does to its weighted sum. Each derivative sits beside its function, and is given y = function(x)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError

Floats = NDArray[np.float32]
Array = NDArray[Any]

ZERO, ONE = np.float32(0), np.float32(1)  # compiled, a plain 1 would turn the arithmetic into float64


@dataclass(frozen=True)
class Activation:
    """An elementwise function and its derivative, in plain NumPy.

    >>> softsign = Activation("softsign", lambda x: x / (1 + abs(x)), lambda x, y: (1 - abs(y)) ** 2)
    """

    name: str
    function: Callable[[Array], Array]
    derivative: Callable[[Array, Array], Array]

    def __str__(self) -> str:
        return self.name

    @property
    def is_built_in(self) -> bool:
        return ACTIVATIONS.get(self.name) == self

    def check(self) -> None:
        """Refuse a function that raises or is not elementwise, and a derivative that is not its slope."""
        if self.name.lower() in ACTIVATIONS and not self.is_built_in:
            raise InputError(f"Activation {self.name!r} is built in: give yours another name.")
        x = np.linspace(-4.03, 4.11, 60).reshape(2, 3, 2, 5)  # avoids round numbers, where kinks are
        step = 1e-3
        try:
            y = np.asarray(self.function(seen := x.copy()))
            one_by_one = [self.function(np.full((1, 1, 1, 1), value)) for value in x.flat]
            claimed = np.broadcast_to(self.derivative(seen, y.copy()), x.shape).astype(float)
            measured = (self.function(x + step) - self.function(x - step)) / (2 * step)
        except Exception as error:
            raise self.failure(error) from error
        if y.shape != x.shape or not np.allclose(y.ravel(), np.ravel(one_by_one), atol=1e-6):
            raise InputError(f"Activation {self.name!r} must turn each number into one finite number, on its own.")
        wrong = ~np.isclose(claimed, measured, rtol=1e-2, atol=1e-3)
        if wrong.any():
            raise InputError(
                f"The derivative of activation {self.name!r} gives {claimed[wrong][0]:.4g} at x = {x[wrong][0]:.3g}, "
                f"where the function's slope is {measured[wrong][0]:.4g}."
            )

    def failure(self, error: Exception) -> InputError:
        """The error to show when the function or its derivative has raised."""
        return InputError(f"Activation {self.name!r} raised {type(error).__name__}: {error}")


def sigmoid(x: Array) -> Array:
    y: Array = 0.5 + 0.5 * np.tanh(0.5 * x)  # equals 1 / (1 + e^-x), and cannot overflow
    return y


def sigmoid_slope(x: Array, y: Array) -> Array:
    slope: Array = y * (ONE - y)
    return slope


def tanh(x: Array) -> Array:
    y: Array = np.tanh(x)
    return y


def tanh_slope(x: Array, y: Array) -> Array:
    slope: Array = ONE - y * y
    return slope


def isru(x: Array) -> Array:
    y: Array = x / np.sqrt(ONE + x * x)
    return y


def isru_slope(x: Array, y: Array) -> Array:
    inverse_root: Array = ONE / np.sqrt(ONE + x * x)
    slope: Array = inverse_root * inverse_root * inverse_root
    return slope


def hardtanh(x: Array) -> Array:
    y: Array = np.minimum(np.maximum(x, -ONE), ONE)
    return y


def hardtanh_slope(x: Array, y: Array) -> Array:
    slope: Array = np.abs(x) < ONE
    return slope


def relu(x: Array) -> Array:
    y: Array = np.maximum(x, ZERO)
    return y


def relu_slope(x: Array, y: Array) -> Array:
    return y > ZERO


ACTIVATIONS = {
    "sigmoid": Activation("sigmoid", sigmoid, sigmoid_slope),
    "tanh": Activation("tanh", tanh, tanh_slope),
    "isru": Activation("isru", isru, isru_slope),
    "hardtanh": Activation("hardtanh", hardtanh, hardtanh_slope),
    "relu": Activation("relu", relu, relu_slope),
}
