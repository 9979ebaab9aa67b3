"""Cutting the data into batches, without copying it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnlib.core.activations import Floats
from nnlib.core.task import Integers, Rows
from nnlib.core.tiles import ROWS


@dataclass(slots=True)
class Batch:
    """Inputs (seed, example, 1, feature) that still lie in the data. `np.asarray` copies them out.

    The first layer reads them in place, so that it computes while it waits for memory.
    """

    data: Floats  # (1, row, 1, feature)
    numbers: Integers  # of the rows, (seed, example)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape + self.data.shape[2:]

    def __array__(self, dtype: object = None, copy: object = None) -> Floats:
        return np.take(self.data[0], self.numbers, axis=0)


Inputs = Floats | Batch


def batches_of(rows: Rows, numbers: Integers, size: int) -> Iterator[tuple[Batch, Integers]]:
    """For row numbers (seed, pick), so many at a time: the inputs, and their labels (seed, example)."""
    data, labels = rows.inputs[None, :, None], rows.labels[numbers]
    for start in range(0, numbers.shape[1], size):
        chosen = np.s_[:, start : start + size]
        yield Batch(data, np.ascontiguousarray(numbers[chosen])), np.ascontiguousarray(labels[chosen])


def grouped_by_class(numbers: Integers, labels: Integers, classes: int, size: int) -> Integers:
    """The same batches, each sorted by label. Examples of a class share their blanks, which the products can skip."""
    if size < ROWS * classes:  # too few of each to fill a panel
        return numbers
    keys = np.arange(numbers.shape[1]) // size * classes + labels[numbers]
    short = keys.astype(np.min_scalar_type(keys.max()))  # NumPy sorts short integers in linear time
    return np.take_along_axis(numbers, short.argsort(kind="stable"), axis=1)
