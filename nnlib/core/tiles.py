"""The tuned loop behind `products.py`: a matrix product for each network, a tile of columns at a time.

- Wide layers skip the terms in which a block of rows is blank. On handwritten digits that is most of them.
- Narrow layers lie side by side in one tile, so that a stack's trials share its overhead.
- A panel of the gradient goes straight into the optimizer, so a whole gradient is never written to memory.

Each sum adds its terms in order, whichever tile or thread it falls to, so neither changes a bit of the result.
"""

import numpy as np
from numba import prange

from nnlib.core.activations import Floats
from nnlib.core.compiling import compiled, helper, threaded
from nnlib.core.panels import (
    LANES,
    MOST_COLUMNS,
    PANEL_STEP,
    ROWS,
    TERMS,
    block_at,
    copy_tile,
    copy_transposed,
    fill_narrow,
    fill_wide,
    list_terms,
    new_scratch,
    sum_tile,
    whole_lanes,
)
from nnlib.core.threads import Span, cut
from nnlib.core.updates import update_row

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
    scratch, list_step = new_scratch(depth, tile_step), depth + TERMS
    listed = np.empty(((bottom - top) // ROWS + 1) * list_step if is_wide else 0, np.int32)
    bits, learning = left.view(np.int32), (result, velocity, square, scalars)
    right_step, warm_up = right.shape[2] * right.shape[3], (np.float32(first_warm_up), np.float32(second_warm_up))

    for bundle in range(own_bundles[0], own_bundles[1]):
        seed, group = bundle // bundles, bundle % bundles * together
        members = min(together, groups - group)
        left_start = (seed if len(left) > 1 else 0) * left.shape[1] * line + group * left.shape[3]
        right_start = seed * right.shape[1] * right_step
        if is_wide:
            for row in range(top, min(bottom, left_rows), ROWS):
                block = block_at(left_start + row * row_step, left_rows - row, row_step, step, depth)
                list_terms(bits, block, listed, (row - top) // ROWS * list_step)
        for number in range(tiles):
            first, last = cut(end - begin, LANES, number, tiles)
            column, count = group * width + begin + first, (last - first) * members
            if kind == BACKWARD:
                for member in range(members):
                    start = right_start + (begin + first) * right_step + (group + member) * depth
                    for k in range(0, last - first, ROWS):
                        block = block_at(start + k * right_step, last - first - k, right_step, 1, depth)
                        copy_transposed(right, block, scratch, tile_step, member * width + k)
            else:
                copy_tile(right, right_start + column, right_step, depth, count, scratch, tile_step)
            for row in range(top, bottom, ROWS):
                for member in range(members if row < left_rows else 0):
                    block = block_at(
                        left_start + member * left.shape[3] + row * row_step, left_rows - row, row_step, step, depth
                    )
                    if is_wide:
                        fill_wide(scratch, left, block, tile_step, count, listed, (row - top) // ROWS * list_step)
                    else:
                        for lane in range(member * width, (member + 1) * width, LANES):
                            fill_narrow(scratch, left, block, tile_step, lane)
                for offset in range(min(ROWS, bottom - row)):
                    at, to = offset * PANEL_STEP, (seed * rows + row + offset) * columns + column
                    if kind == DESCEND:
                        if row + offset == left_rows:  # the biases, whose input is always 1
                            sum_tile(scratch, tile_step, depth, count, at)
                        update_row(rule, (scratch, at, learning, to, column, count, warm_up))
                    elif kind == FORWARD:
                        biases = right_start + depth * right_step + column
                        for k in range(count):
                            result.flat[to + k] = scratch.flat[at + k] + right.flat[biases + k]
                    else:
                        for k in range(count):
                            result.flat[to + k] = scratch.flat[at + k]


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
