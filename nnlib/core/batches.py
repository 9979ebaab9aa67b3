"""Copying a batch's rows out of the data."""

from collections.abc import Iterator

import numpy as np

from nnlib.core.activations import Floats
from nnlib.core.matrices import cut
from nnlib.core.task import Integers, Rows
from nnlib.core.team import Desk, in_parts
from nnlib.core.vectors import NARROW, ahead, load, narrow_block, prefetch, start_of, store


def batches_of(rows: Rows, numbers: Integers, size: int, desk: Desk) -> Iterator[tuple[Floats, Integers]]:
    """For row numbers (seed, pick), so many at a time: inputs (seed, example, 1, feature), labels (seed, example)."""
    source = np.ascontiguousarray(rows.inputs, np.float32).view()
    source.flags.writeable = False  # as a memory map is, so that one compiled loop serves both
    labels = np.asarray(rows.labels, np.int64)[numbers]
    for start in range(0, numbers.shape[1], size):
        chosen = numbers[:, start : start + size].astype(np.int64, order="C")
        inputs = desk.array("inputs", (*chosen.shape, 1, source.shape[1]))
        desk.run(_take, 32 * inputs.size, source, chosen, inputs)
        yield inputs, labels[:, start : start + size].copy()


@in_parts
def _take(source: Floats, numbers: Integers, inputs: Floats, part: int, parts: int) -> None:
    """`source[numbers]`, asking memory for the rows to come while one is copied."""
    features, chosen, zero = source.shape[1], start_of(numbers), narrow_block()[0]
    first, last = cut(numbers.size, 1, part, parts)
    for index in range(first, last):
        row, to = ahead(start_of(source), chosen[index] * features), ahead(start_of(inputs), index * features)
        coming = ahead(start_of(source), chosen[min(index + 2, last - 1)] * features)
        for feature in range(0, features, NARROW):
            prefetch(ahead(coming, feature))
            store(load(zero, ahead(row, feature), features - feature), ahead(to, feature), features - feature)
