"""An ONNX graph in the making: named values, and the nodes between them."""

import hashlib
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from nnlib.common.errors import InputError

_OPSETS = {"": 21, "ai.onnx.ml": 2}  # the first with operators on text was 20
_IR_VERSION = 10  # that of opset 21; the library's own default is too new for many runtimes
_MOST_BYTES = 2_000_000_000  # Protocol Buffers' limit, less room for the nodes


class Graph:
    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._names = set(reserved)
        self._numbers = itertools.count()
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, NDArray[Any]] = {}

    def input(self, name: str, example: NDArray[Any], takes: str) -> str:
        """Under that name or, if it is taken, with underscores after it."""
        self._inputs.append(_described(name := self._free(name), example, takes))
        return name

    def output(self, name: str, value: str, example: NDArray[Any]) -> None:
        """`name` is one of those reserved."""
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(_described(name, example))

    def constant(self, array: NDArray[Any]) -> str:
        """Stored once, however often it is used."""
        content = hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes())
        name = f"constant_{content.hexdigest()[:16]}"
        self._constants[name] = array.astype(object) if array.dtype.kind == "U" else array
        return name

    def node(self, operator: str, inputs: Sequence[str], outputs: int = 1, **attributes: Any) -> str:
        """Returns its first output."""
        names = [self._free(f"{operator}_{next(self._numbers)}") for _ in range(outputs)]
        self._nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return names[0]

    def finished(self) -> onnx.ModelProto:
        """Without the nodes that lead to no output."""
        needed, nodes = {output.name for output in self._outputs}, []
        for node in reversed(self._nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        constants = {name: array for name, array in self._constants.items() if name in needed}
        if sum(array.nbytes for array in constants.values()) > _MOST_BYTES:
            raise InputError("This model's weights take more than the 2 GB that an ONNX file can hold.")
        stored = [numpy_helper.from_array(array, name) for name, array in constants.items()]
        graph = helper.make_graph(nodes[::-1], "model", self._inputs, self._outputs, stored)
        opsets = [helper.make_opsetid(domain, _OPSETS[domain]) for domain in sorted({node.domain for node in nodes})]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="nnlib")

    def _free(self, name: str) -> str:
        while not name or name in self._names:
            name += "_"
        self._names.add(name)
        return name


def element_type(dtype: np.dtype[Any]) -> int:
    return onnx.TensorProto.STRING if dtype.kind == "U" else helper.np_dtype_to_tensor_dtype(dtype)


def _described(name: str, example: NDArray[Any], description: str = "") -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, element_type(example.dtype), [None, *example.shape[1:]], description)
