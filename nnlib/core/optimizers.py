"""How a gradient changes a weight: SGD, RMSprop and Adam, by PyTorch's formulas.

The rules are compiled into the loop that computes the gradient, and update one row of a tile at a time.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import uintp

from nnlib.core.activations import ONE, ZERO, Floats
from nnlib.core.compiling import helper
from nnlib.core.state import State
from nnlib.core.task import Stack

SGD, MOMENTUM, RMSPROP, ADAM = range(4)
RULES = {"sgd": SGD, "rmsprop": RMSPROP, "adam": ADAM}
SCALARS = ("learning_rate", "weight_decay", "momentum", "rms_decay")  # each trial has its own
BETA1, BETA2, EPSILON = 0.9, 0.999, np.float32(1e-8)
NEGLIGIBLE = np.float32(1e-32)  # what belongs to an idle input decays towards denormal numbers, which can be slow


@helper
def update(rule: int, weight: Any, gradient: Any, velocity: Any, square: Any, scalars: Any, warm_up: Any) -> Any:
    """The new weight and its new moments: running averages of the gradient and of its square."""
    rate, weight_decay, momentum, rms_decay = scalars
    gradient = gradient + weight_decay * weight
    if rule == SGD:
        change = gradient
    elif rule == MOMENTUM:
        velocity = momentum * velocity + gradient
        change = velocity
    elif rule == RMSPROP:
        square = rms_decay * square + (ONE - rms_decay) * gradient * gradient
        velocity = momentum * velocity + gradient / (np.sqrt(square) + EPSILON)
        change = velocity
    else:
        velocity = np.float32(BETA1) * velocity + np.float32(1 - BETA1) * gradient
        square = np.float32(BETA2) * square + np.float32(1 - BETA2) * gradient * gradient
        change = warm_up[0] * velocity / (np.sqrt(warm_up[1] * square) + EPSILON)
    return weight - rate * change, velocity, square


@helper
def _flushed(number: Any) -> Any:
    return ZERO if abs(number) < NEGLIGIBLE else number


@helper
def _update_each(
    rule: int, gradients: Floats, at: int, learning: Any, to: int, column: int, columns: int, count: int, warm_up: Any
) -> None:
    weights, velocities, squares, scalars = learning
    has_velocity = rule == ADAM or (rule != SGD and len(velocities) > 0)
    has_square = rule >= RMSPROP
    for k in range(count):
        place, own = uintp(to + k), column + k
        mine = (
            scalars[uintp(own)],
            scalars[uintp(own + columns)],
            scalars[uintp(own + 2 * columns)],
            scalars[uintp(own + 3 * columns)],
        )
        velocity, square = velocities[place] if has_velocity else ZERO, squares[place] if has_square else ZERO
        weight, velocity, square = update(
            rule, weights[place], gradients[uintp(at + k)], velocity, square, mine, warm_up
        )
        weights[place] = weight if rule == SGD else _flushed(weight)
        if has_velocity:
            velocities[place] = _flushed(velocity)
        if has_square:
            squares[place] = _flushed(square)


@helper
def update_row(
    rule: int, gradients: Floats, at: int, learning: Any, to: int, column: int, columns: int, count: int, warm_up: Any
) -> None:
    if rule == SGD:
        _update_each(np.intp(SGD), gradients, at, learning, to, column, columns, count, warm_up)
    elif rule == ADAM:
        _update_each(np.intp(ADAM), gradients, at, learning, to, column, columns, count, warm_up)
    else:
        _update_each(rule, gradients, at, learning, to, column, columns, count, warm_up)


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
