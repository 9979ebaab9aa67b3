"""The innermost loops of a matrix product, written so that the compiler runs them on vectors.

Their scratch array holds a panel, four rows of a tile's result, and then a copy of the tile's right-hand matrix.
Each pass along the columns adds four terms to all four rows: sixteen multiplications for eight numbers read.
Wide tiles skip the terms in which all four left-hand numbers are zero. On handwritten digits that is most of them.
"""

from typing import Any

import numpy as np

from nnlib.core.activations import ZERO, Array, Floats
from nnlib.core.compiling import fused, helper
from nnlib.core.tiles import LANES, MOST_COLUMNS, ROWS, Tile

TERMS = 4

# These constants let the compiler prove that no two rows overlap. Otherwise it would test for that before each pass.
PANEL_STEP = MOST_COLUMNS + LANES
COPY = ROWS * PANEL_STEP
_NOT_NEGATIVE = 2**48 - 1

Four = tuple[int, int, int, int]


@helper
def new_scratch(tile: Tile) -> Floats:
    """It starts on a cache line, so that no vector straddles two. The copy ends in spare rows, which stay zero."""
    padded = np.zeros(LANES + COPY + (tile.terms + TERMS) * tile.copy_step, np.float32)
    return padded[-np.intp(padded.ctypes.data) % 64 // 4 :]


@helper
def four(array: Array, places: Four, ahead: int) -> Any:
    flat = array.flat
    return flat[places[0] + ahead], flat[places[1] + ahead], flat[places[2] + ahead], flat[places[3] + ahead]


@helper
def four_rows(start: int, step: int, row: int, rows: int) -> Four:
    """Where a row and the next three start. Past the end, the last is repeated."""
    first, last = start + row * step, start + (rows - 1) * step
    return first, min(first + step, last), min(first + 2 * step, last), min(first + 3 * step, last)


@helper
def list_terms(tile: Tile, left: Floats, lists: Array, is_used: Array) -> None:
    """For each panel, list the terms that are not blank, and last in its row of `lists`, how many they are."""
    bits, terms, step = left.view(np.int32), tile.terms, tile.left_term_step
    for term in range(terms):
        is_used.flat[term] = False
    for row in range(0, tile.left_rows, ROWS):
        starts, listed = four_rows(tile.left_start, tile.left_row_step, row, tile.left_rows), lists[row // ROWS].flat
        for term in range(terms):  # a loop of its own, which the compiler runs on vectors
            a, b, c, d = four(bits, starts, term * step)
            listed[term] = (a | b | c | d) & 0x7FFFFFFF != 0  # the sign aside
        count = 0
        for term in range(terms):
            is_lit, listed[count] = listed[term], term
            count += is_lit
        for position in range(count):
            is_used.flat[listed[position]] = True
        listed[count] = listed[count + 1] = listed[count + 2] = terms  # a spare row, to make up four
        lists[row // ROWS, -1] = count


@fused
def _plus_products(total: Any, left: Any, right: Any) -> Any:
    return total + left[0] * right[0] + left[1] * right[1] + left[2] * right[2] + left[3] * right[3]


@helper
def _copy_row(term: int, step: int) -> int:
    return COPY + (term * step & _NOT_NEGATIVE)


@helper
def _add_terms(scratch: Floats, left: Floats, starts: Four, terms: Four, layout: Any, first: int, count: int) -> None:
    """Add four terms to `count` columns. A term past the last adds nothing, because it meets a row of zeros."""
    (i, j, k, m), (last, step, copy_step), flat = terms, layout, scratch.flat
    places = i * step, min(j, last) * step, min(k, last) * step, min(m, last) * step
    a, b = four(left, places, starts[0]), four(left, places, starts[1])
    c, d = four(left, places, starts[2]), four(left, places, starts[3])
    rows = _copy_row(i, copy_step), _copy_row(j, copy_step), _copy_row(k, copy_step), _copy_row(m, copy_step)
    for offset in range(count):
        at = first + offset
        right = four(scratch, rows, at)
        flat[at] = _plus_products(flat[at], a, right)
        flat[at + PANEL_STEP] = _plus_products(flat[at + PANEL_STEP], b, right)
        flat[at + 2 * PANEL_STEP] = _plus_products(flat[at + 2 * PANEL_STEP], c, right)
        flat[at + 3 * PANEL_STEP] = _plus_products(flat[at + 3 * PANEL_STEP], d, right)


@helper
def _clear(scratch: Floats, first: int, count: int) -> None:
    flat = scratch.flat
    for row in range(ROWS):
        for offset in range(count):
            flat[row * PANEL_STEP + first + offset] = ZERO


@helper
def fill_wide_panel(tile: Tile, left: Floats, row: int, lists: Array, scratch: Floats) -> None:
    """panel = left[row : row + 4] @ copy, over the listed terms."""
    starts = four_rows(tile.left_start, tile.left_row_step, row, tile.left_rows)
    layout, whole_lanes = (tile.terms - 1, tile.left_term_step, tile.copy_step), -(-tile.width // LANES) * LANES
    listed = row // ROWS * lists.shape[1]
    _clear(scratch, 0, whole_lanes)
    for position in range(listed, listed + lists[row // ROWS, -1], TERMS):
        _add_terms(scratch, left, starts, four(lists, (0, 1, 2, 3), position), layout, 0, whole_lanes)


@helper
def fill_narrow_panel(tile: Tile, left: Floats, row: int, scratch: Floats) -> None:
    """The same over all terms, for each member. Where one ends short of whole lanes, the next overwrites the excess."""
    terms, width, layout = tile.terms, tile.width, (tile.terms - 1, tile.left_term_step, tile.copy_step)
    for member in range(tile.members):
        starts = four_rows(tile.left_start + member * tile.left_member_step, tile.left_row_step, row, tile.left_rows)
        for first in range(member * width, (member + 1) * width, LANES):
            _clear(scratch, first, LANES)
            for term in range(0, terms, TERMS):
                _add_terms(scratch, left, starts, (term, term + 1, term + 2, term + 3), layout, first, LANES)
