"""How a gradient changes a weight: SGD, RMSprop and Adam, by PyTorch's formulas.

The rules are compiled into the loop that computes the gradient, and update its rows as they come.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nnlib.core.activations import ONE, ZERO, Floats
from nnlib.core.compiling import compiled, helper
from nnlib.core.state import State
from nnlib.core.task import Stack
from nnlib.core.tiles import LANES

SGD, MOMENTUM, RMSPROP, RMSPROP_MOMENTUM, ADAM = range(5)
RULES = {  # by the optimizer's name and the moments that it keeps
    ("sgd",): SGD,
    ("sgd", "velocity"): MOMENTUM,
    ("rmsprop", "square"): RMSPROP,
    ("rmsprop", "velocity", "square"): RMSPROP_MOMENTUM,
    ("adam", "velocity", "square"): ADAM,
}
SCALARS = ("learning_rate", "weight_decay", "momentum", "rms_decay")  # each trial has its own
BETA1, BETA2, EPSILON = 0.9, 0.999, np.float32(1e-8)
# What belongs to an idle input decays towards denormal numbers, which can be slow. In so many steps, at 0.9 a step,
# it falls from negligible to nearly denormal.
_NEGLIGIBLE, _STEPS_TO_FLUSH = np.float32(1e-32), 128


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
    elif rule != ADAM:
        square = rms_decay * square + (ONE - rms_decay) * gradient * gradient
        velocity = momentum * velocity + gradient / (np.sqrt(square) + EPSILON)
        change = velocity
    else:
        velocity = np.float32(BETA1) * velocity + np.float32(1 - BETA1) * gradient
        square = np.float32(BETA2) * square + np.float32(1 - BETA2) * gradient * gradient
        change = warm_up[0] * velocity / (np.sqrt(warm_up[1] * square) + EPSILON)
    return weight - rate * change, velocity, square


class Parameter(NamedTuple):
    """Numbers that are learnt, (seed, row, trial, unit), with what the optimizer needs to update them."""

    values: Floats
    velocity: Floats  # empty where the rule keeps none
    square: Floats
    scalars: Floats  # (one of SCALARS, row, trial, unit)


class Optimizer:
    """A stack's update rule during one epoch."""

    def __init__(self, stack: Stack, state: State, steps_taken: int) -> None:
        self.rule = RULES[stack.shared.optimizer, *stack.shared.moments()]
        self.steps_taken = steps_taken
        self.warm_up = (1.0, 1.0)
        self._tensors = state.tensors
        self._scalars = np.array([stack.scalars(name) for name in SCALARS])
        if stack.shared.schedule == "cosine":
            epochs = stack.shared.epochs
            self._scalars[0] *= (1 + math.cos(math.pi * min(state.epoch, epochs) / epochs)) / 2

    def parameter(self, name: str) -> Parameter:
        values, absent = self._tensors[name], np.empty((0, 0, 0, 0), np.float32)
        velocity, square = (self._tensors.get(f"{name}_{moment}", absent) for moment in ("velocity", "square"))
        rows = LANES if values[0, 0].size < LANES else 1  # short rows are updated several at a time
        scalars = np.tile(self._scalars[:, None, :, None], (1, rows, 1, values.shape[3]))
        return Parameter(values, velocity, square, scalars)

    def begin_step(self) -> None:
        """Adam's averages start from zero; `warm_up` scales them up to make good the shortfall."""
        self.steps_taken += 1
        self.warm_up = 1 / (1 - BETA1**self.steps_taken), 1 / (1 - BETA2**self.steps_taken)
        if self.steps_taken % _STEPS_TO_FLUSH == 0:
            self.flush()

    def flush(self) -> None:
        """Turn negligible numbers to zero."""
        for tensor in self._tensors.values():
            _flush(tensor)


@compiled
def _flush(tensor: Floats) -> None:
    for at in range(tensor.size):
        tensor.flat[at] = ZERO if abs(tensor.flat[at]) < _NEGLIGIBLE else tensor.flat[at]
