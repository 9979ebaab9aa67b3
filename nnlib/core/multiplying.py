"""The compiled loop behind `products.py`. It works through the tiles that `tiles.py` plans, a few rows at a time.

Those rows of a gradient go straight into the optimizer, so a whole gradient is never written to memory.
Each sum adds its terms in order, whichever tile or thread it falls to, so neither changes a bit of the result.
"""

# mypy: disallow-untyped-calls=False

from functools import cache
from typing import Any

import numpy as np
from numba import prange, types

from nnlib.core.activations import ZERO, Array, Floats
from nnlib.core.compiling import Function, compiled, helper, threaded
from nnlib.core.indexing import find_places, list_terms
from nnlib.core.panels import COPY, TERMS, fill_narrow, fill_wide, four, in_whole_lanes, new_scratch, start_of
from nnlib.core.tiles import BACKWARD, DESCEND, FORWARD, LANES, RECORD, ROWS, Tile
from nnlib.core.updates import update_block

# Declaring `left` read-only lets one compiled loop take both signals and a memory map of the data.
_FLOATS, _INTEGERS, _INTEGER = types.float32[:, :, :, ::1], types.int64[:, ::1], types.int64
_LEARNING = types.Tuple([_FLOATS, _FLOATS, _FLOATS, _INTEGER, types.float64, types.float64])
_LEFT = _FLOATS.copy(readonly=True), _INTEGERS.copy(readonly=True)
_SIGNATURE = _INTEGER, _INTEGERS, *_LEFT, _FLOATS, _FLOATS, _LEARNING, _INTEGER


def _multiply(
    kind: int, plan: Array, left: Floats, numbers: Array, right: Floats, result: Floats, learning: Any, part: int
) -> None:
    """One thread's tiles. `numbers` picks the examples of `left`, unless it is empty.

    `learning` holds the result's moments and scalars, the optimizer's rule and its warm-up.
    """
    tiles: Any = plan.ravel().view(RECORD)
    most_rows, terms = result.shape[1] + ROWS, tiles[0].terms
    scratch, places = new_scratch(tiles[0]), np.empty(terms + TERMS + most_rows, np.int64)
    lists = np.empty((most_rows // ROWS + 1 if tiles[0].is_wide else 0, terms + TERMS), np.int32)
    for tile in tiles:
        if tile.part != part:
            continue
        if tile.has_new_left:
            find_places(tile, numbers, kind == DESCEND, places)
            if tile.is_wide:
                list_terms(tile, left, places, kind == DESCEND, lists)
        if kind == BACKWARD:
            _copy_transposed(tile, right, scratch)
        elif tile.has_new_right:
            _copy(tile, right, lists, kind == DESCEND or not tile.is_wide, scratch)
        for row in range(0, tile.rows, tile.block_rows):
            rows = min(tile.block_rows, tile.rows - row)
            if row < tile.left_rows and tile.is_wide:
                fill_wide(tile, left, row, places, lists, scratch)
            elif row < tile.left_rows:
                fill_narrow(tile, left, row, places, kind == DESCEND, scratch)
            if kind != DESCEND:
                _store_block(tile, row, rows, scratch, right, kind == FORWARD, result)
                continue
            if tile.left_rows < row + rows:
                _sum_copy(tile, scratch, start_of(tile, tile.left_rows - row))
            update_block(tile, row, rows, scratch, result, learning)


def _multiply_in_parts(
    kind: int, plan: Array, left: Floats, numbers: Array, right: Floats, result: Floats, learning: Any, parts: int
) -> None:
    velocity, square, scalars, rule, first, second = learning  # `prange` takes arrays, but no tuples of them
    for part in prange(parts):
        multiply(kind, plan, left, numbers, right, result, (velocity, square, scalars, rule, first, second), part)


@helper
def _copy(tile: Tile, right: Floats, lists: Array, takes_all: bool, scratch: Floats) -> None:
    flat, columns, step = scratch.flat, tile.members * tile.width, tile.copy_step
    for term in range(tile.terms):
        if takes_all or lists[-1, term]:
            source, to = tile.right_start + term * tile.right_step, COPY + term * step
            _pad(scratch, to + columns)
            for column in range(columns):
                flat[to + column] = right.flat[source + column]


@helper
def _pad(scratch: Floats, end: int) -> None:
    """The lanes past a row's end are computed too. Whatever was in memory there could be denormal, and slow."""
    for lane in range(LANES):
        scratch.flat[end + lane] = ZERO


@helper
def _copy_transposed(tile: Tile, right: Floats, scratch: Floats) -> None:
    """Four rows of `right` at a time become four columns of the copy."""
    flat, step, right_step = scratch.flat, tile.copy_step, tile.right_step
    for term in range(tile.terms):
        _pad(scratch, COPY + term * step + tile.members * tile.width)
    for member in range(tile.members):
        start = tile.right_start + member * tile.terms
        last = start + (tile.width - 1) * right_step
        for row in range(0, tile.width, ROWS):
            at, to = start + row * right_step, COPY + member * tile.width + row
            rows = at, min(at + right_step, last), min(at + 2 * right_step, last), min(at + 3 * right_step, last)
            for term in range(tile.terms):
                flat[to], flat[to + 1], flat[to + 2], flat[to + 3] = four(right, rows, term)
                to += step


@helper
def _sum_copy(tile: Tile, scratch: Floats, to: int) -> None:
    """The gradient of the biases, whose input is always 1."""
    flat, columns = scratch.flat, in_whole_lanes(tile.members * tile.width)
    for column in range(columns):
        flat[to + column] = ZERO
    for term in range(tile.terms):
        source = COPY + term * tile.copy_step
        for column in range(columns):
            flat[to + column] += flat[source + column]


@helper
def _store_block(
    tile: Tile, first: int, rows: int, scratch: Floats, right: Floats, has_biases: bool, result: Floats
) -> None:
    biases, columns = tile.right_start + tile.terms * tile.right_step, tile.members * tile.width
    for row in range(rows):
        source, to = start_of(tile, row), tile.result_start + (first + row) * tile.result_step
        if has_biases:
            for column in range(columns):
                result.flat[to + column] = scratch.flat[source + column] + right.flat[biases + column]
        else:
            for column in range(columns):
                result.flat[to + column] = scratch.flat[source + column]


multiply = compiled(_multiply, _SIGNATURE)


@cache
def multiply_in_parts() -> Function:
    """Compiled on demand: a study's workers never need it."""
    return threaded(_multiply_in_parts, _SIGNATURE)
