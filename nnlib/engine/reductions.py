"""Twins of the core's sums along a row or a column."""

from typing import Any

import numpy as np

from nnlib.core import algebra
from nnlib.engine.compiling import twin_of
from nnlib.engine.exponentials import log_of_total
from nnlib.engine.matrices import WORKSPACE, Matrix, cast, new, part_of, run
from nnlib.engine.vectors import LANES, first, highest, load, spread, store, total

_ABREAST = 2 * LANES


@twin_of(algebra.column_sums)
def column_sums(signal: Any, out: Any) -> None:
    run(cast(out.home, WORKSPACE).column_sums, 3 * signal.rows * signal.columns // LANES, out, signal, out, out, 0)


@twin_of(algebra.column_means)
def column_means(signal: Any) -> Any:
    out = new(signal, 1, signal.columns)
    algebra.column_sums(signal, out)
    out /= signal.rows
    return out


def sum_columns(address: int, part: int, parts: int) -> None:
    task = cast(address, WORKSPACE)
    out, signal = task.out.data, task.a
    west, east = part_of(signal.columns, _ABREAST, part, parts)
    for column in range(west, east, _ABREAST):
        sums = load(signal.data + column, _ABREAST)
        for row in range(1, signal.rows):
            sums = sums + load(signal.data + (row * signal.columns + column), _ABREAST)
        store(out + column, sums, east - column)


@twin_of(np.vdot, Matrix, Matrix)
def vdot(a: Any, b: Any) -> Any:
    sums, count = spread(0), a.rows * a.columns
    for at in range(0, count, LANES):
        sums = sums + first(load(a.data + at, LANES) * load(b.data + at, LANES), count - at, 0)
    return total(sums)


@twin_of(algebra.log_softmax)
def log_softmax(scores: Any) -> Any:
    out, tops, totals = (
        new(scores, scores.rows, scores.columns),
        new(scores, 1, scores.rows),
        new(scores, 1, scores.rows),
    )
    return run(cast(out.home, WORKSPACE).log_softmax, out.rows * out.columns, out, scores, tops, totals, 0)


def log_softmax_rows(address: int, part: int, parts: int) -> None:
    """In passes, so that the rows' long chains of instructions overlap, and their logarithms share a vector."""
    task = cast(address, WORKSPACE)
    out, scores, tops, totals, classes = task.out.data, task.a.data, task.b.data, task.c.data, task.a.columns
    start, end = part_of(task.a.rows, LANES, part, parts)
    for row in range(start, end):
        most = spread(-np.inf)
        for at in range(0, classes, LANES):
            most = np.maximum(first(load(scores + (row * classes + at), LANES), classes - at, -np.inf), most)
        tops[row] = highest(most)
    for row in range(start, end):
        odds = spread(0)
        for at in range(0, classes, LANES):
            odds = odds + first(np.exp(load(scores + (row * classes + at), LANES) - tops[row]), classes - at, 0)
        totals[row] = total(odds)
    for row in range(start, end, LANES):
        store(totals + row, log_of_total(load(totals + row, LANES)), LANES)
    for row in range(start, end):
        for at in range(row * classes, (row + 1) * classes, LANES):
            store(out + at, load(scores + at, LANES) - tops[row] - totals[row], (row + 1) * classes - at)
