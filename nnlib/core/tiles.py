"""The tuned loops behind `products.py`: matrix products, four rows by one tile of columns at a time.

- A tile of the right-hand matrix is copied to where it stays in cache, and a block's sums stay in registers.
- Terms whose four left-hand numbers are all zero are skipped. On handwritten digits that is most of them.
- A block of the gradient goes straight into the optimizer, so a whole gradient is never written to memory.

Each sum adds its terms in order, whichever tile or thread it falls to, so neither changes a bit of the result.
"""

from typing import Any, NamedTuple

import numpy as np

from nnlib.core.activations import Array, Floats
from nnlib.core.optimizers import update
from nnlib.core.vectors import (
    NARROW,
    WIDE,
    Pointer,
    Vector,
    add_product,
    ahead,
    compiled,
    helper,
    lanes_of,
    load,
    narrow,
    prefetch,
    start_of,
    store,
    wide,
    zero_below,
)

BLOCK = 4  # rows
NEGLIGIBLE = 1e-32  # moments of idle inputs decay towards denormal numbers, which many processors are slow on


class Matrix(NamedTuple):
    start: Pointer
    rows: int
    columns: int
    row_step: int
    column_step: int


@helper
def _matrix(array: Floats, seed: int, group: int, groups: int) -> Matrix:
    """A seed's (row, trial × unit) matrix, cut into so many groups of columns; one of those."""
    seeds, rows, trials, units = array.shape
    columns = trials * units // groups
    first = (seed if seeds > 1 else 0) * rows * trials * units + group * columns
    return Matrix(ahead(start_of(array), first), rows, columns, trials * units, 1)


@helper
def _transposed(matrix: Matrix) -> Matrix:
    return Matrix(matrix.start, matrix.columns, matrix.rows, matrix.column_step, matrix.row_step)


@helper
def _at(matrix: Matrix, row: int, column: int) -> Pointer:
    return ahead(matrix.start, row * matrix.row_step + column * matrix.column_step)


@helper
def _four_rows(matrix: Matrix, row: int) -> Any:
    """Past the end, the last row stands in."""
    first, step, left = _at(matrix, row, 0), matrix.row_step, matrix.rows - 1 - row
    return (
        first,
        ahead(first, min(1, left) * step),
        ahead(first, min(2, left) * step),
        ahead(first, min(3, left) * step),
    )


@helper
def _cut(length: int, unit: int, part: int, parts: int) -> tuple[int, int]:
    units = (length + unit - 1) // unit
    return units * part // parts * unit, min(units * (part + 1) // parts * unit, length)


@helper
def _share(matrices: int, rows: int, columns: int, part: int, parts: int) -> Any:
    """One thread's ranges of matrices, rows and columns. A wide layer's columns always go to the same thread."""
    if columns >= 2 * WIDE * parts:
        return (0, matrices), (0, rows), _cut(columns, NARROW, part, parts)
    if matrices >= parts:
        return _cut(matrices, 1, part, parts), (0, rows), (0, columns)
    return (0, matrices), _cut(rows, BLOCK, part, parts), (0, columns)


