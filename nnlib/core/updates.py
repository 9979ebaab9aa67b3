"""Applying `optimizers.update` to a block of weights. Each rule has a loop of its own, with no branch left in it."""

from typing import Any

import numpy as np

from nnlib.core.activations import ZERO, Floats
from nnlib.core.compiling import Function, helper
from nnlib.core.optimizers import ADAM, MOMENTUM, RMSPROP, RMSPROP_MOMENTUM, RULES, SGD, update
from nnlib.core.panels import SPARE, four, start_of
from nnlib.core.tiles import LANES, Tile


def _loop(rule: int) -> Function:
    moments = next(moments for (_, *moments), one in RULES.items() if one == rule)
    has_velocity, has_square = "velocity" in moments, "square" in moments

    def loop(run: tuple[int, int, int, int], gradients: Floats, weights: Floats, learning: Any) -> None:
        (source, start, column, count), (velocities, squares, scalars, _, first, second) = run, learning
        warm_up, apart = (np.float32(first), np.float32(second)), scalars.size // len(scalars)
        for k in range(count):
            at, gradient = start + k, gradients.flat[source + k]
            velocity = velocities.flat[at] if has_velocity else ZERO
            square = squares.flat[at] if has_square else ZERO
            own = four(scalars, (0, apart, 2 * apart, 3 * apart), column + k)  # those of the column's trial
            weight, velocity, square = update(rule, weights.flat[at], gradient, velocity, square, own, warm_up)
            weights.flat[at] = weight
            if has_velocity:
                velocities.flat[at] = velocity
            if has_square:
                squares.flat[at] = square

    loop.__qualname__ = f"update_by_rule_{rule}"  # names its machine code
    return helper(loop)


_sgd, _momentum, _rmsprop, _rmsprop_momentum, _adam = map(_loop, (SGD, MOMENTUM, RMSPROP, RMSPROP_MOMENTUM, ADAM))


@helper
def update_block(tile: Tile, first: int, rows: int, scratch: Floats, weights: Floats, learning: Any) -> None:
    """Update so many rows of weights, by the gradients in the scratch array."""
    rule, columns = learning[3], tile.members * tile.width
    together = LANES if columns == tile.result_step < LANES else 1  # short whole rows are joined, to fill vectors
    for row in range(0, rows, together):
        source, joined = start_of(tile, row), min(together, rows - row)
        if joined > 1:
            source = _join(tile, row, joined, scratch)
        run = source, tile.result_start + (first + row) * tile.result_step, tile.column, joined * columns
        if rule == SGD:
            _sgd(run, scratch, weights, learning)
        elif rule == MOMENTUM:
            _momentum(run, scratch, weights, learning)
        elif rule == RMSPROP:
            _rmsprop(run, scratch, weights, learning)
        elif rule == RMSPROP_MOMENTUM:
            _rmsprop_momentum(run, scratch, weights, learning)
        else:
            _adam(run, scratch, weights, learning)


@helper
def _join(tile: Tile, first: int, rows: int, scratch: Floats) -> int:
    """Lay rows of the block end to end. Returns where they start."""
    flat, columns = scratch.flat, tile.result_step
    for row in range(rows):
        source = start_of(tile, first + row)
        for column in range(columns):
            flat[SPARE + row * columns + column] = flat[source + column]
    return SPARE
