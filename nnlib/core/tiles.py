"""The tuned loop behind `products.py`: a matrix product for each network, a tile of columns at a time.

- Wide layers skip the terms in which a block of rows is blank. On handwritten digits that is most of them.
- Narrow layers lie side by side in one tile, so that a stack's trials share its overhead.
- A panel of the gradient goes straight into the optimizer, so a whole gradient is never written to memory.

Each sum adds its terms in order, whichever tile or thread it falls to, so neither changes a bit of the result.
"""

import numpy as np
from numba import prange
from numpy import uintp

from nnlib.core.activations import ZERO, Floats
from nnlib.core.compiling import compiled, helper, threaded
from nnlib.core.optimizers import update_row
from nnlib.core.panels import (
    LANES,
    MOST_COLUMNS,
    PANEL_STEP,
    ROWS,
    TERMS,
    block_at,
    fill_narrow,
    fill_wide,
    list_terms,
    room,
    whole_lanes,
)
from nnlib.core.threads import Span, cut

FORWARD, BACKWARD, DESCEND = range(3)
_NARROW = 3 * LANES  # up to so many columns, listing terms costs more than it saves
_TILE_SIZE = 2**17  # numbers: half a megabyte, for a core's own cache


@helper
def _share(matrices: int, rows: int, columns: int, part: int, parts: int) -> tuple[Span, Span, Span]:
    """One thread's matrices, rows and columns. A wide layer's columns always go to the same thread, and its cache."""
    across = max(1, min(parts, columns // (8 * LANES)))
    down, own_columns = parts // across, cut(columns, LANES, part % across, across)
    if part >= across * down:
        return (0, 0), (0, 0), (0, 0)
    if matrices >= down:
        return cut(matrices, 1, part // across, down), (0, rows), own_columns
    return (0, matrices), cut(rows, ROWS, part // across, down), own_columns


@helper
def _copy_tile(right: Floats, start: int, step: int, depth: int, count: int, tile: Floats, tile_step: int) -> None:
    for term in range(depth):
        for column in range(count):
            tile[uintp(term * tile_step + column)] = right[uintp(start + term * step + column)]


@helper
def _copy_transposed(
    right: Floats, start: int, step: int, depth: int, first: int, count: int, tile: Floats, tile_step: int
) -> None:
    for column in range(count):
        for term in range(depth):
            tile[uintp(term * tile_step + first + column)] = right[uintp(start + column * step + term)]


@helper
def _sum_rows(tile: Floats, tile_step: int, depth: int, count: int, panel: Floats, to: int) -> None:
    for column in range(count):
        panel[uintp(to + column)] = ZERO
    for term in range(depth):
        for column in range(count):
            panel[uintp(to + column)] += tile[uintp(term * tile_step + column)]


@compiled
def product(
    kind: int,
    left: Floats,
    right: Floats,
    result: Floats,
    velocity: Floats,
    square: Floats,
    scalars: Floats,
    rule: int,
    first_warm_up: float,
    second_warm_up: float,
    part: int,
    parts: int,
) -> None:
    """One part of `left @ right + biases`, of `left @ right.T`, or of a descent of `result` along `left.T @ right`."""
    seeds, rows, trials, units = result.shape
    groups, columns = left.shape[2], trials * units  # one group where the trials share their inputs
    width, line = columns // groups, groups * left.shape[3]
    depth, left_rows, row_step, step = left.shape[3], rows, line, 1
    if kind == DESCEND:
        depth, left_rows, row_step, step = left.shape[1], rows - 1, 1, line
    is_wide = width > _NARROW
    most = min(max(_TILE_SIZE // (depth * LANES), 4) * LANES, MOST_COLUMNS)
    together = 1 if is_wide else min(groups, most // width)
    bundles = (groups + together - 1) // together
    own_bundles, (top, bottom), (begin, end) = _share(seeds * bundles, rows, width, part, parts)
    tiles = max(1, (end - begin + most - 1) // most)
    tile_step = whole_lanes((end - begin) * together // tiles + (LANES - 1 if together > 1 else 1)) | LANES
    panel = room(ROWS * PANEL_STEP + (depth + TERMS) * tile_step)
    tile, list_step = panel[ROWS * PANEL_STEP :], depth + TERMS
    listed = np.empty(((bottom - top) // ROWS + 1) * list_step if is_wide else 0, np.int32)
    lefts, rights, results = left.ravel(), right.ravel(), result.ravel()
    bits, learning = lefts.view(np.int32), (results, velocity.ravel(), square.ravel(), scalars.ravel())
    right_step, warm_up = right.shape[2] * right.shape[3], (np.float32(first_warm_up), np.float32(second_warm_up))

    for bundle in range(own_bundles[0], own_bundles[1]):
        seed, group = bundle // bundles, bundle % bundles * together
        members = min(together, groups - group)
        left_start = (seed if len(left) > 1 else 0) * left.shape[1] * line + group * left.shape[3]
        right_start = seed * right.shape[1] * right_step
        if is_wide:
            for row in range(top, min(bottom, left_rows), ROWS):
                block = block_at(left_start, row, left_rows, row_step, step, depth)
                list_terms(bits, block, listed, (row - top) // ROWS * list_step)
        for number in range(tiles):
            first, last = cut(end - begin, LANES, number, tiles)
            column, count = group * width + begin + first, (last - first) * members
            if kind == BACKWARD:
                for member in range(members):
                    start = right_start + (begin + first) * right_step + (group + member) * depth
                    _copy_transposed(rights, start, right_step, depth, member * width, last - first, tile, tile_step)
            else:
                _copy_tile(rights, right_start + column, right_step, depth, count, tile, tile_step)
            for row in range(top, bottom, ROWS):
                for member in range(members if row < left_rows else 0):
                    block = block_at(left_start + member * left.shape[3], row, left_rows, row_step, step, depth)
                    if is_wide:
                        fill_wide(panel, lefts, block, tile, tile_step, count, listed, (row - top) // ROWS * list_step)
                    else:
                        for lane in range(member * width, (member + 1) * width, LANES):
                            fill_narrow(panel, lefts, block, tile, tile_step, lane)
                for offset in range(min(ROWS, bottom - row)):
                    at, to = offset * PANEL_STEP, (seed * rows + row + offset) * columns + column
                    if kind == DESCEND:
                        if row + offset == left_rows:  # the biases, whose input is always 1
                            _sum_rows(tile, tile_step, depth, count, panel, at)
                        update_row(rule, panel, at, learning, to, column, columns, count, warm_up)
                    elif kind == FORWARD:
                        biases = right_start + depth * right_step + column
                        for k in range(count):
                            results[uintp(to + k)] = panel[uintp(at + k)] + rights[uintp(biases + k)]
                    else:
                        for k in range(count):
                            results[uintp(to + k)] = panel[uintp(at + k)]


@threaded
def product_in_parts(
    kind: int,
    left: Floats,
    right: Floats,
    result: Floats,
    velocity: Floats,
    square: Floats,
    scalars: Floats,
    rule: int,
    first: float,
    second: float,
    parts: int,
) -> None:
    for part in prange(parts):
        product(kind, left, right, result, velocity, square, scalars, rule, first, second, np.intp(part), parts)
