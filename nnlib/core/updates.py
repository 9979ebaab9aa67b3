"""Applying `optimizers.update` along a row of weights. Each rule has a loop of its own, with no branch left in it."""

from typing import Any

import numpy as np

from nnlib.core.activations import ZERO
from nnlib.core.compiling import Function, helper
from nnlib.core.optimizers import ADAM, MOMENTUM, RMSPROP, RMSPROP_MOMENTUM, SGD, update
from nnlib.core.panels import four

_NEGLIGIBLE = np.float32(1e-32)  # what belongs to an idle input decays towards denormal numbers, which can be slow


@helper
def _flushed(number: Any) -> Any:
    return ZERO if abs(number) < _NEGLIGIBLE else number


def _loop(rule: int) -> Function:
    has_velocity, has_square = rule not in (SGD, RMSPROP), rule not in (SGD, MOMENTUM)

    def loop(row: Any) -> None:
        gradients, first, (weights, velocities, squares, scalars), start, column, count, warm_up = row
        columns = weights.shape[2] * weights.shape[3]
        for k in range(count):
            at, gradient = start + k, gradients.flat[first + k]
            velocity = velocities.flat[at] if has_velocity else ZERO
            square = squares.flat[at] if has_square else ZERO
            own = four(scalars, (0, columns, 2 * columns, 3 * columns), column + k)  # those of the column's trial
            weight, velocity, square = update(rule, weights.flat[at], gradient, velocity, square, own, warm_up)
            weights.flat[at] = weight if rule == SGD else _flushed(weight)
            if has_velocity:
                velocities.flat[at] = _flushed(velocity)
            if has_square:
                squares.flat[at] = _flushed(square)

    return helper(loop)


_sgd, _momentum, _rmsprop, _rmsprop_momentum, _adam = map(_loop, (SGD, MOMENTUM, RMSPROP, RMSPROP_MOMENTUM, ADAM))


@helper
def update_row(rule: int, row: Any) -> None:
    if rule == SGD:
        _sgd(row)
    elif rule == MOMENTUM:
        _momentum(row)
    elif rule == RMSPROP:
        _rmsprop(row)
    elif rule == RMSPROP_MOMENTUM:
        _rmsprop_momentum(row)
    else:
        _adam(row)
