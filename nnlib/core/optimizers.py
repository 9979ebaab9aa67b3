"""How a gradient changes a weight: SGD, RMSprop and Adam, by PyTorch's formulas.

A rule takes weights, their gradient, their moments (running averages, which start at zero) and the optimizer. It
returns the new weights and the new moments.
"""

from collections.abc import Callable

import numpy as np

from nnlib.core.algebra import Array, Floats, Integers
from nnlib.core.layers import Zeros, zeros
from nnlib.core.settings import Settings

Rule = Callable[[Array, Array, Array, "Optimizer"], tuple[Array, Array]]

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class Optimizer:
    """A rule, its constants and its moments, for so many parameters. A rule of your own gets two moments."""

    def __init__(self, settings: Settings, parameters: int, rule: Rule | None = None, zeros: Zeros = zeros) -> None:
        self.rule = rule or rule_of(settings)
        self.moments = zeros(MOMENTS.get(self.rule, 2), parameters)
        self.rate, self.weight_decay = settings.learning_rate, settings.weight_decay
        self.momentum, self.rms_decay = settings.momentum, settings.rms_decay
        self.first_correction = self.second_correction = 0.0  # Adam's bias corrections, 1 - beta ** steps


def update(optimizer: Optimizer, parameters: Floats, gradient: Floats) -> None:
    """Move the parameters one step, in place."""
    optimizer.first_correction += (1 - BETA1) * (1 - optimizer.first_correction)
    optimizer.second_correction += (1 - BETA2) * (1 - optimizer.second_correction)
    apply_rule(optimizer, parameters, gradient)


def apply_rule(optimizer: Optimizer, parameters: Floats, gradient: Floats) -> None:
    parameters[:], moments = optimizer.rule(parameters, gradient, optimizer.moments, optimizer)
    for kept, moment in zip(optimizer.moments, moments, strict=False):
        kept[:] = moment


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
    gradient = with_decay(gradient, weights, optimizer)
    velocity = BETA1 * moments[0] + (1 - BETA1) * gradient
    square = BETA2 * moments[1] + (1 - BETA2) * gradient * gradient
    spread = np.sqrt(square * (1 / optimizer.second_correction)) + EPSILON
    return weights - optimizer.rate / optimizer.first_correction * velocity / spread, (velocity, square)


MOMENTS: dict[Rule, int] = {sgd: 0, sgd_momentum: 1, rmsprop: 2, adam: 2}  # how many each rule keeps


def rule_of(settings: Settings) -> Rule:
    return {"sgd": sgd_momentum if settings.momentum else sgd, "rmsprop": rmsprop, "adam": adam}[settings.optimizer]


def learning_rates(settings: Settings, steps: Integers, steps_an_epoch: int) -> Array:
    """The rate at each of these steps, counted from 0."""
    if settings.schedule == "constant":
        return np.full(len(steps), settings.learning_rate)
    progress = np.minimum(steps // steps_an_epoch / settings.epochs, 1)
    return settings.learning_rate * (1 + np.cos(np.pi * progress)) / 2
