"""The tuned loops behind `products.py`: matrix products, a block of a few rows by one tile of columns at a time.

- A tile of the right-hand matrix is copied to where it stays in cache, and a block's sums stay in registers.
- Wide tiles skip the terms in which a block's left-hand numbers are all zero. On handwritten digits that is most.
- A block of the gradient goes straight into the optimizer, so a whole gradient is never written to memory.

Each sum adds its terms in order, whichever tile or thread it falls to, so neither changes a bit of the result.
"""

from typing import Any, NamedTuple

import numpy as np

from nnlib.core.activations import Floats
from nnlib.core.compiling import helper, routine
from nnlib.core.matrices import (
    FEW_COLUMNS,
    Matrix,
    Span,
    at,
    copy_tile,
    list_terms,
    matrix_of,
    scratch,
    share,
    terms_of,
    transposed,
)
from nnlib.core.optimizers import SGD, update
from nnlib.core.team import in_parts
from nnlib.core.vectors import (
    NARROW,
    WIDE,
    WIDE_ROWS,
    Block,
    Pointer,
    Vector,
    add_outer,
    ahead,
    lanes_of,
    load,
    narrow_block,
    prefetch,
    release,
    repeated,
    store,
    store_rows,
    wide_block,
    zero_below,
)

NEGLIGIBLE = 1e-32  # what belongs to an idle input decays towards denormal numbers, which many processors are slow on


class _Learner(NamedTuple):
    """One matrix of an `optimizers.Parameter`."""

    weights: Matrix
    velocities: Matrix
    squares: Matrix
    scalars: Matrix
    warm_up: tuple[float, float]


@helper
def _add_products(sums: Block, left: Matrix, row: int, tile: Pointer, lists: Pointer | None) -> Block:
    """A block of rows of `sums + left @ tile`, over the listed terms, or over all."""
    like, lanes, first = sums[0], lanes_of(sums[0]), at(left, row, 0)
    count = left.columns if lists is None else terms_of(lists, left, row)[0]
    for position in range(count):
        term = position if lists is None else terms_of(lists, left, row)[position + 1]
        vector = load(like, ahead(tile, term * lanes), lanes)
        sums = add_outer(sums, ahead(first, term * left.column_step), left.row_step, left.rows - row, vector)
    return sums


@routine
def _multiply_tile(zeros: Block, operands: Any, rows: Span, column: int, count: int, lists: Pointer | None) -> None:
    left, right, result, has_biases, tile = operands
    copy_tile(zeros[0], right, left.columns, column, count, tile)
    biases = load(zeros[0], at(right, left.columns, column), count) if has_biases else zeros[0]
    for row in range(rows[0], rows[1], len(zeros)):
        sums = _add_products(repeated(zeros, biases), left, row, tile, lists)
        store_rows(sums, at(result, row, column), result.row_step, rows[1] - row, count)


@in_parts
def multiply(signal: Floats, weights: Floats, result: Floats, forward: bool, part: int, parts: int) -> None:
    """`signal @ weights + biases`, or backward, `signal @ weights.T`."""
    seeds, examples, trials, units = result.shape
    groups, depth = signal.shape[2:]
    width = trials * units // groups
    matrices, rows, columns = share(seeds * groups, examples, width, part, parts)
    memory, tile, lists = scratch(examples, depth, width)
    for index in range(matrices[0], matrices[1]):
        seed, group = index // groups, index % groups
        left, right = matrix_of(signal, seed, group, groups), matrix_of(weights, seed, group, groups)
        operands = left, right if forward else transposed(right), matrix_of(result, seed, group, groups), forward, tile
        if width > FEW_COLUMNS:
            list_terms(left, rows, lists, tile)
        column = columns[0]
        while column < columns[1]:
            count = columns[1] - column
            if count > FEW_COLUMNS:
                _multiply_tile(wide_block(), operands, rows, column, min(count, WIDE), lists)
                column += WIDE
            else:
                _multiply_tile(narrow_block(), operands, rows, column, min(count, NARROW), None)
                column += NARROW
    release(memory)


