"""Cutting a stack's matrix products into tiles: parts of the result, small enough to be worked on in cache.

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
ABREAST = 4  # narrow panels that read their examples together
MOST_COLUMNS = 1024  # for the optimizer, which streams through memory fastest along whole rows
_FEW_COLUMNS = 256  # for any other work
WORTH_A_THREAD = 400_000  # multiplications, or work that takes as long
_NARROW = 3 * LANES  # up to so many columns, looking for blank terms costs more than it saves
_TILE_SIZE = 3 * 2**16  # numbers of the right-hand matrix, for a core's cache. Half or twice as many do about as well
_TURNS = 4  # threads take a gradient's rows in turns, because some parts of an image are blanker than others

Shape = tuple[int, ...]


class Tile(NamedTuple):
    """Starts and steps count along flattened arrays. A term is one of the products that make up a sum."""

    part: int  # which thread's it is
    rows: int
    block_rows: int  # how many of them are computed at once
    left_rows: int  # one fewer where the last row is the biases'
    terms: int
    members: int  # how many layers lie side by side
    width: int  # of each
    is_wide: bool
    has_new_left: bool  # unlike the tile before
    has_new_right: bool
    first_example: int  # of the left-hand matrix, counting through all the seeds
    first_feature: int
    example_step: int
    member_step: int
    right_start: int
    right_step: int
    result_start: int
    result_step: int
    column: int  # its first, among all the trials' units
    copy_step: int  # between the rows of its copy of the right-hand matrix


RECORD = np.dtype([(name, np.int64) for name in Tile._fields])


class _Share(NamedTuple):
    """One thread's work."""

    matrices: range
    bands: list[range]  # of rows
    columns: range


def parts_for(work: int, threads: int) -> int:
    """Into how many parts, one a thread, so many multiplications are worth cutting."""
    return max(1, min(threads, work // WORTH_A_THREAD))


@lru_cache(maxsize=256)
def plan(kind: int, left: Shape, right: Shape, result: Shape, threads: int) -> tuple[Array, int]:
    """The tiles of a product of arrays of these shapes, a row each, and how many threads share them."""
    (seeds, rows, trials, units), (_, examples, groups, features) = result, left  # one group where trials share inputs
    columns, right_step, descends = trials * units, right[2] * right[3], kind == DESCEND
    width = columns // groups
    terms, left_rows = (examples, features) if descends else (features, examples)
    is_wide = width > _NARROW
    most = min(max(_TILE_SIZE // terms // LANES, 4) * LANES, MOST_COLUMNS if descends and is_wide else _FEW_COLUMNS)
    together = 1 if is_wide else min(groups, most // width)
    matrices = list(product(range(seeds), range(0, groups, together)))
    shares = list(_shares(kind, len(matrices), rows, width, parts_for(math.prod(result) * (terms + 8), threads)))
    pieces = {share.columns: _cut(share.columns, math.ceil(len(share.columns) / most), LANES) for share in shares}
    copy_step = _copy_step(together, max(len(piece) for own in pieces.values() for piece in own))
    room = MOST_COLUMNS // copy_step
    panels = 1 if is_wide else room if descends else min(room, ABREAST)
    tiles = []
    for part, share in enumerate(shares):
        for matrix, piece, band in product(share.matrices, pieces[share.columns], share.bands):
            seed, group = matrices[matrix]
            column = group * width + piece.start
            right_offset = piece.start * right_step + group * terms if kind == BACKWARD else column
            tile = Tile(
                part=part,
                rows=len(band),
                block_rows=panels * ROWS,
                left_rows=min(band.stop, left_rows) - band.start,
                terms=terms,
                members=min(together, groups - group),
                width=len(piece),
                is_wide=is_wide,
                has_new_left=piece.start == share.columns.start or len(share.bands) > 1,
                has_new_right=band == share.bands[0],
                first_example=seed % left[0] * examples + (0 if descends else band.start),
                first_feature=group * features + (band.start if descends else 0),
                example_step=groups * features,
                member_step=features,
                right_start=seed * right[1] * right_step + right_offset,
                right_step=right_step,
                result_start=(seed * rows + band.start) * columns + column,
                result_step=columns,
                column=column,
                copy_step=copy_step,
            )
            tiles.append(tile)
    return np.array(tiles, np.int64), len(shares)


def _shares(kind: int, matrices: int, rows: int, columns: int, parts: int) -> Iterator[_Share]:
    """Threads that write to the same row keep taking each other's cache lines, so weights are shared out by rows."""
    across = max(1, min(parts, columns // (MOST_COLUMNS if kind == DESCEND else 8 * LANES)))
    down, turns = parts // across, _TURNS if kind == DESCEND and columns > _NARROW else 1
    if matrices >= down:
        own_matrices, own_bands = _cut(range(matrices), down, 1), [[range(rows)]]
    else:
        bands = _cut(range(rows), down * turns, LANES)
        own_matrices, own_bands = [range(matrices)], [bands[part::down] for part in range(min(down, len(bands)))]
    return map(_Share._make, product(own_matrices, own_bands, _cut(range(columns), across, LANES)))


def _cut(whole: range, parts: int, unit: int) -> list[range]:
    """Up to so many even parts, cut at whole units."""
    units = math.ceil(len(whole) / unit)
    edges = (units * part // parts * unit for part in range(parts + 1))
    return [whole[start:stop] for start, stop in pairwise(edges) if start < stop]


def _copy_step(members: int, width: int) -> int:
    """Room for the last member to end on whole lanes. An odd number of them spreads the rows over the cache."""
    lanes = math.ceil((members - 1) * width / LANES) + math.ceil(width / LANES)
    return (lanes | 1) * LANES
