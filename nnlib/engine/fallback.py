"""An author's functions as kernels: compiled, if they then give NumPy's values, and otherwise called back in NumPy."""

import ctypes
import dis
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numba
import numpy as np

from nnlib.core.algebra import Floats
from nnlib.core.own import Own
from nnlib.engine.extensions.compiling import OPTIONS, Function
from nnlib.engine.extensions.matrices import KERNEL_SIGNATURE
from nnlib.engine.extensions.vectors import LANES

_Kernel = ctypes.CFUNCTYPE(None, *[ctypes.c_ssize_t] * 3)
_compiled: dict[object, list[Any] | None] = {}
_compiling = threading.Lock()


class Task(NamedTuple):
    """What a kernel works on: the first fields of a WORKSPACE."""

    out: Floats
    a: Floats
    b: Floats
    c: Floats
    option: int

    @classmethod
    def at(cls, address: int) -> "Task":
        *words, option = (ctypes.c_ssize_t * 17).from_address(address)
        out, a, b, c = (_array(*words[first : first + 3]) for first in range(0, 16, 4))
        return cls(out, a, b, c, option)


class OwnKernels:
    """For one network. `plain` does each kernel's work in NumPy, and `probe` is a task to try them all on.

    Each of `makers` takes the author's functions and gives the kernels. The first that compiles and agrees is kept.
    """

    def __init__(
        self, own: Own, plain: Sequence[Callable[[Task], None]], makers: Sequence[Function], probe: Task
    ) -> None:
        self._own, self._errors = own, list[Exception]()
        self._callbacks = [_Kernel(_callback(work, self._errors)) for work in plain]
        self.addresses = [ctypes.cast(kernel, ctypes.c_void_p).value or 0 for kernel in self._callbacks]
        expected = _results(self.addresses, probe)
        self.raise_errors()
        kernels = _compile_once(own, makers, probe, expected)
        self.is_compiled = kernels is not None
        if kernels:
            self.addresses = [kernel.address for kernel in kernels]

    def raise_errors(self) -> None:
        if self._errors:
            raise self._own.failure(self._errors[0]) from self._errors[0]


def run(call: Callable[[], object], kernels: Sequence[OwnKernels]) -> None:
    """Make a call into the engine, and raise what the author's functions raised meanwhile."""
    if all(one.is_compiled for one in kernels):
        call()
        return
    with ThreadPoolExecutor(1) as aside:  # in the main thread Ctrl-C would land in a callback, and be lost there
        aside.submit(call).result()
    for one in kernels:
        one.raise_errors()


def _callback(work: Callable[[Task], None], errors: list[Exception]) -> Callable[[int, int, int], None]:
    def kernel(address: int, part: int, parts: int) -> None:
        if part or errors:
            return
        try:
            with np.errstate(all="ignore"):
                work(Task.at(address))
        except Exception as error:
            errors.append(error)

    return kernel


def _array(address: int, rows: int, columns: int) -> Floats:
    numbers = (ctypes.c_float * (rows * columns)).from_address(address)
    return np.ndarray((rows, columns), np.float32, memoryview(numbers))


def _results(addresses: Sequence[int], probe: Task) -> Floats:
    """All the numbers that each kernel leaves in a copy of the probe."""
    results = []
    for address in addresses:
        copies = [np.append(matrix, np.zeros(LANES, np.float32)) for matrix in probe[:4]]  # with spare room
        words = [(copy.ctypes.data, *matrix.shape, 0) for copy, matrix in zip(copies, probe[:4], strict=True)]
        task = np.append(np.array(words, np.int64), probe.option)
        _Kernel(address)(task.ctypes.data, 0, 1)
        results += copies
    return np.concatenate(results)


def _compile_once(own: Own, makers: Sequence[Function], probe: Task, expected: Floats) -> list[Any] | None:
    """A worker gets a new copy of the functions with each job, so they are known by code, constants and values."""

    def agrees(kernels: list[Any]) -> bool:
        """Truth values, for one, add up differently in NumPy."""
        results = _results([kernel.address for kernel in kernels], probe)
        return np.allclose(results, expected, rtol=1e-5, atol=1e-6, equal_nan=True)

    constants = own.constants()  # which Numba writes into the machine code
    # Compiled code could not pass an error on, and checks no index.
    if any(map(_can_raise, own.functions)) or any(isinstance(constant, np.ndarray) for constant in constants):
        return None
    key = expected.tobytes(), repr(constants), *(getattr(function, "__code__", None) for function in own.functions)
    with _compiling:
        if key not in _compiled:
            attempts = (_attempt(make, own.functions) for make in makers)
            _compiled[key] = next((kernels for kernels in attempts if kernels and agrees(kernels)), None)
        return _compiled[key]


def _attempt(make: Function, functions: Sequence[Function]) -> list[Any] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            jitted = [
                one if isinstance(one, np.ufunc) else numba.njit(forceinline=True, **OPTIONS)(one) for one in functions
            ]
            return [numba.cfunc(KERNEL_SIGNATURE, **OPTIONS)(kernel) for kernel in make(*jitted)]
    except Exception:  # Numba has many ways to say no
        return None


def _can_raise(function: Function) -> bool:
    return hasattr(function, "__code__") and any(
        step.opname == "RAISE_VARARGS" for step in dis.get_instructions(function)
    )
