"""An author's activation: compiled for vectors if it can be, else for single numbers, else called back in NumPy."""

import ctypes
import dis
import inspect
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np

from nnlib.core import Activation
from nnlib.core.activations import activate, scale_by_slope
from nnlib.engine.elementwise import activation_kernels
from nnlib.engine.extensions.compiling import OPTIONS, Function
from nnlib.engine.extensions.matrices import KERNEL_SIGNATURE, WORKSPACE, cast, part_of
from nnlib.engine.extensions.vectors import LANES

_Kernel = ctypes.CFUNCTYPE(None, *[ctypes.c_ssize_t] * 3)
_PROBE = np.sinh(np.linspace(-4.01, 4.02, 4 * LANES), dtype=np.float32)[None]
_compiled: dict[object, tuple[Any, ...] | None] = {}
_compiling = threading.Lock()


class OwnActivation:
    """The kernels of one activation, for one network."""

    def __init__(self, activation: Activation) -> None:
        self._activation, self._errors = activation, list[Exception]()
        self._kernels: Any = _compile_once(activation)
        self.is_compiled = self._kernels is not None
        if self._kernels:
            addresses = [kernel.address for kernel in self._kernels]
        else:
            self._kernels = [_Kernel(self._callback(is_slope)) for is_slope in (False, True)]
            addresses = [ctypes.cast(kernel, ctypes.c_void_p).value for kernel in self._kernels]
        self.function, self.derivative = addresses

    def run(self, call: Callable[[], None]) -> None:
        """Make a call into the engine, and raise what the activation raised meanwhile."""
        if self.is_compiled:
            call()
            return
        with ThreadPoolExecutor(1) as aside:  # in the main thread Ctrl-C would land in a callback, and be lost there
            aside.submit(call).result()
        if self._errors:
            raise self._activation.failure(self._errors[0]) from self._errors[0]

    def _callback(self, is_slope: bool) -> Callable[[int, int, int], None]:
        activation, errors = self._activation, self._errors

        def kernel(address: int, part: int, parts: int) -> None:
            if part or errors:
                return
            out, sums, outputs = (_array(*matrix[:3]) for matrix in (ctypes.c_ssize_t * 4 * 3).from_address(address))
            try:
                with np.errstate(all="ignore"):
                    if is_slope:
                        scale_by_slope(activation, out, sums, outputs)
                    else:
                        out[:] = activate(activation, sums)
            except Exception as error:
                errors.append(error)

        return kernel


def _array(address: int, rows: int, columns: int) -> Any:
    return np.ctypeslib.as_array((ctypes.c_float * columns * rows).from_address(address))


def _compile_once(activation: Activation) -> tuple[Any, ...] | None:
    """A worker gets a new copy of the activation with each job, so it is known by its code, constants and values."""
    outputs, slopes = np.ones((2, *_PROBE.shape), np.float32)
    try:
        with np.errstate(all="ignore"):
            outputs[:] = activate(activation, sums := _PROBE.copy())
            scale_by_slope(activation, slopes, sums, outputs.copy())
    except Exception as error:
        raise activation.failure(error) from error
    formulas: tuple[Function, Function] = activation.function, activation.derivative
    constants = [constant for formula in formulas for constant in _constants(formula)]
    # Compiled code could not pass an error on, and checks no index.
    if any(map(_can_raise, formulas)) or any(isinstance(constant, np.ndarray) for constant in constants):
        return None
    codes = (getattr(formula, "__code__", None) for formula in formulas)
    key = outputs.tobytes(), slopes.tobytes(), repr(constants), *codes
    with _compiling:
        if key not in _compiled:
            attempts = (_attempt(make, formulas) for make in (activation_kernels, _number_kernels))
            _compiled[key] = next((one for one in attempts if one and _agrees(one, outputs, slopes)), None)
        return _compiled[key]


def _attempt(make: Function, formulas: tuple[Function, Function]) -> tuple[Any, ...] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            jitted = [
                one if isinstance(one, np.ufunc) else numba.njit(forceinline=True, **OPTIONS)(one) for one in formulas
            ]
            return tuple(numba.cfunc(KERNEL_SIGNATURE, **OPTIONS)(kernel) for kernel in make(*jitted))
    except Exception:  # Numba has many ways to say no
        return None


def _constants(formula: Function) -> list[object]:
    """The numbers that it takes from around it. Numba writes them into the machine code."""
    if not inspect.isfunction(formula):
        return []
    around = inspect.getclosurevars(formula)
    named = [*around.nonlocals.values(), *around.globals.values(), *(formula.__defaults__ or ())]
    each = (one for value in named for one in (value if isinstance(value, tuple) else [value]))
    return [one for one in each if isinstance(one, int | float | str | np.generic | np.ndarray)]


def _can_raise(formula: Function) -> bool:
    return hasattr(formula, "__code__") and any(
        step.opname == "RAISE_VARARGS" for step in dis.get_instructions(formula)
    )


def _number_kernels(function: Function, derivative: Function) -> tuple[Function, Function]:
    def outputs(address: int, part: int, parts: int) -> None:
        task = cast(address, WORKSPACE)
        start, end = part_of(task.out.rows * task.out.columns, LANES, part, parts)
        for at in range(start, end):
            task.out.data[at] = function(task.a.data[at])

    def slopes(address: int, part: int, parts: int) -> None:
        task = cast(address, WORKSPACE)
        start, end = part_of(task.out.rows * task.out.columns, LANES, part, parts)
        for at in range(start, end):
            task.out.data[at] *= derivative(task.a.data[at], task.b.data[at])

    return outputs, slopes


def _agrees(kernels: tuple[Any, ...], outputs: Any, slopes: Any) -> bool:
    """Whether the kernels give what NumPy gave. Truth values, for one, add up differently in NumPy."""
    for kernel, expected in zip(kernels, (outputs, slopes), strict=True):
        out = np.ones_like(_PROBE)
        task = np.array([(matrix.ctypes.data, *matrix.shape, 0) for matrix in (out, _PROBE, outputs)], np.int64)
        _Kernel(kernel.address)(task.ctypes.data, 0, 1)
        if not np.allclose(out, expected, rtol=1e-5, atol=1e-6, equal_nan=True):
            return False
    return True
