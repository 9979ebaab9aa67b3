"""What a neuron does to its weighted sum. Each derivative sits beside its function, and is given y = function(x)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnlib.common.errors import InputError
from nnlib.core.algebra import Array, Floats
from nnlib.core.own import Own

LEAK = 0.01
SELU_SCALE, SELU_FLOOR = 1.0507009873554805, -1.7580993408473766  # they keep a signal's mean 0 and its variance 1


@dataclass(frozen=True)
class Activation(Own):
    """An elementwise function and its derivative, in plain NumPy.

    >>> softsign = Activation("softsign", lambda x: x / (1 + abs(x)), lambda x, y: (1 - abs(y)) ** 2)
    """

    setting = "activation"
    function: Callable[[Array], Array]
    derivative: Callable[[Array, Array], Array]

    @property
    def is_built_in(self) -> bool:
        return ACTIVATIONS.get(self.name) == self

    def check(self) -> None:
        """Refuse a function that raises or is not elementwise, and a derivative that is not its slope."""
        x = np.linspace(-4.03, 4.11, 60).reshape(6, 10)  # avoids round numbers, where kinks are
        step = 1e-3
        try:
            y = np.asarray(self.function(seen := x.copy()))
            one_by_one = [self.function(np.full((1, 1), value)) for value in x.flat]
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


def activate(activation: Activation, sums: Floats) -> Floats:
    return np.asarray(activation.function(sums), sums.dtype)


def scale_by_slope(activation: Activation, delta: Floats, sums: Floats, outputs: Floats) -> None:
    """The chain rule, through the activation."""
    delta *= activation.derivative(sums, outputs)


def sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * x)  # equals 1 / (1 + e^-x), and cannot overflow


def sigmoid_slope(x: Array, y: Array) -> Array:
    return y * (1 - y)


def tanh(x: Array) -> Array:
    return np.tanh(x)


def tanh_slope(x: Array, y: Array) -> Array:
    return 1 - y * y


def isru(x: Array) -> Array:
    return x / np.sqrt(1 + x * x)


def isru_slope(x: Array, y: Array) -> Array:
    inverse_root = 1 / np.sqrt(1 + x * x)
    return inverse_root * inverse_root * inverse_root


def hardtanh(x: Array) -> Array:
    return np.minimum(np.maximum(x, -1), 1)


def hardtanh_slope(x: Array, y: Array) -> Array:
    return np.abs(x) < 1


def relu(x: Array) -> Array:
    return np.maximum(x, 0)


def relu_slope(x: Array, y: Array) -> Array:
    return y > 0


def leaky_relu(x: Array) -> Array:
    return np.maximum(x, LEAK * x)


def leaky_relu_slope(x: Array, y: Array) -> Array:
    return np.where(x > 0, 1, LEAK)


def selu(x: Array) -> Array:
    return np.where(x > 0, SELU_SCALE * x, SELU_FLOOR * (1 - np.exp(np.minimum(x, 0))))


def selu_slope(x: Array, y: Array) -> Array:
    return np.where(x > 0, SELU_SCALE, y - SELU_FLOOR)


def gelu(x: Array) -> Array:
    return x * normal_cdf(x)


def gelu_slope(x: Array, y: Array) -> Array:
    return normal_cdf(x) + x * normal_density(x)


def normal_density(x: Array) -> Array:
    return 0.3989422804014327 * np.exp(-0.5 * x * x)


def normal_cdf(x: Array) -> Array:
    """NumPy has no erf. This is formula 26.2.17 of Abramowitz and Stegun, which errs by under 1e-7."""
    t = 1 / (1 + 0.2316419 * np.abs(x))
    series = t * (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))))
    tail = normal_density(x) * series
    return np.where(x > 0, 1 - tail, tail)


def mish(x: Array) -> Array:
    return x * mish_gate(np.exp(np.minimum(x, 20)))


def mish_slope(x: Array, y: Array) -> Array:
    odds = np.exp(np.minimum(x, 20))
    gate = mish_gate(odds)
    return gate + x * (1 - gate * gate) * odds / (1 + odds)


def mish_gate(odds: Array) -> Array:
    """tanh(log(1 + odds)), with neither function."""
    square_less_one = odds * (odds + 2)
    return square_less_one / (square_less_one + 2)


ACTIVATIONS = {
    "sigmoid": Activation("sigmoid", sigmoid, sigmoid_slope),
    "tanh": Activation("tanh", tanh, tanh_slope),
    "isru": Activation("isru", isru, isru_slope),
    "hardtanh": Activation("hardtanh", hardtanh, hardtanh_slope),
    "relu": Activation("relu", relu, relu_slope),
    "leaky_relu": Activation("leaky_relu", leaky_relu, leaky_relu_slope),
    "selu": Activation("selu", selu, selu_slope),
    "gelu": Activation("gelu", gelu, gelu_slope),
    "mish": Activation("mish", mish, mish_slope),
}
