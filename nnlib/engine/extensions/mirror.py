"""The core's objects as compiled code sees them: C structs with the same attributes, over the same arrays."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numba import types

from nnlib.engine.extensions.matrices import KERNEL, MATRIX, WORKSPACE, Record, function_type, layout_of
from nnlib.engine.extensions.vectors import Pointer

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
    is_regression=_INT,
    activation=Record(function=KERNEL, derivative=KERNEL),
    loss=function_type(LOSS_SIGNATURE),
    batch_norm=_INT,
    dropout=_FLOAT,
    ramps=MATRIX,
    input_scales=_INT,
    scales=PARAMETER,
    inputs=MATRIX,
    random=RANDOM,
)
OPTIMIZER = Record(
    rule=KERNEL,
    moments=MATRIX,
    paces=MATRIX,
    **dict.fromkeys(("rate", "weight_decay", "momentum", "rms_decay", "beta1", "beta2"), _FLOAT),
    **dict.fromkeys(("first_correction", "second_correction"), _FLOAT),
)
DISTORTION = Record(height=_INT, width=_INT, random=RANDOM, fields=MATRIX, origin=MATRIX)
LEARNER = Record(
    mlp=MLP,
    optimizer=OPTIMIZER,
    order=RANDOM,
    augments=_INT,
    distortion=DISTORTION,
    is_weighted=_INT,
    row_weights=MATRIX,
    smoothing=_FLOAT,
    ema_decay=_FLOAT,
    average=MLP,
    averager=OPTIMIZER,
)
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
    kept=_INT,  # the address, if any, at which to keep the next epoch's scores
    curves=Pointer(_FLOAT),  # (epoch, one of Curves)
)


class Mirror:
    """A TRAINING record in memory. `addresses` has the machine code that stands for each of the core's functions."""

    def __init__(self, addresses: Mapping[Any, int]) -> None:
        self._memory, self.addresses = np.zeros(1, TRAINING.dtype), addresses
        self.layers: list[Any] = []  # of each MLP, kept alive here
        self.address, self.fields = self._memory.ctypes.data, self._memory[0]

    def fill(self, source: object) -> None:
        """From the attributes of the same names. Those that are absent become zeros."""
        self._memory[0] = _convert_training(source, self)


def _converter(kind: Any) -> Callable[[Any, Mirror], Any]:
    """From a Python value to its words. Numba's types are slow to inspect, so that is done once."""
    if isinstance(kind, Record):
        members = [(name, _converter(one), np.zeros((), layout_of(one)).item()) for name, one in kind.members]
        return lambda value, mirror: tuple(
            [
                convert(known[name], mirror) if name in known else blank
                for known in [vars(value)]
                for name, convert, blank in members
            ]
        )
    if kind == MATRIX:
        return lambda matrix, mirror: (matrix.ctypes.data, *matrix.shape, mirror.address)
    if isinstance(kind, types.Array):
        return _convert_array
    if isinstance(kind, Pointer):
        return lambda array, mirror: array.ctypes.data
    if isinstance(kind, types.ExternalFunctionPointer):
        return lambda function, mirror: mirror.addresses.get(function, 0)
    return lambda number, mirror: number


def _convert_array(array: Any, mirror: Mirror) -> tuple[int, ...]:
    """As Numba lays out an array that it does not own."""
    if isinstance(array, list):
        mirror.layers.append(array := np.array([_convert_layer(layer, mirror) for layer in array], LAYER.dtype))
    return 0, 0, len(array), array.itemsize, array.ctypes.data, len(array), array.itemsize


_convert_layer, _convert_training = _converter(LAYER), _converter(TRAINING)
