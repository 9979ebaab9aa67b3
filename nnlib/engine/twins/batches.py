"""Twins for taking a batch out of the data, and for the first layer's products where the batch can stay in it.

A narrow first layer would spend its time waiting for memory. So data that is mostly blank is also stored sparse, and
such a layer reads its rows in place.
"""

from typing import Any

from numba import types

from nnlib.core import algebra, ramps
from nnlib.engine.extensions.compiling import Function, helper, twin_of
from nnlib.engine.extensions.matrices import LINE, WORKSPACE, cast, matrix_at, new, part_of, run
from nnlib.engine.extensions.tiles import list_lit
from nnlib.engine.extensions.vectors import (
    FLOATS,
    INTEGERS,
    LANES,
    Pointer,
    first,
    load,
    load_exactly,
    prefetch,
    spread,
    store,
)
from nnlib.engine.sizes import AHEAD, NARROW, SCRATCH

_ROW_NUMBERS = Pointer(types.int64)
_PLACES = Pointer(types.uint16)


@twin_of(algebra.take)
def take(matrix: Any, rows: Any) -> Any:
    workspace = cast(matrix.home, WORKSPACE)
    workspace.batch = cast(rows.ctypes.data, _ROW_NUMBERS)
    if cast(matrix.data, types.intp) == 0:
        return matrix_at(matrix.data, len(rows), matrix.columns, matrix.home)
    out = new(matrix, len(rows), matrix.columns)
    return run(workspace.take, out.rows * out.columns // 2, out, matrix, out, out, 0)


def take_rows(address: int, part: int, parts: int) -> None:
    task = cast(address, WORKSPACE)
    out, data, batch, columns = task.out.data, task.a.data, task.batch, task.out.columns
    top, bottom = part_of(task.out.rows, 1, part, parts)
    if columns == 1:
        for row in range(top, bottom):
            out[row] = data[batch[row]]
        return
    for row in range(top, bottom):
        source, later = data + batch[row] * columns, data + batch[row + AHEAD] * columns
        for column in range(0, columns, LANES):
            prefetch(later + column)
            store(out + (row * columns + column), load_exactly(source + column, columns - column), columns - column)


@twin_of(algebra.one_hot)
def one_hot(labels: Any, classes: int) -> Any:
    out = new(labels, labels.rows, classes)
    for at in range(0, out.rows * classes, LANES):
        store(out.data + at, spread(0), LANES)
    for row in range(out.rows):
        out.data[row * classes + int(labels.data[row])] = 1
    return out


@twin_of(ramps.encode)
def encode(inputs: Any, table: Any) -> Any:
    out, sources, count = new(inputs, inputs.rows, table.columns), table.data, table.columns
    lows, highs, centres, slopes = sources + count, sources + 2 * count, sources + 3 * count, sources + 4 * count
    for row in range(out.rows):
        for at in range(count):
            out.data[row * count + at] = inputs.data[row * inputs.columns + int(sources[at])]
    for row in range(out.rows):
        for at in range(0, count, LANES):
            numbers, left = out.data + (row * count + at), count - at
            low, high = load_exactly(lows + at, left), load_exactly(highs + at, left)
            centre, slope = load_exactly(centres + at, left), load_exactly(slopes + at, left)
            store(numbers, ramps.ramp(load(numbers, LANES), low, high, centre, slope), left)
    return out


def list_rows(data: Any, rows: int, columns: int, starts: Any, places: Any, values: Any, spare: Any) -> None:
    """Store the data sparse. `spare` has room for one row's places."""
    for row in range(rows):
        start, count = starts[row], 0
        for column in range(0, columns, LANES):
            numbers = load_exactly(data + (row * columns + column), columns - column)
            count += list_lit(values + (start + count), spare + count, numbers, LANES, column)
        for at in range(count):
            places[start + at] = spare[at]
        starts[row + 1] = start + count


LIST_ROWS_SIGNATURE = types.void(FLOATS, types.intp, types.intp, _ROW_NUMBERS, _PLACES, FLOATS, INTEGERS)


def _in_place(lanes: int) -> tuple[Function, Function]:
    # Several sums, as each must wait for its own last step. Sixteen registers cannot hold four of the longest.
    abreast = 4 if lanes <= 2 * LANES else 2

    def sums(task: Any) -> None:
        out, weights, places, values, units = task.out, task.b.data, task.places, task.values, task.out.columns
        for row in range(out.rows):
            later = task.starts[task.batch[row + AHEAD]]
            for ahead in range(later, task.starts[task.batch[row + AHEAD] + 1] + LINE, LINE):
                prefetch(values + ahead)
                prefetch(places + ahead)
            at, end = task.starts[task.batch[row]], task.starts[task.batch[row] + 1]
            a = load(task.c.data, lanes)
            b = c = d = load(task.blank.data, lanes)
            while at + abreast <= end:
                a = a + values[at] * load(weights + places[at] * units, lanes)
                b = b + values[at + 1] * load(weights + places[at + 1] * units, lanes)
                if abreast == 4:
                    c = c + values[at + 2] * load(weights + places[at + 2] * units, lanes)
                    d = d + values[at + 3] * load(weights + places[at + 3] * units, lanes)
                at += abreast
            for last in range(at, end):
                a = a + values[last] * load(weights + places[last] * units, lanes)
            store(out.data + row * units, (a + b) + (c + d), units)

    def gradient(task: Any) -> None:
        out, places, values, units = task.out, task.places, task.values, task.out.columns
        padded, blank = task.scratch + task.threads * SCRATCH, load(task.blank.data, lanes)  # whole vectors a row
        for feature in range(out.rows):
            store(padded + feature * lanes, blank, lanes)
        for row in range(task.b.rows):
            delta = first(load(task.b.data + row * units, lanes), units, 0)
            for at in range(task.starts[task.batch[row]], task.starts[task.batch[row] + 1]):
                place = padded + places[at] * lanes
                store(place, load(place, lanes) + values[at] * delta, lanes)
        for feature in range(out.rows):  # each row overwrites what the one before had to spare
            store(out.data + feature * units, load(padded + feature * lanes, lanes), (out.rows - feature) * units)

    for function in sums, gradient:
        function.__qualname__ += str(lanes)  # names its machine code
    return helper(sums), helper(gradient)


(_few_sums, _few_gradient), (_more_sums, _more_gradient) = _in_place(NARROW // 2), _in_place(NARROW)


def sparse_sums(address: int, part: int, parts: int) -> None:
    task = cast(address, WORKSPACE)
    _few_sums(task) if task.out.columns <= NARROW // 2 else _more_sums(task)


def sparse_gradient(address: int, part: int, parts: int) -> None:
    task = cast(address, WORKSPACE)
    _few_gradient(task) if task.out.columns <= NARROW // 2 else _more_gradient(task)
