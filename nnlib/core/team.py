"""Threads that share out one compiled loop at a time.

A step hands out a dozen jobs, some only microseconds long, and waking a thread takes longer than that. So helpers
watch a board in compiled code, without the GIL. The caller does any part that no helper has taken, which makes a
helper that naps, or that has lost its core, harmless.
"""

# mypy: disallow-untyped-calls=False

import threading
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nnlib.core.activations import Array, Floats
from nnlib.core.compiling import Function, compiled, helper, instruction, routine
from nnlib.core.state import aligned_zeros
from nnlib.core.vectors import Pointer, ahead, start_of

_WORTH_A_THREAD = 400_000  # multiplications, or work that takes as long
_PATIENCE = 3_000_000  # looks at the board before a helper naps: about a millisecond
_NAP = 0.001  # seconds

# The board has a row for each part, long enough for no two to share a cache line.
_STATUS, _FUNCTION, _ARGUMENTS, _PARTS, _FAILED = range(5)
_FREE, _POSTED, _TAKEN = range(3)
_LOOPS: dict[str, Function] = {}
_intrinsic: Callable[[Function], Function] = intrinsic(prefer_literal=True)


class Team:
    """A context manager. The calling thread is one of the team; the others start when there is work for them."""

    def __init__(self, threads: int) -> None:
        self._threads = max(1, threads)
        self._board = np.zeros((self._threads, 16), np.int64)
        self._helpers: list[threading.Thread] = []
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        for thread in self._helpers:
            thread.join()

    def run(self, kernel: Function, work: int, *arguments: object) -> None:
        """Run an `in_parts` loop, on as many threads as the work deserves."""
        parts = 1
        if work >= 2 * _WORTH_A_THREAD:
            parts = min(self._threads, work // _WORTH_A_THREAD)
            for part in range(len(self._helpers) + 1, parts):
                self._helpers.append(threading.Thread(target=self._help, args=(part,), daemon=True))
                self._helpers[-1].start()
        kernel(self._board, parts, arguments)

    def _help(self, part: int) -> None:
        while not self._closed.wait(_NAP):
            _watch(self._board, part)


class Desk:
    """One layer's place in the team: it runs loops, and keeps the arrays that they write to from step to step.

    Memory that always serves one purpose stays in the cache of the thread that writes it.
    """

    def __init__(self, team: Team) -> None:
        self.run = team.run
        self._arrays: dict[str, Floats] = {}

    def array(self, purpose: str, shape: tuple[int, ...]) -> Floats:
        """Room for a result, which the next result for this purpose will overwrite."""
        array = self._arrays.get(purpose)
        if array is None or array.shape != shape:
            array = self._arrays[purpose] = aligned_zeros(shape)
        return array


def in_parts(loop: Function) -> Function:
    """Compile `loop(*arguments, part, parts)` for `Team.run`. No two parts may write to the same place."""
    name = f"{loop.__module__}.{loop.__name__}"
    _LOOPS[name] = routine(loop)

    def kernel(board: Array, parts: int, arguments: Any) -> Any:
        function, address = _job(name, arguments)
        _share_out(board, function, address, parts)
        return len(arguments)  # using them here keeps them alive until every part is done

    kernel.__qualname__ = loop.__name__
    return compiled(kernel)


@instruction(lambda pointer: types.int64)
def _read(builder: Any, returned: Any, pointer: Pointer) -> Any:
    return builder.load_atomic(pointer, "acquire", 8, typ=returned)


@instruction(lambda *_: types.boolean)
def _swap(builder: Any, returned: Any, pointer: Pointer, expected: Any, new: Any) -> Any:
    """Atomically replace `expected` by `new`. Says whether it was there."""
    return builder.extract_value(builder.cmpxchg(pointer, expected, new, "seq_cst"), 1)


def _job_signature(context: Any) -> Any:
    return context.call_conv.get_function_type(types.none, [types.intp] * 3)


@_intrinsic
def _job(typing: Any, name: Any, arguments: Any) -> Any:
    """The addresses of a function (arguments' address, part, parts) that runs the named loop, and of its arguments."""
    loop = typing.resolve_value_type(_LOOPS[name.literal_value])
    loop_signature = typing.resolve_function_type(loop, (*arguments, types.intp, types.intp), {})

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = cgutils.alloca_once_value(builder, values[1])
        function = ir.Function(builder.module, _job_signature(context), builder.module.get_unique_name("job"))
        function.linkage = "internal"
        inside = ir.IRBuilder(function.append_basic_block())
        address, part, parts = context.call_conv.get_arguments(function)
        unpacked = cgutils.unpack_tuple(inside, inside.load(inside.inttoptr(address, stored.type)))
        context.get_function(loop, loop_signature)(inside, [*unpacked, part, parts])
        context.call_conv.return_native_none(inside)
        return cgutils.pack_array(
            builder, [builder.ptrtoint(pointer, cgutils.intp_t) for pointer in (function, stored)]
        )

    return types.UniTuple(types.intp, 2)(name, arguments), generate


@_intrinsic
def _fails(typing: Any, function: Any, arguments: Any, part: Any, parts: Any) -> Any:
    """Call a job's function. Says whether it raised."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = builder.inttoptr(values[0], _job_signature(context).as_pointer())
        status, _ = context.call_conv.call_function(builder, callee, types.none, [types.intp] * 3, values[1:])
        return status.is_error

    return types.boolean(*[types.intp] * 4), generate


@helper
def _take(board: Array, part: int) -> bool:
    """Do a part, if it is still there to be done."""
    row = ahead(start_of(board), part * board.shape[1])
    if _read(row) != _POSTED or not _swap(row, _POSTED, _TAKEN):
        return False
    row[_FAILED] = _fails(row[_FUNCTION], row[_ARGUMENTS], part, row[_PARTS])
    _swap(row, _TAKEN, _FREE)
    return True


@helper
def _share_out(board: Array, function: int, arguments: int, parts: int) -> None:
    for part in range(1, parts):
        row = ahead(start_of(board), part * board.shape[1])
        row[_FUNCTION], row[_ARGUMENTS], row[_PARTS] = function, arguments, parts
        _swap(row, _FREE, _POSTED)
    failures = int(_fails(function, arguments, 0, parts))
    for part in range(1, parts):
        _take(board, part)
    for part in range(1, parts):
        row = ahead(start_of(board), part * board.shape[1])
        while _read(row) != _FREE:
            pass
        failures += row[_FAILED]
    if failures:
        raise MemoryError  # asking for scratch space is all that can fail


@compiled
def _watch(board: Array, part: int) -> None:
    """Do this helper's part of each job, until none has come for a while."""
    patience = 1
    while patience:
        patience = _PATIENCE if _take(board, part) else patience - 1
