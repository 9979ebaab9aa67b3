"""Measured labels that lie far from all others. A few of them would decide both what is learnt and the score."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError

if TYPE_CHECKING:
    from nnlib.data.labels import WrittenLabels

_NINES = re.compile(r"-?9{2,}(\.(9+|25))?")  # how instruments and surveys write a gap: -9999, 999.9, -999.25
_FAR = 5  # times the range of the rest
_LEAST_VALUES = 10  # fewer show no range
_MOST_STRAYS = 3  # different values


def stray_notes(files: Sequence["WrittenLabels"]) -> list[str]:
    """A code for a gap is refused. Any other far value may be real, and gets a sentence."""
    values = np.unique(np.concatenate([one.numbers for one in files]))
    if len(values) <= _LEAST_VALUES:
        return []
    strays = _far_from_the_rest(values)
    only_negative = [values[0]] if values[0] < 0 <= values[1] else []
    for value in (*strays, *only_negative):
        if _NINES.fullmatch(f"{value:.12g}"):
            raise InputError(
                f"{_described(files, value)} stands apart from the others, and looks like a code for a missing one. "
                "Correct it, or delete the rows that have it."
            )
    return [
        f"{_described(files, value)} lies so far from the others that it will sway both training and the score. "
        "If it is a slip, correct it."
        for value in strays
    ]


def _far_from_the_rest(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of different values in rising order."""
    low, high = values[_MOST_STRAYS], values[-1 - _MOST_STRAYS]
    reach = _FAR * (high - low)
    return values.compress((values < low - reach) | (values > high + reach))


def _described(files: Sequence["WrittenLabels"], value: float) -> str:
    file = next(one for one in files if value in one.numbers)
    rows = np.flatnonzero(file.numbers == value)
    more = f" (in {len(rows):,} rows)" * (len(rows) > 1)
    return f"{file.locate(int(rows[0]))}: the label {value:.12g}{more}"
