"""The innermost loops of a matrix product, written so that the compiler runs them on vectors.

A panel is four rows of the result, and a tile is some columns of the right-hand matrix, copied to where they stay in
cache. Each pass along them adds four terms to all four rows: sixteen multiplications for eight numbers read.
Arrays here are flat, and indices go through `uintp`, which spares Numba its test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import uintp

from nnlib.core.activations import ZERO, Array, Floats
from nnlib.core.compiling import fused, helper

ROWS = TERMS = 4
LANES = 16  # columns are taken so many at a time: a cache line, and a whole number of any processor's vectors
MOST_COLUMNS = 1024
PANEL_STEP = MOST_COLUMNS + 3 * LANES  # being a constant, it shows the compiler that a panel's rows do not overlap

Four = tuple[int, int, int, int]


class Block(NamedTuple):
    """Four rows of the left-hand matrix."""

    starts: Four
    step: int  # from one term to the next
    depth: int  # how many terms


@helper
def block_at(start: int, row: int, rows: int, row_step: int, step: int, depth: int) -> Block:
    """Past the matrix's end, its last row is repeated."""
    first, last = start + row * row_step, start + (rows - 1) * row_step
    starts = first, min(first + row_step, last), min(first + 2 * row_step, last), min(first + 3 * row_step, last)
    return Block(starts, step, depth)


@helper
def _four(array: Array, places: Four, ahead: int) -> Array:
    a, b, c, d = places
    return array[uintp(a + ahead)], array[uintp(b + ahead)], array[uintp(c + ahead)], array[uintp(d + ahead)]  # type: ignore[return-value]


@fused
def _plus_products(total: float, left: Array, right: Array) -> Array:
    return total + left[0] * right[0] + left[1] * right[1] + left[2] * right[2] + left[3] * right[3]  # type: ignore[no-any-return]


@helper
def _add_terms(
    panel: Floats, left: Floats, block: Block, terms: Four, tile: Floats, tile_step: int, first: int, count: int
) -> None:
    """Add four terms to `count` columns. A term past the last adds nothing, because the tile ends in rows of zeros."""
    (i, j, k, m), (starts, step, depth) = terms, block
    places = i * step, min(j, depth - 1) * step, min(k, depth - 1) * step, min(m, depth - 1) * step
    a, b = _four(left, places, starts[0]), _four(left, places, starts[1])
    c, d = _four(left, places, starts[2]), _four(left, places, starts[3])
    tile_rows = i * tile_step, j * tile_step, k * tile_step, m * tile_step
    for offset in range(count):
        at = first + offset
        right = _four(tile, tile_rows, at)
        sums = _four(panel, (0, PANEL_STEP, 2 * PANEL_STEP, 3 * PANEL_STEP), at)
        panel[uintp(at)] = _plus_products(sums[0], a, right)
        panel[uintp(at + PANEL_STEP)] = _plus_products(sums[1], b, right)
        panel[uintp(at + 2 * PANEL_STEP)] = _plus_products(sums[2], c, right)
        panel[uintp(at + 3 * PANEL_STEP)] = _plus_products(sums[3], d, right)


@helper
def _clear(panel: Floats, first: int, count: int) -> None:
    for row in range(ROWS):
        for offset in range(count):
            panel[uintp(row * PANEL_STEP + first + offset)] = ZERO


@helper
def list_terms(bits: Array, block: Block, listed: Array, start: int) -> None:
    """At `start`, write how many of a block's terms are not zero in all four rows, then which."""
    end = start + 1
    for term in range(block.depth):
        a, b, c, d = _four(bits, block.starts, term * block.step)
        listed[uintp(end)] = term
        end += (a | b | c | d) & 0x7FFFFFFF != 0  # the sign aside
    listed[uintp(start)] = end - start - 1
    for spare in range(TERMS - 1):
        listed[uintp(end + spare)] = block.depth


@helper
def fill_wide(
    panel: Floats, left: Floats, block: Block, tile: Floats, tile_step: int, count: int, listed: Array, start: int
) -> None:
    """panel = block @ tile, over the listed terms."""
    count = whole_lanes(count)
    _clear(panel, 0, count)
    for position in range(start + 1, start + 1 + listed[uintp(start)], TERMS):
        _add_terms(panel, left, block, _four(listed, (0, 1, 2, 3), position), tile, tile_step, 0, count)


@helper
def fill_narrow(panel: Floats, left: Floats, block: Block, tile: Floats, tile_step: int, first: int) -> None:
    """The same for `LANES` columns, over all terms. Where fewer are wanted, the next call overwrites the rest."""
    _clear(panel, first, LANES)
    for term in range(0, block.depth, TERMS):
        _add_terms(panel, left, block, (term, term + 1, term + 2, term + 3), tile, tile_step, first, LANES)


@helper
def whole_lanes(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@helper
def room(size: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    padded = np.zeros(size + LANES, np.float32)
    return padded[-np.intp(padded.ctypes.data) % 64 // 4 :]
