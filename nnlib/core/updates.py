"""Applying `optimizers.update` to a panel of weights. Each rule has a loop of its own, with no branch left in it."""

from typing import Any

import numpy as np

from nnlib.core.activations import ZERO, Floats
from nnlib.core.compiling import Function, helper
from nnlib.core.optimizers import ADAM, MOMENTUM, RMSPROP, RMSPROP_MOMENTUM, SGD, update
from nnlib.core.panels import PANEL_STEP, four
from nnlib.core.tiles import LANES, ROWS, Tile

_NEGLIGIBLE = np.float32(1e-32)  # what belongs to an idle input decays towards denormal numbers, which can be slow


@helper
def _flushed(number: Any) -> Any:
    return ZERO if abs(number) < _NEGLIGIBLE else number


def _loop(rule: int) -> Function:
    has_velocity, has_square = rule not in (SGD, RMSPROP), rule not in (SGD, MOMENTUM)

    def loop(tile: Tile, row: int, runs: int, count: int, gradients: Floats, weights: Floats, learning: Any) -> None:
        velocities, squares, scalars, _, first, second = learning
        warm_up, apart = (np.float32(first), np.float32(second)), ROWS * tile.result_step
        column = tile.column
        for run in range(runs):
            start = tile.result_start + (row + run) * tile.result_step
            for k in range(count):
                at, gradient = start + k, gradients.flat[run * PANEL_STEP + k]
                velocity = velocities.flat[at] if has_velocity else ZERO
                square = squares.flat[at] if has_square else ZERO
                own = four(scalars, (0, apart, 2 * apart, 3 * apart), column + k)  # those of the column's trial
                weight, velocity, square = update(rule, weights.flat[at], gradient, velocity, square, own, warm_up)
                weights.flat[at] = weight if rule == SGD else _flushed(weight)
                if has_velocity:
                    velocities.flat[at] = _flushed(velocity)
                if has_square:
                    squares.flat[at] = _flushed(square)

    loop.__qualname__ = f"update_by_rule_{rule}"  # names its machine code
    return helper(loop)


_sgd, _momentum, _rmsprop, _rmsprop_momentum, _adam = map(_loop, (SGD, MOMENTUM, RMSPROP, RMSPROP_MOMENTUM, ADAM))


@helper
def update_panel(tile: Tile, row: int, gradients: Floats, weights: Floats, learning: Any) -> None:
    """Update the weights of a panel, whose gradients it may overwrite."""
    rule, runs, count = learning[3], min(ROWS, tile.rows - row), tile.members * tile.width
    if count == tile.result_step and count < LANES:  # short whole rows are joined into one run, to fill vectors
        for run in range(1, runs):
            for k in range(LANES):
                gradients.flat[run * count + k] = gradients.flat[run * PANEL_STEP + k]
        runs, count = 1, runs * count
    if rule == SGD:
        _sgd(tile, row, runs, count, gradients, weights, learning)
    elif rule == MOMENTUM:
        _momentum(tile, row, runs, count, gradients, weights, learning)
    elif rule == RMSPROP:
        _rmsprop(tile, row, runs, count, gradients, weights, learning)
    elif rule == RMSPROP_MOMENTUM:
        _rmsprop_momentum(tile, row, runs, count, gradients, weights, learning)
    else:
        _adam(tile, row, runs, count, gradients, weights, learning)
