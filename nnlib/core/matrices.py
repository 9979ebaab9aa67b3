"""What the tuned loops do to a matrix before they multiply: find it, share it out, list its terms, copy a tile."""

from typing import Any, NamedTuple

from nnlib.core.activations import Floats
from nnlib.core.compiling import helper
from nnlib.core.vectors import (
    NARROW,
    NARROW_ROWS,
    WIDE,
    WIDE_ROWS,
    Pointer,
    Vector,
    address_of,
    ahead,
    allocate,
    as_integers,
    lanes_of,
    list_nonzero,
    load,
    narrow_block,
    size_of,
    start_of,
    store,
    transpose,
)

Span = tuple[int, int]  # from, and up to
FEW_COLUMNS = 2 * NARROW  # up to so many, narrow tiles are faster than a wide one


class Matrix(NamedTuple):
    start: Pointer
    rows: int
    columns: int
    row_step: int
    column_step: int


@helper
def matrix_of(array: Floats, seed: int, group: int, groups: int) -> Matrix:
    """A seed's (row, trial × unit) matrix, cut into so many groups of columns; one of those."""
    seeds, rows, trials, units = array.shape
    columns = units if groups > 1 else trials * units
    first = (seed if seeds > 1 else 0) * rows * trials * units + group * columns
    return Matrix(ahead(start_of(array), first), rows, columns, trials * units, 1)


@helper
def transposed(matrix: Matrix) -> Matrix:
    return Matrix(matrix.start, matrix.columns, matrix.rows, matrix.column_step, matrix.row_step)


@helper
def at(matrix: Matrix, row: int, column: int) -> Pointer:
    return ahead(matrix.start, row * matrix.row_step + column * matrix.column_step)


@helper
def cut(length: int, unit: int, part: int, parts: int) -> Span:
    """One of so many even parts of a length, cut at whole units."""
    units = (length + unit - 1) // unit
    return units * part // parts * unit, min(units * (part + 1) // parts * unit, length)


@helper
def share(matrices: int, rows: int, columns: int, part: int, parts: int) -> tuple[Span, Span, Span]:
    """One thread's matrices, rows and columns. A wide layer's columns always go to the same thread, and its cache."""
    across = max(1, min(parts, columns // (2 * WIDE)))
    down, own_columns = parts // across, cut(columns, NARROW, part % across, across)
    if part >= across * down:
        return (0, 0), (0, 0), (0, 0)
    if matrices >= down:
        return cut(matrices, 1, part // across, down), (0, rows), own_columns
    return (0, matrices), cut(rows, NARROW_ROWS, part // across, down), own_columns


@helper
def scratch(rows: int, depth: int, width: int) -> Any:
    """Memory that the caller must release, and in it: room for a tile and a block, and for `list_terms`."""
    is_wide = width > FEW_COLUMNS
    tile_size = (depth + NARROW) * (WIDE if is_wide else NARROW)
    list_size = (rows // WIDE_ROWS + 1) * (depth + 2) if is_wide else 0
    memory = allocate(NARROW + tile_size + list_size)
    if not address_of(memory):
        raise MemoryError
    tile = ahead(memory, -address_of(memory) % 64 // 4)  # starts on a cache line
    return memory, tile, as_integers(ahead(memory, NARROW + tile_size))


@helper
def terms_of(lists: Pointer, left: Matrix, row: int) -> Pointer:
    """A wide block's list: how many of its columns are not blank, then which."""
    return ahead(lists, row // WIDE_ROWS * (left.columns + 2))


@helper
def list_terms(left: Matrix, rows: Span, lists: Pointer, room: Pointer) -> None:
    """Fill in `terms_of` each block of rows. `room` holds NARROW × NARROW numbers."""
    zero = narrow_block()[0]
    for first in range(rows[0], rows[1], NARROW):
        last = min(first + NARROW, rows[1])
        for row in range(first, last, WIDE_ROWS):
            terms_of(lists, left, row)[0] = 0
        for term in range(0, left.columns, NARROW):
            count = min(NARROW, left.columns - term)
            source, step = at(left, first, term), left.row_step
            if left.column_step != 1:
                transpose(source, left.column_step, count, last - first, room, NARROW)
                source, step = room, NARROW
            for row in range(first, last, WIDE_ROWS):
                sizes, terms = zero, terms_of(lists, left, row)
                for offset in range(WIDE_ROWS):
                    sizes = sizes + size_of(
                        load(zero, ahead(source, (min(row + offset, last - 1) - first) * step), count)
                    )
                terms[0] += list_nonzero(sizes, term, ahead(terms, terms[0] + 1))


@helper
def copy_tile(zero: Vector, right: Matrix, depth: int, column: int, count: int, tile: Pointer) -> None:
    """The first `depth` rows of `count` columns, one vector after another."""
    lanes = lanes_of(zero)
    if right.column_step == 1:
        for row in range(depth):
            store(load(zero, at(right, row, column), count), ahead(tile, row * lanes), lanes)
        return
    for lane in range(0, lanes, NARROW):
        columns = max(count - lane, 1)  # lanes past the end repeat a column, and are never stored
        for row in range(0, depth, NARROW):
            source, to = at(right, row, column + min(lane, count - 1)), ahead(tile, row * lanes + lane)
            transpose(source, right.column_step, columns, depth - row, to, lanes)