@helper
def _list_terms(left: Matrix, rows: tuple[int, int], terms: Array) -> None:
    """For each block of rows: how many columns are not blank, then which."""
    for row in range(rows[0], rows[1], BLOCK):
        a, b, c, d = _four_rows(left, row)
        listed, count = ahead(start_of(terms), row // BLOCK * terms.shape[1]), 0
        for term in range(left.columns):
            at = term * left.column_step
            listed[count + 1] = term
            count += abs(a[at]) + abs(b[at]) + (abs(c[at]) + abs(d[at])) != 0
        listed[0] = count


@helper
def _scratch(rows: int, depth: int, skips: bool) -> Any:
    """Room for a tile and one block more, on a cache line; and for lists of terms, the first of which names all."""
    floats = np.empty((depth + BLOCK + 1) * WIDE, np.float32)
    terms = np.empty(((rows + BLOCK - 1) // BLOCK if skips else 1, depth + 1), np.int32)
    terms[0, 0] = depth
    for term in range(depth):
        terms[0, term + 1] = term
    return floats, ahead(start_of(floats), -np.intp(floats.ctypes.data) % 64 // 4), terms


@helper
def _copy_tile(zero: Vector, right: Matrix, depth: int, column: int, count: int, tile: Pointer) -> None:
    lanes = lanes_of(zero)
    if right.column_step == 1:
        for row in range(depth):
            store(load(zero, _at(right, row, column), count), ahead(tile, row * lanes), lanes)
    else:
        for row in range(depth):
            store(zero, ahead(tile, row * lanes), lanes)
        for lane in range(count):
            source = _at(right, 0, column + lane)
            for row in range(depth):
                tile[row * lanes + lane] = source[row]


@helper
def _block(first: Vector, left: Matrix, row: int, tile: Pointer, terms: Array) -> Any:
    """Four rows of `first + left @ tile`."""
    lanes = lanes_of(first)
    a, b, c, d = _four_rows(left, row)
    listed = ahead(start_of(terms), row // BLOCK * terms.shape[1] if len(terms) > 1 else 0)
    sum_a = sum_b = sum_c = sum_d = first
    for position in range(listed[0]):
        term = listed[position + 1]
        vector, at = load(first, ahead(tile, term * lanes), lanes), term * left.column_step
        sum_a = add_product(sum_a, a[at], vector)
        sum_b = add_product(sum_b, b[at], vector)
        sum_c = add_product(sum_c, c[at], vector)
        sum_d = add_product(sum_d, d[at], vector)
    return sum_a, sum_b, sum_c, sum_d


@helper
def _multiply_tile(
    zero: Vector, matrices: Any, rows: Any, column: int, count: int, tile: Pointer, terms: Array
) -> None:
    left, right, out, has_biases = matrices
    _copy_tile(zero, right, left.columns, column, count, tile)
    biases = load(zero, _at(right, left.columns, column), count) if has_biases else zero
    for row in range(rows[0], rows[1], BLOCK):
        a, b, c, d = _block(biases, left, row, tile, terms)
        to_a, to_b, to_c, to_d = _four_rows(out, row)
        store(a, ahead(to_a, column), count)
        store(b, ahead(to_b, column), count)
        store(c, ahead(to_c, column), count)
        store(d, ahead(to_d, column), count)


@compiled
def multiply(signal: Floats, weights: Floats, result: Floats, forward: bool, part: int, parts: int) -> None:
    """One thread's part of `signal @ weights + biases`, or backward, of `signal @ weights.T`."""
    seeds, examples, trials, units = result.shape
    groups, depth = signal.shape[2:]
    width = trials * units // groups
    matrices, rows, columns = _share(seeds * groups, examples, width, part, parts)
    skips = width > WIDE
    floats, tile, terms = _scratch(examples, depth, skips)
    for index in range(matrices[0], matrices[1]):
        seed, group = index // groups, index % groups
        left, right = _matrix(signal, seed, group, groups), _matrix(weights, seed, group, groups)
        operands = left, right if forward else _transposed(right), _matrix(result, seed, group, groups), forward
        if skips:
            _list_terms(left, rows, terms)
        for column in range(columns[0], columns[1], WIDE):
            count = min(WIDE, columns[1] - column)
            if count > NARROW:
                _multiply_tile(wide(), operands, rows, column, count, tile, terms)
            else:
                _multiply_tile(narrow(), operands, rows, column, count, tile, terms)
    floats[0] = 0  # keeps the tile's memory alive until here


@helper
def _update_row(gradients: Pointer, learner: Any, row: int, column: int, count: int) -> None:
    weights, velocities, squares, scalars, rule, warm_up = learner
    zero = narrow()
    for lane in range(0, count, NARROW):
        at, left = column + lane, count - lane
        own = (
            load(zero, _at(scalars, 0, at), left),
            load(zero, _at(scalars, 1, at), left),
            load(zero, _at(scalars, 2, at), left),
            load(zero, _at(scalars, 3, at), left),
        )
        weight, velocity, square = update(
            rule,
            load(zero, _at(weights, row, at), left),
            load(zero, ahead(gradients, lane), NARROW),
            load(zero, _at(velocities, row, at), left) if velocities.rows else zero,
            load(zero, _at(squares, row, at), left) if squares.rows else zero,
            own,
            warm_up,
        )
        store(weight, _at(weights, row, at), left)
        prefetch(_at(weights, row + 2 * BLOCK, at))
        if velocities.rows:
            store(zero_below(velocity, NEGLIGIBLE), _at(velocities, row, at), left)
            prefetch(_at(velocities, row + 2 * BLOCK, at))
        if squares.rows:
            store(zero_below(square, NEGLIGIBLE), _at(squares, row, at), left)
            prefetch(_at(squares, row + 2 * BLOCK, at))


@helper
def _descend_tile(zero: Vector, operands: Any, rows: Any, column: int, count: int, tile: Pointer, terms: Array) -> None:
    left, delta, learner = operands
    lanes = lanes_of(zero)
    gradients = ahead(tile, delta.rows * lanes)
    _copy_tile(zero, delta, delta.rows, column, count, tile)
    for row in range(rows[0], rows[1], BLOCK):
        if row < left.rows:
            a, b, c, d = _block(zero, left, row, tile, terms)
            store(a, gradients, lanes)
            store(b, ahead(gradients, lanes), lanes)
            store(c, ahead(gradients, 2 * lanes), lanes)
            store(d, ahead(gradients, 3 * lanes), lanes)
        if left.rows < row + BLOCK:  # the biases' row: their input is always 1
            total = zero
            for example in range(delta.rows):
                total = total + load(zero, ahead(tile, example * lanes), lanes)
            store(total, ahead(gradients, (left.rows - row) * lanes), lanes)
        for offset in range(min(BLOCK, rows[1] - row)):
            _update_row(ahead(gradients, offset * lanes), learner, row + offset, column, count)


@compiled
def descend(
    inputs: Floats,
    delta: Floats,
    weights: Floats,
    velocity: Floats,
    square: Floats,
    scalars: Floats,
    rule: int,
    velocity_warm_up: float,
    square_warm_up: float,
    part: int,
    parts: int,
) -> None:
    """One thread's part of updating the weights by their gradient, `inputs.T @ delta`, and the biases by theirs."""
    seeds, examples, trials, units = delta.shape
    groups, features = inputs.shape[2:]
    width = trials * units // groups
    matrices, rows, columns = _share(seeds * groups, features + 1, width, part, parts)
    skips = width > WIDE
    floats, tile, terms = _scratch(features, examples, skips and features > 0)
    for index in range(matrices[0], matrices[1]):
        seed, group = index // groups, index % groups
        left = _transposed(_matrix(inputs, seed, group, groups))
        learner = (
            _matrix(weights, seed, group, groups),
            _matrix(velocity, seed, group, groups),
            _matrix(square, seed, group, groups),
            _matrix(scalars, seed, group, groups),
            rule,
            (velocity_warm_up, square_warm_up),
        )
        operands = left, _matrix(delta, seed, group, groups), learner
        if skips:
            _list_terms(left, (rows[0], min(rows[1], features)), terms)
        for column in range(columns[0], columns[1], WIDE):
            count = min(WIDE, columns[1] - column)
            if count > NARROW:
                _descend_tile(wide(), operands, rows, column, count, tile, terms)
            else:
                _descend_tile(narrow(), operands, rows, column, count, tile, terms)
    floats[0] = 0  # keeps the tile's memory alive until here
