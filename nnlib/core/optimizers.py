"""How a gradient changes a weight: SGD, RMSprop and Adam, by PyTorch's formulas.

The rules are compiled into the loop that computes the gradient, and work on a short vector of weights at a time.
"""

import math
from typing import NamedTuple

import numpy as np

from nnlib.core.activations import Floats
from nnlib.core.compiling import helper
from nnlib.core.state import State
from nnlib.core.task import Stack
from nnlib.core.vectors import Vector, sqrt

SGD, MOMENTUM, RMSPROP, ADAM = range(4)
RULES = {"sgd": SGD, "rmsprop": RMSPROP, "adam": ADAM}
SCALARS = ("learning_rate", "weight_decay", "momentum", "rms_decay")  # each trial has its own
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


@helper
def update(
    rule: int, weight: Vector, gradient: Vector, velocity: Vector, square: Vector, scalars: Vector, warm_up: Vector
) -> Vector:
    """The new weight and its new moments: running averages of the gradient and of its square."""
    rate, weight_decay, momentum, rms_decay = scalars
    gradient = gradient + weight_decay * weight
    if rule == SGD:
        change = gradient
    elif rule == MOMENTUM:
        velocity = momentum * velocity + gradient
        change = velocity
    elif rule == RMSPROP:
        square = rms_decay * square + (1.0 - rms_decay) * gradient * gradient
        velocity = momentum * velocity + gradient / (sqrt(square) + EPSILON)
        change = velocity
    else:
        velocity = BETA1 * velocity + (1 - BETA1) * gradient
        square = BETA2 * square + (1 - BETA2) * gradient * gradient
        change = warm_up[0] * velocity / (sqrt(warm_up[1] * square) + EPSILON)
    return weight - rate * change, velocity, square


class Parameter(NamedTuple):
    """Numbers that are learnt, (seed, row, trial, unit), with what the optimizer needs to update them."""

    values: Floats
    velocity: Floats  # empty where the rule keeps none
    square: Floats
    scalars: Floats  # (1, one of SCALARS, trial, unit)


class Optimizer:
    """A stack's update rule during one epoch."""

    def __init__(self, stack: Stack, state: State, steps_taken: int) -> None:
        self.rule = RULES[stack.shared.optimizer]
        if self.rule == SGD and stack.shared.momentum:
            self.rule = MOMENTUM
        self.steps_taken = steps_taken
        self.warm_up = (1.0, 1.0)
        self._tensors = state.tensors
        self._scalars = np.array([stack.scalars(name) for name in SCALARS])
        if stack.shared.schedule == "cosine":
            self._scalars[0] *= (1 + math.cos(math.pi * state.epoch / stack.shared.epochs)) / 2

    def parameter(self, name: str) -> Parameter:
        values, absent = self._tensors[name], np.empty((0, 0, 0, 0), np.float32)
        velocity, square = (self._tensors.get(f"{name}_{moment}", absent) for moment in ("velocity", "square"))
        return Parameter(values, velocity, square, self._scalars[None, :, :, None].repeat(values.shape[3], axis=3))

    def begin_step(self) -> None:
        """Adam's averages start from zero; `warm_up` scales them up to make good the shortfall."""
        self.steps_taken += 1
        self.warm_up = 1 / (1 - BETA1**self.steps_taken), 1 / (1 - BETA2**self.steps_taken)
