"""The core's objects as compiled code sees them: C structs with the same attributes, over the same arrays."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from nnlib.engine.matrices import KERNEL, MATRIX, WORKSPACE, Record, function_type, layout_of
from nnlib.engine.vectors import Pointer

_INT, _FLOAT = types.intp, types.float64
LOSS_SIGNATURE = types.Tuple([_FLOAT, MATRIX])(MATRIX, MATRIX)

RANDOM = Record(start=_INT, drawn=_INT)
PARAMETER = Record(value=MATRIX, gradient=MATRIX)
LAYER = Record(
    **dict.fromkeys(("weights", "biases", "gain", "shift"), PARAMETER),
    **dict.fromkeys(("mean", "variance", "inputs", "sums", "outputs", "normalised", "inverse_spread", "mask"), MATRIX),
)
MLP = Record(
    layers=LAYER[::1],
    parameters=MATRIX,
    gradient=MATRIX,
    classes=_INT,
    activation=Record(function=KERNEL, derivative=KERNEL),
    loss=function_type(LOSS_SIGNATURE),
    batch_norm=_INT,
    dropout=_FLOAT,
    random=RANDOM,
)
OPTIMIZER = Record(
    rule=KERNEL,
    moments=MATRIX,
    **dict.fromkeys(("rate", "weight_decay", "momentum", "rms_decay", "first_correction", "second_correction"), _FLOAT),
)
DISTORTION = Record(height=_INT, width=_INT, random=RANDOM, fields=MATRIX, origin=MATRIX)
LEARNER = Record(mlp=MLP, optimizer=OPTIMIZER, order=RANDOM, augments=_INT, distortion=DISTORTION)
_ROW_NUMBERS = types.int64[::1]
TRAINING = Record(
    workspace=WORKSPACE,
    learner=LEARNER,
    inputs=MATRIX,
    labels=MATRIX,
    rows=_ROW_NUMBERS,
    order=_ROW_NUMBERS,
    scored=_ROW_NUMBERS,
    batch_rows=_INT,
    scored_at_once=_INT,
    epoch=_INT,
    position=_INT,  # in `order`
    diverged=_INT,
    curves=Pointer(_FLOAT),  # (epoch, one of Curves)
)


class Mirror:
    """A TRAINING record in memory. `addresses` has the machine code that stands for each of the core's functions."""

    def __init__(self, addresses: Mapping[Any, int]) -> None:
        self._memory, self._addresses = np.zeros(1, layout_of(TRAINING)), addresses
        self._layers: Any = None
        self.address, self.fields = address_of(self._memory), self._memory[0]

    def fill(self, source: object) -> None:
        """From the attributes of the same names. Those that are absent become zeros."""
        self._memory[0] = self._words(source, TRAINING)

    def _words(self, value: Any, kind: Any) -> Any:
        if value is None:
            return _blank(kind)
        if kind is MATRIX:
            return address_of(value), *value.shape, self.address
        if isinstance(kind, Record):
            return tuple([self._words(getattr(value, name, None), field) for name, field in _members(kind)])
        if isinstance(value, list):
            value = self._layers = np.array([self._words(layer, LAYER) for layer in value], layout_of(LAYER))
        if isinstance(kind, types.Array):  # as Numba lays out an array that it does not own
            return 0, 0, len(value), value.itemsize, address_of(value), len(value), value.itemsize
        return (
            address_of(value)
            if isinstance(value, np.ndarray)
            else self._addresses.get(value, 0)
            if callable(value)
            else value
        )


def address_of(array: NDArray[Any]) -> int:
    return int(array.ctypes.data)


@cache
def _members(kind: Any) -> list[tuple[str, Any]]:
    return list(kind.members)


@cache
def _blank(kind: Any) -> Any:
    return np.zeros((), layout_of(kind)).item()
