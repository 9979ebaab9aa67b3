"""Copying a batch's rows out of the data."""

from collections.abc import Iterator

import numpy as np
from numba import prange

from nnlib.core.activations import Floats
from nnlib.core.compiling import compiled, threaded
from nnlib.core.task import Integers, Rows
from nnlib.core.tiles import parts_for


def batches_of(rows: Rows, numbers: Integers, size: int, threads: int) -> Iterator[tuple[Floats, Integers]]:
    """For row numbers (seed, pick), so many at a time: inputs (seed, example, 1, feature), labels (seed, example)."""
    source = np.ascontiguousarray(rows.inputs, np.float32).view()
    source.flags.writeable = False  # as a memory map is, so that one compiled loop serves both
    labels = np.asarray(rows.labels, np.int64)[numbers]
    for start in range(0, numbers.shape[1], size):
        chosen = numbers[:, start : start + size].astype(np.int64, order="C")
        inputs = np.empty((*chosen.shape, 1, source.shape[1]), np.float32)
        if threads > 1 and (parts := parts_for(32 * inputs.size, threads)) > 1:
            _take_in_parts(source, chosen, inputs, parts)
        else:
            _take(source, chosen, inputs, 0, 1)
        yield inputs, labels[:, start : start + size].copy()


@compiled
def _take(source: Floats, numbers: Integers, inputs: Floats, part: int, parts: int) -> None:
    """`source[numbers]`, four rows abreast, so that the waits for memory overlap."""
    features, to = source.shape[1], inputs.flat
    first, last = numbers.size * part // parts, numbers.size * (part + 1) // parts - 1
    for a in range(first, last + 1, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        rows = numbers.flat[a], numbers.flat[b], numbers.flat[c], numbers.flat[d]
        for feature in range(features):
            to[a * features + feature] = source[rows[0], feature]
            to[b * features + feature] = source[rows[1], feature]
            to[c * features + feature] = source[rows[2], feature]
            to[d * features + feature] = source[rows[3], feature]


@threaded
def _take_in_parts(source: Floats, numbers: Integers, inputs: Floats, parts: int) -> None:
    for part in prange(parts):
        _take(source, numbers, inputs, np.intp(part), parts)
