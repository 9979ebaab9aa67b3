"""NumPy code as ONNX nodes, by running it on a stand-in for an array. So no formula is written a second time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from nnlib.models.export.graph import Graph, element_type

_OPERATORS: dict[np.ufunc, str] = {
    np.add: "Add", np.subtract: "Sub", np.multiply: "Mul", np.divide: "Div", np.power: "Pow", np.matmul: "MatMul",
    np.negative: "Neg", np.absolute: "Abs", np.floor: "Floor", np.maximum: "Max", np.minimum: "Min", np.isnan: "IsNaN",
    np.sqrt: "Sqrt", np.exp: "Exp", np.log: "Log", np.tanh: "Tanh", np.sin: "Sin", np.cos: "Cos", np.equal: "Equal",
    np.greater: "Greater", np.greater_equal: "GreaterOrEqual", np.less: "Less", np.less_equal: "LessOrEqual",
}  # fmt: skip


class Traced(NDArrayOperatorsMixin):
    """A value of the graph, with any number of rows. Its `example` has one, and gives NumPy's types and shapes."""

    def __init__(self, graph: Graph, name: str, example: NDArray[Any]) -> None:
        self.graph, self.name, self.example = graph, name, example
        self.dtype, self.shape = example.dtype, example.shape

    def then(self, operator: str, *others: Any, like: NDArray[Any] | None = None, **attributes: Any) -> "Traced":
        """An operator on this and the others. Its result is shaped and typed `like` an example, by default its own."""
        name = self.graph.node(operator, [self._lifted(one).name for one in (self, *others)], **attributes)
        return Traced(self.graph, name, self.example if like is None else like)

    def astype(self, dtype: DTypeLike) -> "Traced":
        if self.dtype == dtype:
            return self
        return self.then("Cast", like=np.zeros(self.shape, dtype), to=element_type(np.dtype(dtype)))

    def reshape(self, *shape: int) -> "Traced":
        return self.then("Reshape", np.array(shape, np.int64), like=self.example.reshape(shape))

    def transpose(self, *axes: int) -> "Traced":
        return self.then("Transpose", like=self.example.transpose(axes), perm=axes)

    def copy(self) -> "Traced":
        return self

    def pick(self, table: NDArray[Any]) -> "Traced":
        """table[self]"""
        return self._lifted(table).then("Gather", self, like=np.zeros(self.shape + table.shape[1:], table.dtype))

    def __len__(self) -> int:
        return len(self.example)

    def __getitem__(self, index: tuple[slice, Sequence[int]]) -> "Traced":
        """Only [:, columns]."""
        columns = np.array(index[1], np.int64)
        return self.then("Gather", columns, like=np.zeros((1, len(columns)), self.dtype), axis=1)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        options.pop("out", None)  # `a += b` makes a new value, and binds the name to it
        if method != "__call__" or ufunc not in (*_OPERATORS, *_COMPOSED):
            return NotImplemented
        if ufunc in _COMPOSED:
            return _COMPOSED[ufunc](*operands)
        examples = list(map(_example, operands))
        with np.errstate(all="ignore"):
            result = ufunc(*examples, **options)
        first, *others = (self._lifted(one, options.get("dtype", np.result_type(*examples))) for one in operands)
        return first.then(_OPERATORS[ufunc], *others, like=result)

    def __array_function__(self, function: Any, types: Any, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
        return _COMPOSED[function](*arguments, **options) if function in _COMPOSED else NotImplemented

    def _lifted(self, value: Any, dtype: DTypeLike | None = None) -> "Traced":
        if isinstance(value, Traced):
            return value if dtype is None else value.astype(dtype)
        array = np.asarray(value, dtype)
        return Traced(self.graph, self.graph.constant(array), array)


def _example(value: Any) -> Any:
    return value.example if isinstance(value, Traced) else value


def _where(condition: Traced, *choices: Any) -> Traced:
    result = np.where(condition.example, *map(_example, choices))
    dtype = None if result.dtype.kind == "U" else result.dtype
    return condition.then("Where", *(condition._lifted(one, dtype) for one in choices), like=result)


def _hstack(parts: Sequence[Traced]) -> Traced:
    result = np.hstack([part.example for part in parts])
    first, *others = [part.astype(result.dtype) for part in parts if part.shape[1]] or parts
    return first.then("Concat", *others, like=result, axis=1) if others else first


def _clip(x: Any, low: float, high: float) -> Any:
    return np.where(x < low, low, np.where(x > high, high, x))  # ONNX's Clip need not keep a NaN


def _interp(at: Traced, x: NDArray[Any], y: NDArray[Any]) -> Any:
    """By a binary search, for which ONNX has no operator."""
    x, y, at = x.astype(float), y.astype(float), at.astype(float)
    slopes = np.append(np.diff(y) / np.diff(x), 0)
    at, place = _clip(at, x[0], x[-1]), at._lifted(0, np.int64)
    for power in reversed(range(len(x).bit_length())):
        probe: Any = np.minimum(place + 2**power, len(x) - 1)
        place = _where(probe.pick(x) <= at, probe, place)
    return place.pick(y) + place.pick(slopes) * (at - place.pick(x))


_COMPOSED: dict[Any, Callable[..., Any]] = {
    np.asarray: lambda x, dtype=None: x.astype(dtype or x.dtype),
    np.where: _where,
    np.hstack: _hstack,
    np.clip: _clip,
    np.interp: _interp,
    np.floor_divide: lambda a, b: np.floor(a / b),
    np.remainder: lambda a, b: a - a // b * b,
    np.logaddexp: lambda a, b: np.maximum(a, b) + (-abs(a - b)).then("Softplus"),
}
