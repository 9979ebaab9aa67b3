"""How functions are handed to Numba."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import lower_builtin, overload, register_jitable, type_callable

from nnlib.engine.cache import SOURCES

Function = Callable[..., Any]

# Compiled code owns no memory, so it counts no references.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
TWINS: set[Function] = set()  # the functions that have one


def compiled(function: Function, signature: Any, variant: str = "", **options: Any) -> Any:
    """Machine code that can be called by its address. It is compiled once, and not again within each caller."""
    function.__qualname__ = f"{function.__name__}{variant}_{SOURCES}"  # names its file in the cache
    try:
        return numba.cfunc(signature, cache=True, **OPTIONS | options)(function)
    except RuntimeError:  # neither the installation nor the user's cache is writable: compile every time
        return numba.cfunc(signature, **OPTIONS | options)(function)


def helper(function: Function) -> Function:
    """Let compiled code call a function, which is written out wherever it is called."""
    register_jitable(forceinline=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    return function


def twin_of(original: Function, *kinds: type) -> Callable[[Function], Function]:
    """Compiled code calls this in place of `original`; if `kinds` are given, only for arguments of those types."""

    def register(twin: Function) -> Function:
        def choose(*given: Any) -> Function | None:
            return twin if all(map(isinstance, given, kinds)) else None

        options = {"forceinline": True, "no_cfunc_wrapper": True, **OPTIONS}
        TWINS.add(original)
        overload(original, jit_options=options, strict=False)(choose)
        return twin

    return register


def define(function: Function, arguments: int, kind: type, generate: Function) -> None:
    """Extend an operator or a NumPy function to a type of ours. Beside one of those, plain numbers may stand."""

    def result(*given: Any) -> Any:
        ours = {one for one in given if isinstance(one, kind)}
        fits = len(ours) == 1 and all(one in ours or isinstance(one, numba.types.Number) for one in given)
        return ours.pop() if fits else None

    typer = [lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c)][arguments - 1]
    type_callable(function)(lambda context: typer)
    for ours in range(1, 2**arguments):
        lower_builtin(function, *(kind if ours >> at & 1 else numba.types.Number for at in range(arguments)))(generate)