@helper
def _update_rows(
    zero: Vector, gradients: Pointer, learner: _Learner, rows: Span, column: int, count: int, rule: int
) -> None:
    """Apply the optimizer to a block of weights. Each column has the scalars of the trial that it belongs to."""
    weights, velocities, squares, scalars, warm_up = learner
    has_velocity, has_square = rule != SGD and velocities.rows > 0, rule != SGD and squares.rows > 0
    own = (
        load(zero, at(scalars, 0, column), count),
        load(zero, at(scalars, 1, column), count),
        load(zero, at(scalars, 2, column), count),
        load(zero, at(scalars, 3, column), count),
    )
    for row in range(rows[0], rows[1]):
        weight = load(zero, at(weights, row, column), count)
        gradient = load(zero, ahead(gradients, (row - rows[0]) * lanes_of(zero)), lanes_of(zero))
        velocity = load(zero, at(velocities, row, column), count) if has_velocity else zero
        square = load(zero, at(squares, row, column), count) if has_square else zero
        weight, velocity, square = update(rule, weight, gradient, velocity, square, own, warm_up)
        _write(weight if rule == SGD else _flushed(weight), weights, row, column, count)
        if has_velocity:
            _write(_flushed(velocity), velocities, row, column, count)
        if has_square:
            _write(_flushed(square), squares, row, column, count)


@helper
def _flushed(vector: Vector) -> Vector:
    return zero_below(vector, NEGLIGIBLE)


@helper
def _write(vector: Vector, matrix: Matrix, row: int, column: int, count: int) -> None:
    store(vector, at(matrix, row, column), count)
    for lane in range(0, lanes_of(vector), NARROW):
        prefetch(at(matrix, row + 2 * WIDE_ROWS, column + lane))  # for the block after next


@routine
def _descend_tile(zeros: Block, operands: Any, rows: Span, column: int, count: int, lists: Pointer | None) -> None:
    left, delta, learner, rule, tile = operands
    zero, lanes = zeros[0], lanes_of(zeros[0])
    gradients = ahead(tile, delta.rows * lanes)
    copy_tile(zero, delta, delta.rows, column, count, tile)
    for row in range(rows[0], rows[1], len(zeros)):
        if row < left.rows:
            store_rows(_add_products(zeros, left, row, tile, lists), gradients, lanes, len(zeros), lanes)
        if left.rows < row + len(zeros):  # the biases' row: their input is always 1
            total = zero
            for example in range(delta.rows):
                total = total + load(zero, ahead(tile, example * lanes), lanes)
            store(total, ahead(gradients, (left.rows - row) * lanes), lanes)
        block = row, min(row + len(zeros), rows[1])
        if rule == SGD:  # the same call, but the compiler makes a far shorter loop of it
            _update_rows(zero, gradients, learner, block, column, count, np.intp(SGD))
        else:
            _update_rows(zero, gradients, learner, block, column, count, rule)


@in_parts
def descend(
    inputs: Floats,
    delta: Floats,
    weights: Floats,
    velocity: Floats,
    square: Floats,
    scalars: Floats,
    rule: int,
    warm_up: tuple[float, float],
    part: int,
    parts: int,
) -> None:
    """Update the weights by their gradient, `inputs.T @ delta`, and the biases by theirs."""
    seeds, examples, trials, units = delta.shape
    groups, features = inputs.shape[2:]
    width = trials * units // groups
    matrices, rows, columns = share(seeds * groups, features + 1, width, part, parts)
    memory, tile, lists = scratch(features, examples, width)
    for index in range(matrices[0], matrices[1]):
        seed, group = index // groups, index % groups
        left = transposed(matrix_of(inputs, seed, group, groups))
        learner = _Learner(
            matrix_of(weights, seed, group, groups),
            matrix_of(velocity, seed, group, groups),
            matrix_of(square, seed, group, groups),
            matrix_of(scalars, seed, group, groups),
            warm_up,
        )
        operands = left, matrix_of(delta, seed, group, groups), learner, rule, tile
        if width > FEW_COLUMNS:
            list_terms(left, (rows[0], min(rows[1], features)), lists, tile)
        column = columns[0]
        while column < columns[1]:
            count = columns[1] - column
            if count > FEW_COLUMNS:
                _descend_tile(wide_block(), operands, rows, column, min(count, WIDE), lists)
                column += WIDE
            else:
                _descend_tile(narrow_block(), operands, rows, column, min(count, NARROW), None)
                column += NARROW
    release(memory)
