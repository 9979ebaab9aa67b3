"""How the tuned loops are handed to Numba."""

# mypy: disallow-untyped-calls=False

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Function = Callable[..., Any]

# Numba notices a change to a function's own file, but not to the files of what it calls, such as an optimizer's rule.
_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def compiled(function: Function) -> Function:
    """Compile on first use, run without the GIL, and keep the machine code for later processes."""
    function.__qualname__ += f"_{_SOURCES.hexdigest()[:8]}"  # names the cache file
    kernel: Any = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # neither the installation nor the user's cache is writable: compile every time
        kernel.enable_caching()
    return cast(Function, kernel)


def helper(function: Function) -> Function:
    """A part of a compiled function, written out wherever it is called."""
    return _part(function, forceinline=True)


def routine(function: Function) -> Function:
    """A large part of a compiled function. On its own, it has the registers to itself."""
    return _part(function, forceinline=False)


def _part(function: Function, forceinline: bool) -> Function:
    # Python never calls a part; and it makes no arrays, so it need not count references to them.
    options: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "forceinline": forceinline}
    return cast(Function, numba.njit(function, error_model="numpy", **options))


def instruction(result: Function) -> Callable[[Function], Function]:
    """Let compiled code call `emit(builder, result's LLVM type, *arguments)`, which writes LLVM instructions.

    `result` gives the result's Numba type from those of the arguments.
    """

    def decorate(emit: Function) -> Function:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            value = emit(
                builder, context.get_value_type(signature.return_type), *cgutils.unpack_tuple(builder, packed[0])
            )
            return context.get_dummy_value() if value is None else value

        def typed(_: Any, *given: Any) -> Any:
            kinds = [types.unliteral(kind) for kind in given]
            return result(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        typed.__name__ = emit.__name__
        return intrinsic(typed)

    return decorate


def like_first(kind: Any, *_: Any) -> Any:
    return kind


def nothing(*_: Any) -> Any:
    return types.none


def call(builder: Any, name: str, returned: Any, *arguments: Any) -> Any:
    """Call one of LLVM's intrinsic functions, or one of Python's C functions."""
    signature = ir.FunctionType(returned, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)
