"""Reading the time in compiled code."""

import ctypes
import sys
import time
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nnlib.engine.extensions.compiling import helper


@intrinsic(prefer_literal=True)
def _ask(_: Any, name: Any, clock: Any) -> Any:
    """The two integers that a C function writes. It is given the clock's number first, unless that is None."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        reading = cgutils.alloca_once(builder, context.get_value_type(signature.return_type), zfill=True)
        arguments = [reading] if clock == types.none else [builder.trunc(given[1], ir.IntType(32)), reading]
        kind = ir.FunctionType(ir.IntType(32), [one.type for one in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name.literal_value), arguments)
        return builder.load(reading)

    return types.UniTuple(types.int64, 2)(name, clock), generate


# A thread's own clock stands still while other programs have its core. On Windows it ticks too slowly for an epoch.
if sys.platform == "win32":
    _kernel, _frequency = ctypes.windll.kernel32, ctypes.c_int64()
    _kernel.QueryPerformanceFrequency(ctypes.byref(_frequency))
    _TICK = 1 / _frequency.value
    binding.add_symbol("QueryPerformanceCounter", ctypes.cast(_kernel.QueryPerformanceCounter, ctypes.c_void_p).value)

    @helper
    def now(threads: int) -> Any:
        return _ask("QueryPerformanceCounter", None)[0] * _TICK

else:
    _THREAD, _WALL = time.CLOCK_THREAD_CPUTIME_ID, time.CLOCK_MONOTONIC

    @helper
    def now(threads: int) -> Any:
        seconds, nanoseconds = _ask("clock_gettime", _THREAD if threads == 1 else _WALL)
        return seconds + nanoseconds * 1e-9
