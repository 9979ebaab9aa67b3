"""The innermost loops of a matrix product, written so that the compiler runs them on vectors.

Their scratch array holds a block of panels side by side, each four rows of a tile's result, and then a copy of the
tile's right-hand matrix. Each pass along the columns adds four terms to a panel: sixteen multiplications for eight
numbers read. The left-hand number for a row and a term is in `left.flat` at the sum of their two places.
"""

from typing import Any

import numpy as np

from nnlib.core.activations import ZERO, Array, Floats
from nnlib.core.compiling import fused, helper
from nnlib.core.tiles import ABREAST, LANES, MOST_COLUMNS, ROWS, Tile

TERMS = 4

# With these constants and masks in `_add_terms` itself, the compiler can prove that no two rows overlap. Without the
# proof, training is several times slower.
PANEL_STEP = MOST_COLUMNS + LANES
SPARE = ROWS * PANEL_STEP  # room to join short rows in
COPY = SPARE + LANES * LANES
_WITHIN_A_ROW, _NOT_NEGATIVE = MOST_COLUMNS - 1, 2**48 - 1

Four = tuple[int, int, int, int]


@helper
def new_scratch(tile: Tile) -> Floats:
    """It starts on a cache line, so that no vector straddles two. The copy ends in spare rows, which stay zero."""
    padded = np.empty(LANES + COPY + (tile.terms + TERMS) * tile.copy_step, np.float32)
    scratch = padded[-np.intp(padded.ctypes.data) % 64 // 4 :]
    for at in range(COPY + tile.terms * tile.copy_step, len(scratch)):
        scratch.flat[at] = ZERO
    return scratch


@helper
def start_of(tile: Tile, row: int) -> int:
    """Where a row of the block starts in the scratch array."""
    return row % ROWS * PANEL_STEP + row // ROWS * tile.copy_step


@helper
def place_of_row(tile: Tile, row: int) -> int:
    """Where `places` has a row's place. The terms' places come first."""
    return tile.terms + TERMS + row


@helper
def in_whole_lanes(columns: int) -> int:
    return -(-columns // LANES) * LANES


@helper
def four(array: Array, places: Four, ahead: int) -> Any:
    flat = array.flat
    return flat[places[0] + ahead], flat[places[1] + ahead], flat[places[2] + ahead], flat[places[3] + ahead]


@helper
def _neighbours(first: int) -> Four:
    return first, first + 1, first + 2, first + 3


@helper
def next_four(array: Array, start: int) -> Any:
    return four(array, (0, 1, 2, 3), start)


@fused
def _plus_products(total: Any, left: Any, right: Any) -> Any:
    return total + left[0] * right[0] + left[1] * right[1] + left[2] * right[2] + left[3] * right[3]


@helper
def _in_copy(terms: Four, step: int, column: int) -> Four:
    """Where four terms' rows of the copy reach a column. A term past the last meets a row of zeros."""
    return terms[0] * step + column, terms[1] * step + column, terms[2] * step + column, terms[3] * step + column


@helper
def _past_panels(place: int) -> int:
    return COPY + (place & _NOT_NEGATIVE)


@helper
def _sixteen(left: Floats, rows: Four, terms: Four) -> Any:
    i, j, k, m = rows
    return four(left, terms, i), four(left, terms, j), four(left, terms, k), four(left, terms, m)


@helper
def _add_terms(scratch: Floats, panel: int, columns: int, left: Any, right: Four, are_first: bool) -> None:
    """One pass: add sixteen left-hand numbers times four rows of the copy, to so many columns of a panel."""
    flat, rows = scratch.flat, (0, PANEL_STEP, 2 * PANEL_STEP, 3 * PANEL_STEP)
    right = _past_panels(right[0]), _past_panels(right[1]), _past_panels(right[2]), _past_panels(right[3])
    for column in range(columns):
        at, copied = (panel & _WITHIN_A_ROW) + column, four(scratch, right, column)
        sums = (ZERO, ZERO, ZERO, ZERO) if are_first else four(scratch, rows, at)
        flat[at + rows[0]] = _plus_products(sums[0], left[0], copied)
        flat[at + rows[1]] = _plus_products(sums[1], left[1], copied)
        flat[at + rows[2]] = _plus_products(sums[2], left[2], copied)
        flat[at + rows[3]] = _plus_products(sums[3], left[3], copied)


@helper
def fill_wide(tile: Tile, left: Floats, row: int, places: Array, lists: Array, scratch: Floats) -> None:
    """panel = left[row : row + 4] @ copy, over the terms that are listed for it."""
    rows, listed = next_four(places, place_of_row(tile, row)), row // ROWS * lists.shape[1]
    for position in range(0, max(1, lists[row // ROWS, -1]), TERMS):
        terms = next_four(lists, listed + position)
        numbers, right = _sixteen(left, rows, four(places, terms, 0)), _in_copy(terms, tile.copy_step, 0)
        _add_terms(scratch, 0, in_whole_lanes(tile.width), numbers, right, position == 0)


@helper
def fill_narrow(tile: Tile, left: Floats, row: int, places: Array, is_transposed: bool, scratch: Floats) -> None:
    """The same over all terms, for each member. Where one ends short of whole lanes, the next overwrites the excess.

    A sum of so few columns would wait for its own last step, so the panels of a block take turns.
    """
    width, step, first_row = tile.width, tile.copy_step, place_of_row(tile, row)
    panels = -(-min(tile.block_rows, tile.left_rows - row) // ROWS)
    streamed = tile.terms // TERMS * TERMS if panels == ABREAST and not is_transposed else 0
    for member in range(tile.members):
        ahead = member * tile.member_step
        first_term = tile.first_feature + ahead
        for column in range(member * width, (member + 1) * width, LANES):
            block = scratch, left, places, first_row, step, column
            for term in range(0, tile.terms, TERMS):
                if 0 < term < streamed:  # written out, each example has its own instructions, which aids prefetching
                    terms = _neighbours(first_term + term)
                    _add_narrow(block, 0, term, terms)
                    _add_narrow(block, 1, term, terms)
                    _add_narrow(block, 2, term, terms)
                    _add_narrow(block, 3, term, terms)
                else:
                    i, j, k, m = next_four(places, term)
                    for panel in range(panels):
                        _add_narrow(block, panel, term, (i + ahead, j + ahead, k + ahead, m + ahead))


@helper
def _add_narrow(block: Any, panel: int, first_term: int, terms: Four) -> None:
    scratch, left, places, first_row, step, column = block
    numbers = _sixteen(left, next_four(places, first_row + panel * ROWS), terms)
    right = _in_copy(_neighbours(first_term), step, column)
    _add_terms(scratch, panel * step + column, LANES, numbers, right, first_term == 0)
