"""Twins of the core's three matrix products.

A narrow result is summed straight from its operands. For a wide one, the right-hand matrix is copied piece by piece
into the fastest cache, and blanks on the left are skipped: most pixels of a digit, and most outputs of a ReLU.
"""

from typing import Any

from numba import types

from nnlib.core import algebra
from nnlib.engine.extensions.compiling import helper, twin_of
from nnlib.engine.extensions.matrices import WORKSPACE, cast, new, part_of, run
from nnlib.engine.extensions.tiles import ROWS, STRIP, dense, list_lit, sparse, transpose
from nnlib.engine.extensions.vectors import INTEGERS, LANES, load, store
from nnlib.engine.sizes import NARROW, SCRATCH

PLAIN, LEFT_TRANSPOSED, RIGHT_TRANSPOSED = range(3)
_TERMS = 64  # so many rows of a strip fit the first cache,
_BAND, _GROUP = 256, 1024  # and so many rows and columns of sums fit the second
_LIST = (_BAND + 1) * _TERMS
assert (_TERMS + LANES) * STRIP + 3 * _LIST + _BAND < SCRATCH


@twin_of(algebra.weighted_sums)
def weighted_sums(inputs: Any, weights: Any, biases: Any) -> Any:
    return _product(new(weights, inputs.rows, weights.columns), inputs, weights, biases, PLAIN)


@twin_of(algebra.weight_gradient)
def weight_gradient(inputs: Any, delta: Any, out: Any) -> None:
    _product(out, inputs, delta, cast(out.home, WORKSPACE).blank, LEFT_TRANSPOSED)


@twin_of(algebra.input_gradient)
def input_gradient(delta: Any, weights: Any) -> Any:
    out = new(delta, delta.rows, weights.rows)
    return _product(out, delta, weights, cast(out.home, WORKSPACE).blank, RIGHT_TRANSPOSED)


@helper
def _product(out: Any, left: Any, right: Any, start: Any, kind: int) -> Any:
    workspace = cast(out.home, WORKSPACE)
    cycles = left.rows * left.columns * (out.columns + LANES) // (4 * LANES) + out.rows * out.columns // LANES
    kernel = workspace.narrow_product if out.columns <= NARROW else workspace.wide_product
    if cast(left.data, types.intp) == 0:  # a batch that was left in the sparse data
        kernel, cycles = workspace.sparse_sums if kind == PLAIN else workspace.sparse_gradient, 0
    return run(kernel, cycles, out, left, right, start, kind)


def narrow_product(address: int, part: int, parts: int) -> None:
    task = cast(address, WORKSPACE)
    out, left, right, right_step = task.out, task.a, task.b.data, task.b.columns
    terms, row_step, term_step = left.columns, left.columns, 1
    if task.option == LEFT_TRANSPOSED:
        terms, row_step, term_step = left.rows, 1, left.columns
    elif task.option == RIGHT_TRANSPOSED:
        copy = task.scratch + (task.threads * SCRATCH + part * (terms + LANES) * NARROW)
        transpose(right, terms, out.columns, terms, copy, NARROW)
        right, right_step = copy, NARROW
    top, bottom = part_of(out.rows, ROWS, part, parts)
    steps = out.columns, 0, row_step, term_step, right_step
    dense(
        out.data + top * out.columns,
        task.c.data,
        left.data + top * row_step,
        right,
        steps,
        bottom - top,
        terms,
        out.columns,
    )


def wide_product(address: int, part: int, parts: int) -> None:
    task = cast(address, WORKSPACE)
    out, left, right, kind = task.out, task.a, task.b, task.option
    strip = task.scratch + part * SCRATCH
    copy = strip + (_TERMS + LANES) * STRIP
    values, places, ends = copy + _LIST, cast(copy + 2 * _LIST, INTEGERS), cast(copy + 3 * _LIST, INTEGERS)
    all_terms = left.rows if kind == LEFT_TRANSPOSED else left.columns
    by_columns = kind != LEFT_TRANSPOSED and out.columns >= max(2 * STRIP * parts, out.rows)
    top, bottom = part_of(out.rows, LANES, part, parts) if not by_columns else (0, out.rows)
    west, east = part_of(out.columns, STRIP, part, parts) if by_columns else (0, out.columns)

    for row in range(top, bottom, _BAND):
        rows = min(_BAND, bottom - row)
        for group in range(west, east, _GROUP):
            for term in range(0, all_terms, _TERMS):
                terms = min(_TERMS, all_terms - term)
                block, block_step = left.data + (row * left.columns + term), left.columns
                if kind == LEFT_TRANSPOSED:
                    transpose(left.data + (term * left.columns + row), left.columns, terms, rows, copy, _TERMS)
                    block, block_step = copy, _TERMS
                lit = _list_block(block, block_step, rows, terms, values, places, ends)
                for column in range(group, min(group + _GROUP, east), STRIP):
                    columns = min(STRIP, east - column)
                    if kind == RIGHT_TRANSPOSED:
                        transpose(right.data + (column * all_terms + term), all_terms, columns, terms, strip, STRIP)
                    else:
                        for at in range(terms):
                            source = right.data + ((term + at) * right.columns + column)
                            store(strip + at * STRIP, load(source, STRIP), STRIP)
                    to = out.data + (row * out.columns + column)
                    start, start_step = (to, out.columns) if term else (task.c.data + column, 0)
                    if 9 * lit + 50 * rows >= rows * terms * ((columns + LANES - 1) // LANES):  # in half cycles
                        steps = out.columns, start_step, block_step, 1, STRIP
                        dense(to, start, block, strip, steps, rows, terms, columns)
                        continue
                    for at in range(rows):
                        begin, count = ends[at], ends[at + 1] - ends[at]
                        if count or not term:
                            own = to + at * out.columns
                            sparse(own, start + at * start_step, values + begin, places + begin, count, strip, columns)


@helper
def _list_block(block: Any, step: int, rows: int, terms: int, values: Any, places: Any, ends: Any) -> int:
    """List each row's numbers that are not blank, and count them. It gives up if the first rows have hardly any."""
    lit = ends[0] = 0
    for row in range(rows):
        for term in range(0, terms, LANES):
            lit += list_lit(values + lit, places + lit, load(block + (row * step + term), LANES), terms - term, term)
        ends[row + 1] = lit
        if row == 7 and lit > 7 * terms:
            return rows * terms
    return lit
