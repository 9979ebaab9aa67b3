"""Examples given as arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnlib.common.errors import InputError
from nnlib.data.images.pixels import image_shape
from nnlib.data.labels import Labels
from nnlib.data.raw import RawExamples, Schema


def array_examples(inputs: ArrayLike, labels: ArrayLike | None, origin: str) -> RawExamples:
    """Rows of features, or images of (height, width), with 1 or 3 channels first or last."""
    values = numbers(inputs, origin)
    if values.ndim == 4 and values.shape[1] in (1, 3) and values.shape[3] not in (1, 3):
        values = values.transpose(0, 2, 3, 1)
    if values.ndim == 4 and values.shape[3] == 1:
        values = values[..., 0]
    if not values.size or (values.ndim not in (2, 3) and values.shape[3:] != (3,)):
        raise InputError(
            f"{origin} has the shape {values.shape}. Give one or more rows as (rows, features), "
            "(rows, height, width) or (rows, height, width, 3)."
        )
    rows = values.reshape(len(values), math.prod(values.shape[1:]))
    if rows.dtype.kind == "f" and not np.isfinite(rows).all():
        row, column = np.unravel_index(np.isfinite(rows).argmin(), rows.shape)
        raise InputError(f"{origin}, row {row + 1}, column {column + 1}: {rows[row, column]} is not a finite number.")
    shape = values.shape[1:] if values.ndim > 2 else image_shape(rows, None)
    read_labels = None if labels is None else array_labels(labels, len(rows), origin)
    return RawExamples(origin, rows, read_labels, Schema(rows.shape[1], shape))


def numbers(inputs: ArrayLike, origin: str) -> NDArray[Any]:
    """Bytes stay bytes, which is a quarter of the memory; all else becomes float32."""
    if isinstance(inputs, np.ndarray) and inputs.dtype == np.uint8:
        return inputs
    try:
        with np.errstate(over="ignore", invalid="ignore"):  # what overflows is refused later, by row and column
            return np.asarray(inputs).astype(np.float32, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{origin} is not an array of numbers: {error}") from error


def array_labels(labels: ArrayLike, rows: int, origin: str) -> Labels:
    """One label a row, as a vector, a column or one-hot rows."""
    given = np.asarray(labels)
    if given.ndim == 2 and given.shape[1] == 1:
        given = given[:, 0]
    elif given.ndim == 2 and given.dtype.kind in "biuf" and np.isin(given, (0, 1)).all() and (given.sum(1) == 1).all():
        given = given.argmax(axis=1)
    if given.shape != (rows,):
        raise InputError(f"{origin} has {rows:,} rows, but its labels have the shape {given.shape}: give one a row.")
    if given.dtype.kind in "OS":
        given = np.where(np.equal(given.astype(object), np.array(None)), "", given.astype(str))
    spellings, codes = np.unique(given, return_inverse=True)
    return Labels.of(spellings, codes, lambda row: f"{origin}, row {row + 1}")
