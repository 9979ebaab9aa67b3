"""The compiled loop behind `products.py`. It works through the tiles that `tiles.py` plans, a panel at a time.

A panel of the gradient goes straight into the optimizer, so a whole gradient is never written to memory.
Each sum adds its terms in order, whichever tile or thread it falls to, so neither changes a bit of the result.
"""

from typing import Any

import numpy as np
from numba import prange

from nnlib.core.activations import ZERO, Array, Floats
from nnlib.core.compiling import compiled, helper, threaded
from nnlib.core.panels import (
    COPY,
    PANEL_STEP,
    TERMS,
    fill_narrow_panel,
    fill_wide_panel,
    four,
    four_rows,
    list_terms,
    new_scratch,
)
from nnlib.core.tiles import BACKWARD, DESCEND, FORWARD, ROWS, Tile
from nnlib.core.updates import update_panel


@compiled
def multiply(kind: int, tiles: Any, left: Floats, right: Floats, result: Floats, learning: Any, part: int) -> None:
    """One thread's tiles. `learning` holds the result's moments and scalars, the optimizer's rule and its warm-up."""
    scratch, is_used = new_scratch(tiles[0]), np.empty(tiles[0].terms, np.int32)
    lists = np.empty((tiles[0].is_wide * (result.shape[1] // ROWS + 1), tiles[0].terms + TERMS), np.int32)
    for tile in tiles:
        if tile.part != part:
            continue
        if tile.is_wide and tile.has_new_left:
            list_terms(tile, left, lists, is_used)
        if kind == BACKWARD:
            _copy_transposed(tile, right, scratch)
        else:
            _copy(tile, right, is_used, kind == DESCEND or not tile.is_wide, scratch)
        for row in range(0, tile.rows, ROWS):
            if row < tile.left_rows and tile.is_wide:
                fill_wide_panel(tile, left, row, lists, scratch)
            elif row < tile.left_rows:
                fill_narrow_panel(tile, left, row, scratch)
            if kind != DESCEND:
                _store_panel(tile, row, scratch, right, kind == FORWARD, result)
                continue
            if tile.left_rows < min(row + ROWS, tile.rows):
                _sum_copy(tile, scratch, (tile.left_rows - row) * PANEL_STEP)
            update_panel(tile, row, scratch, result, learning)


@threaded
def multiply_in_parts(
    kind: int, tiles: Any, left: Floats, right: Floats, result: Floats, learning: Any, parts: int
) -> None:
    velocity, square, scalars, rule, first, second = learning  # `prange` takes arrays, but no tuples of them
    for part in prange(parts):
        multiply(kind, tiles, left, right, result, (velocity, square, scalars, rule, first, second), np.intp(part))


@helper
def _copy(tile: Tile, right: Floats, is_used: Array, takes_all: bool, scratch: Floats) -> None:
    for term in range(tile.terms):
        if takes_all or is_used[term]:
            source, to = tile.right_start + term * tile.right_step, COPY + term * tile.copy_step
            for column in range(tile.members * tile.width):
                scratch.flat[to + column] = right.flat[source + column]


@helper
def _copy_transposed(tile: Tile, right: Floats, scratch: Floats) -> None:
    """Four rows of `right` at a time become four columns of the copy."""
    flat, step = scratch.flat, tile.copy_step
    for member in range(tile.members):
        for row in range(0, tile.width, ROWS):
            starts = four_rows(tile.right_start + member * tile.terms, tile.right_step, row, tile.width)
            to = COPY + member * tile.width + row
            for term in range(tile.terms):
                flat[to], flat[to + 1], flat[to + 2], flat[to + 3] = four(right, starts, term)
                to += step


@helper
def _sum_copy(tile: Tile, scratch: Floats, to: int) -> None:
    """The gradient of the biases, whose input is always 1."""
    flat, columns = scratch.flat, tile.members * tile.width
    for column in range(columns):
        flat[to + column] = ZERO
    for term in range(tile.terms):
        source = COPY + term * tile.copy_step
        for column in range(columns):
            flat[to + column] += flat[source + column]


@helper
def _store_panel(tile: Tile, row: int, scratch: Floats, right: Floats, has_biases: bool, result: Floats) -> None:
    biases, columns = tile.right_start + tile.terms * tile.right_step, tile.members * tile.width
    for offset in range(min(ROWS, tile.rows - row)):
        source, to = offset * PANEL_STEP, tile.result_start + (row + offset) * tile.result_step
        if has_biases:
            for column in range(columns):
                result.flat[to + column] = scratch.flat[source + column] + right.flat[biases + column]
        else:
            for column in range(columns):
                result.flat[to + column] = scratch.flat[source + column]
