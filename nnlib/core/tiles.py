"""Cutting a stack's matrix products into tiles: some columns of the result, few enough to be worked on in cache.

A wide layer is cut into several tiles. Narrow layers lie side by side in one, so that trials share its overhead.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from nnlib.core.activations import Array

FORWARD, BACKWARD, DESCEND = range(3)  # left @ right + biases; left @ right.T; the result descends along left.T @ right
LANES = 16  # columns are taken so many at a time: a cache line, and a whole number of any processor's vectors
ROWS = 4  # of a panel, the part of a tile that is computed at once
MOST_COLUMNS = 256
WORTH_A_THREAD = 400_000  # multiplications, or work that takes as long
_NARROW = 3 * LANES  # up to so many columns, looking for blank terms costs more than it saves
_TILE_SIZE = 3 * 2**16  # numbers of the right-hand matrix, for a core's cache. Half or twice as many do about as well

Shape = tuple[int, ...]


class Tile(NamedTuple):
    """Starts and steps count along flattened arrays. A term is one of the products that make up a sum."""

    part: int  # which thread's it is
    rows: int
    left_rows: int  # one fewer where the last row is the biases'
    terms: int
    members: int  # how many layers lie side by side
    width: int  # of each
    is_wide: bool
    has_new_left: bool  # unlike the tile before
    left_start: int
    left_row_step: int
    left_term_step: int
    left_member_step: int
    right_start: int
    right_step: int
    result_start: int
    result_step: int
    column: int  # its first, among all the trials' units
    copy_step: int  # between the rows of its copy of the right-hand matrix


def parts_for(work: int, threads: int) -> int:
    """Into how many parts, one a thread, so many multiplications are worth cutting."""
    return max(1, min(threads, work // WORTH_A_THREAD))


@lru_cache(maxsize=256)
def plan(kind: int, left: Shape, right: Shape, result: Shape, threads: int) -> tuple[Array, int]:
    """The tiles of a product of arrays of these shapes, as records, and how many threads share them."""
    seeds, rows, trials, units = result
    groups, columns = left[2], trials * units  # one group where the trials share their inputs
    width, line, right_step = columns // groups, groups * left[3], right[2] * right[3]
    terms, left_rows, row_step, term_step = (
        (left[1], rows - 1, 1, line) if kind == DESCEND else (left[3], rows, line, 1)
    )
    is_wide = width > _NARROW
    most = min(max(_TILE_SIZE // terms // LANES, 4) * LANES, MOST_COLUMNS)
    together = 1 if is_wide else min(groups, most // width)
    matrices = list(product(range(seeds), range(0, groups, together)))
    shares = list(_shares(len(matrices), rows, width, parts_for(math.prod(result) * (terms + 8), threads)))
    pieces = {own: _cut(own, math.ceil(len(own) / most), LANES) for _, _, own in shares}
    copy_step = _copy_step(together, max(len(piece) for own in pieces.values() for piece in own))
    tiles = []
    for part, (own_matrices, own_rows, own_columns) in enumerate(shares):
        for (seed, group), piece in product((matrices[index] for index in own_matrices), pieces[own_columns]):
            column = group * width + piece.start
            right_offset = piece.start * right_step + group * terms if kind == BACKWARD else column
            tile = Tile(
                part=part,
                rows=len(own_rows),
                left_rows=min(own_rows.stop, left_rows) - own_rows.start,
                terms=terms,
                members=min(together, groups - group),
                width=len(piece),
                is_wide=is_wide,
                has_new_left=piece.start == own_columns.start,
                left_start=seed % left[0] * left[1] * line + group * left[3] + own_rows.start * row_step,
                left_row_step=row_step,
                left_term_step=term_step,
                left_member_step=left[3],
                right_start=seed * right[1] * right_step + right_offset,
                right_step=right_step,
                result_start=(seed * rows + own_rows.start) * columns + column,
                result_step=columns,
                column=column,
                copy_step=copy_step,
            )
            tiles.append(tile)
    return np.array(tiles, [(name, np.int64) for name in Tile._fields]), len(shares)


def _shares(matrices: int, rows: int, columns: int, parts: int) -> Iterator[tuple[range, range, range]]:
    """Each thread's matrices, rows and columns. A wide layer's columns always go to the same thread, and its cache."""
    across = max(1, min(parts, columns // (8 * LANES)))
    down = parts // across
    if matrices >= down:
        return product(_cut(range(matrices), down, 1), [range(rows)], _cut(range(columns), across, LANES))
    return product([range(matrices)], _cut(range(rows), down, LANES), _cut(range(columns), across, LANES))


def _cut(whole: range, parts: int, unit: int) -> list[range]:
    """Up to so many even parts, cut at whole units."""
    units = math.ceil(len(whole) / unit)
    edges = (units * part // parts * unit for part in range(parts + 1))
    return [whole[start:stop] for start, stop in pairwise(edges) if start < stop]


def _copy_step(members: int, width: int) -> int:
    """Room for the last member to end on whole lanes. An odd number of them spreads the rows over the cache."""
    lanes = math.ceil((members - 1) * width / LANES) + math.ceil(width / LANES)
    return (lanes | 1) * LANES
