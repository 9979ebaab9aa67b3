"""How a gradient changes a weight: SGD, RMSprop, Adam and AdamW, by PyTorch's formulas.

A rule takes weights, their gradient, their moments (running averages, which start at zero) and the optimizer. It
returns the new weights and the new moments.
"""

from collections.abc import Callable

import numpy as np

from nnlib.core.algebra import Array, Floats
from nnlib.core.layers import MLP, Zeros, zeros
from nnlib.core.own import Rule
from nnlib.core.settings import Settings

RuleFunction = Callable[[Array, Array, Array, "Optimizer"], tuple[Array, Array]]

EPSILON = 1e-8
BIAS_PACE, SCALE_PACE = 0.1, 6  # from RealMLP (Holzmüller, Grinsztajn and Steinwart, 2024)


class Optimizer:
    """A rule, its constants and its moments, for so many parameters."""

    def __init__(
        self, settings: Settings, parameters: int, rule: RuleFunction | None = None, zeros: Zeros = zeros
    ) -> None:
        self.rule = rule or rule_of(settings)
        self.moments = zeros(MOMENTS[rule] if rule else moments_of(settings), parameters)
        self.rate, self.weight_decay = settings.learning_rate, settings.weight_decay
        self.momentum, self.rms_decay = settings.momentum, settings.rms_decay
        self.beta1, self.beta2 = settings.beta1, settings.beta2
        self.first_correction = self.second_correction = 0.0  # Adam's bias corrections, 1 - beta ** steps
        self.paces = np.zeros((0, 0), np.float32)  # if any: a factor on the rate for each parameter

    def pace_by_fan_in(self, mlp: MLP, zeros: Zeros = zeros) -> None:
        """A unit with more inputs changes each weight less, so that its sum moves at one pace in any width."""
        self.paces = zeros(*mlp.parameters.shape)
        self.paces[:] = BIAS_PACE
        for layer in mlp.layers:
            self.paces[0, layer.weights.place] = len(layer.weights.value) ** -0.5
        if mlp.input_scales:
            self.paces[0, mlp.scales.place] = SCALE_PACE


def update(optimizer: Optimizer, parameters: Floats, gradient: Floats) -> None:
    """Move the parameters one step, in place."""
    optimizer.first_correction += (1 - optimizer.beta1) * (1 - optimizer.first_correction)
    optimizer.second_correction += (1 - optimizer.beta2) * (1 - optimizer.second_correction)
    apply_rule(optimizer, parameters, gradient)


def apply_rule(optimizer: Optimizer, parameters: Floats, gradient: Floats) -> None:
    updated, moments = optimizer.rule(parameters, gradient, optimizer.moments, optimizer)
    if len(moments):  # all at once, and first: one may be the old weights, or another old moment
        optimizer.moments[:] = np.vstack(moments)
    parameters[:] = paced(parameters, updated, optimizer.paces) if len(optimizer.paces) else updated


def paced(weights: Array, updated: Array, paces: Array) -> Array:
    return weights + paces * (updated - weights)


def with_decay(gradient: Array, weights: Array, optimizer: Optimizer) -> Array:
    return gradient + optimizer.weight_decay * weights


def sgd(weights: Array, gradient: Array, moments: Array, optimizer: Optimizer) -> tuple[Array, Array]:
    return weights - optimizer.rate * with_decay(gradient, weights, optimizer), ()


def sgd_momentum(weights: Array, gradient: Array, moments: Array, optimizer: Optimizer) -> tuple[Array, Array]:
    velocity = optimizer.momentum * moments[0] + with_decay(gradient, weights, optimizer)
    return weights - optimizer.rate * velocity, (velocity,)


def rmsprop(weights: Array, gradient: Array, moments: Array, optimizer: Optimizer) -> tuple[Array, Array]:
    gradient = with_decay(gradient, weights, optimizer)
    square = optimizer.rms_decay * moments[0] + (1 - optimizer.rms_decay) * gradient * gradient
    velocity = optimizer.momentum * moments[1] + gradient / (np.sqrt(square) + EPSILON)
    return weights - optimizer.rate * velocity, (square, velocity)


def adam(weights: Array, gradient: Array, moments: Array, optimizer: Optimizer) -> tuple[Array, Array]:
    return adam_step(weights, with_decay(gradient, weights, optimizer), moments, optimizer)


def adamw(weights: Array, gradient: Array, moments: Array, optimizer: Optimizer) -> tuple[Array, Array]:
    """The decay shrinks the weights themselves, and stays out of the moments."""
    return adam_step(weights - optimizer.rate * optimizer.weight_decay * weights, gradient, moments, optimizer)


def adam_step(weights: Array, gradient: Array, moments: Array, optimizer: Optimizer) -> tuple[Array, Array]:
    velocity = optimizer.beta1 * moments[0] + (1 - optimizer.beta1) * gradient
    square = optimizer.beta2 * moments[1] + (1 - optimizer.beta2) * gradient * gradient
    spread = np.sqrt(square * (1 / optimizer.second_correction)) + EPSILON
    return weights - optimizer.rate / optimizer.first_correction * velocity / spread, (velocity, square)


def follow(average: Array, weights: Array, moments: Array, optimizer: Optimizer) -> tuple[Array, Array]:
    """A moving average of the weights is a rule too: it steps towards them."""
    return average + optimizer.rate * (weights - average), ()


# How many each rule keeps
MOMENTS: dict[RuleFunction, int] = {sgd: 0, sgd_momentum: 1, rmsprop: 2, adam: 2, adamw: 2, follow: 0}


def moments_of(settings: Settings) -> int:
    return settings.optimizer.moments if isinstance(settings.optimizer, Rule) else MOMENTS[rule_of(settings)]


def rule_of(settings: Settings) -> RuleFunction:
    if isinstance(settings.optimizer, Rule):
        return settings.optimizer.function
    rules = {"sgd": sgd_momentum if settings.momentum else sgd, "rmsprop": rmsprop, "adam": adam, "adamw": adamw}
    return rules[settings.optimizer]
