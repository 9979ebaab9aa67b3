"""The innermost loops of a matrix product, written so that the compiler runs them on vectors.

Their scratch array holds a panel, four rows of the result, and after it a tile, some columns of the right-hand matrix.
Each pass along the columns adds four terms to all four rows: sixteen multiplications for eight numbers read.
"""

from typing import Any, NamedTuple

import numpy as np

from nnlib.core.activations import ZERO, Array, Floats
from nnlib.core.compiling import fused, helper

ROWS = TERMS = 4
LANES = 16  # columns are taken so many at a time: a cache line, and a whole number of any processor's vectors
MOST_COLUMNS = 1024

# These constants let the compiler prove that no two rows overlap. Otherwise it would test for that before each pass.
PANEL_STEP = MOST_COLUMNS + 3 * LANES
TILE = ROWS * PANEL_STEP
_NOT_NEGATIVE = 2**48 - 1

Four = tuple[int, int, int, int]


class Block(NamedTuple):
    """Where four rows of the left-hand matrix lie in its array."""

    starts: Four
    step: int  # from one term to the next
    depth: int  # how many terms


@helper
def whole_lanes(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@helper
def new_scratch(depth: int, tile_step: int) -> Floats:
    """It starts on a cache line, so that no vector straddles two. The tile's spare rows and columns stay zero."""
    padded = np.zeros(LANES + TILE + (depth + TERMS) * tile_step, np.float32)
    return padded[-np.intp(padded.ctypes.data) % 64 // 4 :]


@helper
def block_at(start: int, rows: int, row_step: int, step: int, depth: int) -> Block:
    """Where fewer than four rows are left, the last is repeated."""
    last = start + (rows - 1) * row_step
    starts = start, min(start + row_step, last), min(start + 2 * row_step, last), min(start + 3 * row_step, last)
    return Block(starts, step, depth)


@helper
def four(array: Array, places: Four, ahead: int) -> Any:
    flat = array.flat
    return flat[places[0] + ahead], flat[places[1] + ahead], flat[places[2] + ahead], flat[places[3] + ahead]


@fused
def _plus_products(total: Any, left: Any, right: Any) -> Any:
    return total + left[0] * right[0] + left[1] * right[1] + left[2] * right[2] + left[3] * right[3]


@helper
def _tile_row(term: int, tile_step: int) -> int:
    return TILE + (term * tile_step & _NOT_NEGATIVE)


@helper
def _add_terms(
    scratch: Floats, left: Floats, block: Block, terms: Four, tile_step: int, first: int, count: int
) -> None:
    """Add four terms to `count` columns. A term past the last adds nothing, because it meets a row of zeros."""
    (i, j, k, m), (starts, step, depth), flat = terms, block, scratch.flat
    places = i * step, min(j, depth - 1) * step, min(k, depth - 1) * step, min(m, depth - 1) * step
    a, b = four(left, places, starts[0]), four(left, places, starts[1])
    c, d = four(left, places, starts[2]), four(left, places, starts[3])
    tile_rows = _tile_row(i, tile_step), _tile_row(j, tile_step), _tile_row(k, tile_step), _tile_row(m, tile_step)
    for offset in range(count):
        at = first + offset
        right = four(scratch, tile_rows, at)
        flat[at] = _plus_products(flat[at], a, right)
        flat[at + PANEL_STEP] = _plus_products(flat[at + PANEL_STEP], b, right)
        flat[at + 2 * PANEL_STEP] = _plus_products(flat[at + 2 * PANEL_STEP], c, right)
        flat[at + 3 * PANEL_STEP] = _plus_products(flat[at + 3 * PANEL_STEP], d, right)


@helper
def _clear(scratch: Floats, first: int) -> None:
    for row in range(ROWS):
        for offset in range(LANES):
            scratch.flat[row * PANEL_STEP + first + offset] = ZERO


@helper
def list_terms(bits: Array, block: Block, listed: Array, start: int) -> None:
    """At `start`, write how many of a block's terms are not zero in all four rows, then which."""
    end = start + 1
    for term in range(block.depth):
        a, b, c, d = four(bits, block.starts, term * block.step)
        listed.flat[end] = term
        end += (a | b | c | d) & 0x7FFFFFFF != 0  # the sign aside
    listed.flat[start] = end - start - 1
    for spare in range(TERMS - 1):
        listed.flat[end + spare] = block.depth


@helper
def fill_wide(
    scratch: Floats, left: Floats, block: Block, tile_step: int, count: int, listed: Array, start: int
) -> None:
    """panel = block @ tile, over the listed terms."""
    for first in range(0, count, LANES):
        _clear(scratch, first)
    for position in range(start + 1, start + 1 + listed.flat[start], TERMS):
        _add_terms(scratch, left, block, four(listed, (0, 1, 2, 3), position), tile_step, 0, whole_lanes(count))


@helper
def fill_narrow(scratch: Floats, left: Floats, block: Block, tile_step: int, first: int) -> None:
    """The same for `LANES` columns, over all terms. Where fewer are wanted, the next call overwrites the rest."""
    _clear(scratch, first)
    for term in range(0, block.depth, TERMS):
        _add_terms(scratch, left, block, (term, term + 1, term + 2, term + 3), tile_step, first, LANES)


@helper
def copy_tile(right: Floats, start: int, step: int, depth: int, count: int, scratch: Floats, tile_step: int) -> None:
    for term in range(depth):
        for column in range(count):
            scratch.flat[TILE + term * tile_step + column] = right.flat[start + term * step + column]


@helper
def copy_transposed(right: Floats, block: Block, scratch: Floats, tile_step: int, column: int) -> None:
    """Four rows of `right` become four columns of the tile."""
    flat = scratch.flat
    for term in range(block.depth):
        at = TILE + term * tile_step + column
        flat[at], flat[at + 1], flat[at + 2], flat[at + 3] = four(right, block.starts, term)


@helper
def sum_tile(scratch: Floats, tile_step: int, depth: int, count: int, to: int) -> None:
    """Put the sum of the tile's rows into the panel."""
    flat = scratch.flat
    for column in range(count):
        flat[to + column] = ZERO
    for term in range(depth):
        for column in range(whole_lanes(count)):
            flat[to + column] += flat[TILE + term * tile_step + column]
