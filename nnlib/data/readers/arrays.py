"""Examples given as arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnlib.common.errors import InputError
from nnlib.data.images.pixels import image_shape
from nnlib.data.labels import WrittenLabels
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
    shape = values.shape[1:] if values.ndim > 2 else image_shape(rows, None)
    schema = Schema(rows.shape[1], shape, None if shape else ("number",) * rows.shape[1])
    raw = RawExamples(origin, rows, None if labels is None else array_labels(labels, len(rows), origin), schema)
    require_finite(raw, may_have_gaps=shape is None)
    return raw


def require_finite(raw: RawExamples, may_have_gaps: bool) -> None:
    if raw.values.dtype == np.uint8:
        return
    if (is_bad := np.isinf(raw.values) if may_have_gaps else ~np.isfinite(raw.values)).any():
        row, column = np.unravel_index(is_bad.argmax(), is_bad.shape)
        cell = raw.values[row, column]
        raise InputError(f"{raw.origin}, row {row + 1}, column {column + 1}: {cell} is not a finite number.")


def numbers(inputs: ArrayLike, origin: str) -> NDArray[Any]:
    """Bytes and float32 stay as they are, to save memory; all else becomes float64."""
    try:
        given = np.asarray(inputs)
        return given if given.dtype in (np.uint8, np.float32) else given.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{origin} is not an array of numbers: {error}") from error


def array_labels(labels: ArrayLike, rows: int, origin: str) -> WrittenLabels:
    """One label a row, as a vector, a column or one-hot rows."""
    given = np.asarray(labels)
    if given.ndim == 2 and given.shape[1] == 1:
        given = given[:, 0]
    elif given.ndim == 2 and given.dtype.kind in "biuf" and np.isin(given, (0, 1)).all() and (given.sum(1) == 1).all():
        given = given.argmax(axis=1)
    if given.shape != (rows,):
        raise InputError(f"{origin} has {rows:,} rows, but its labels have the shape {given.shape}: give one a row.")
    if given.dtype.kind in "OS":
        given = np.array(["" if one is None or type(one).__name__ == "NAType" else one for one in given.tolist()])
        given = given.astype(str) if given.dtype.kind in "OS" else given
    are_numbers = given.dtype.kind in "iuf" and str(getattr(labels, "dtype", "")) != "category"
    try:
        values = given.astype(np.float64)
    except ValueError:
        values = np.full(rows, np.nan)
    name = getattr(labels, "name", None)
    return WrittenLabels(
        name=name if isinstance(name, str) else None,
        numbers=values,
        are_numbers=are_numbers,
        spellings=lambda: np.unique(given, return_inverse=True),  # type: ignore[arg-type,return-value]
        locate=lambda row: f"{origin}, row {row + 1}",
    )
