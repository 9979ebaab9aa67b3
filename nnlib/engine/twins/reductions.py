"""Twins of the core's sums along a row or a column."""

from typing import Any

import numpy as np

from nnlib.core import algebra
from nnlib.engine.extensions.compiling import twin_of
from nnlib.engine.extensions.exponentials import log_of_total
from nnlib.engine.extensions.matrices import WORKSPACE, Matrix, cast, new, part_of, run
from nnlib.engine.extensions.tiles import transpose
from nnlib.engine.extensions.vectors import LANES, first, load, spread, store, total
from nnlib.engine.sizes import SCRATCH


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
    west, east = part_of(signal.columns, LANES, part, parts)
    for column in range(west, east, LANES):
        sums = load(signal.data + column, LANES)
        for row in range(1, signal.rows):
            sums = sums + load(signal.data + (row * signal.columns + column), LANES)
        store(out + column, sums, east - column)


@twin_of(np.vdot, Matrix, Matrix)
def vdot(a: Any, b: Any) -> Any:
    sums, count = spread(0), a.rows * a.columns
    for at in range(0, count, LANES):
        sums = sums + first(load(a.data + at, LANES) * load(b.data + at, LANES), count - at, 0)
    return total(sums)


@twin_of(algebra.log_softmax)
def log_softmax(scores: Any) -> Any:
    out = new(scores, scores.rows, scores.columns)
    return run(cast(out.home, WORKSPACE).log_softmax, out.rows * out.columns, out, scores, out, out, 0)


def log_softmax_rows(address: int, part: int, parts: int) -> None:
    """Classes are few, so the rows are turned to lie along the vectors."""
    task = cast(address, WORKSPACE)
    out, scores, classes = task.out.data, task.a.data, task.a.columns
    turned = task.scratch + (task.threads * SCRATCH + part * (classes + LANES) * LANES)
    start, end = part_of(task.a.rows, LANES, part, parts)
    for row in range(start, end, LANES):
        rows, most, odds = min(LANES, end - row), spread(-np.inf), spread(0)
        transpose(scores + row * classes, classes, LANES, classes, turned, LANES)
        for at in range(0, classes * LANES, LANES):
            most = np.maximum(load(turned + at, LANES), most)
        for at in range(0, classes * LANES, LANES):
            odds = odds + np.exp(load(turned + at, LANES) - most)
        logs = log_of_total(odds)
        for at in range(0, classes * LANES, LANES):
            store(turned + at, load(turned + at, LANES) - most - logs, LANES)
        transpose(turned, LANES, classes, rows, out + row * classes, classes)
