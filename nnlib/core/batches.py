"""Copying a batch's rows out of the data."""

from collections.abc import Iterator

import numpy as np

from nnlib.core.activations import Floats
from nnlib.core.task import Integers, Rows


def batches_of(rows: Rows, numbers: Integers, size: int) -> Iterator[tuple[Floats, Integers]]:
    """For row numbers (seed, pick), so many at a time: inputs (seed, example, 1, feature), labels (seed, example)."""
    source, labels = np.ascontiguousarray(rows.inputs, np.float32), np.asarray(rows.labels, np.int64)[numbers]
    for start in range(0, numbers.shape[1], size):
        batch = np.s_[:, start : start + size]
        yield source.take(numbers[batch], axis=0)[:, :, None], labels[batch].copy()
