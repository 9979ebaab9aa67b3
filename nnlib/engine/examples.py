"""The rows that networks learn from."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError

_MOSTLY_BLANK = 0.3  # the share of the numbers that may be lit
_FEWEST_FEATURES, _MOST_FEATURES = 128, 2**16
_listing = threading.Lock()


class SparseRows(NamedTuple):
    starts: NDArray[np.int64]
    places: NDArray[np.uint16]
    values: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled rows. Make one for a data set and share it among networks and threads: it keeps what it derives."""

    inputs: NDArray[np.float32]  # (row, feature); a read-only memory map will do
    labels: NDArray[Any]  # (row,): classes from 0, or for regression numbers near 0
    classes: int  # 1 for regression
    image_shape: tuple[int, ...] | None = None

    @property
    def is_regression(self) -> bool:
        return self.classes == 1 and np.asarray(self.labels).dtype.kind == "f"

    @cached_property
    def matrices(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The inputs, and the labels as a column. Compiled code trusts them, so every mismatch must stop here."""
        inputs, labels = np.ascontiguousarray(self.inputs, np.float32), np.asarray(self.labels)
        if inputs.ndim != 2 or not inputs.size or labels.shape != inputs.shape[:1]:
            raise InputError(f"Expected a row of features for each of {len(labels)} labels, not {inputs.shape}.")
        if self.is_regression:
            if not np.isfinite(labels).all():
                raise InputError("Labels must be finite.")
        elif labels.dtype.kind not in "iu" or labels.min() < 0 or labels.max() >= min(self.classes, 2**24):
            raise InputError(f"Labels must be whole numbers from 0 to {self.classes - 1}.")
        if self.image_shape and np.prod(self.image_shape) != inputs.shape[1]:
            raise InputError(f"Rows of {inputs.shape[1]} features are not images of {self.image_shape}.")
        return inputs, labels.astype(np.float32)[:, None]

    def sparse(self, train_rows: NDArray[np.int64]) -> SparseRows | None:
        """Only the numbers that are not blank, if those are few. The training rows alone decide that."""
        inputs = self.matrices[0]
        if not _FEWEST_FEATURES <= inputs.shape[1] <= _MOST_FEATURES:
            return None
        if np.mean(inputs[train_rows[:: 1 + len(train_rows) // 64]] != 0) > _MOSTLY_BLANK:
            return None
        with _listing:
            return self._sparse

    @cached_property
    def _sparse(self) -> SparseRows:
        from nnlib.engine.program import load

        inputs, spare = self.matrices[0], 64
        lit = np.count_nonzero(inputs.view(np.uint32)) + spare
        rows = SparseRows(np.zeros(len(inputs) + 1, np.int64), np.empty(lit, np.uint16), np.empty(lit, np.float32))
        one_row = np.empty(inputs.shape[1] + spare, np.int32)
        load().list_rows(inputs.ctypes.data, *inputs.shape, *(array.ctypes.data for array in (*rows, one_row)))
        return rows
