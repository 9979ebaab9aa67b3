"""How the hot loops are handed to Numba."""

# mypy: disallow-untyped-calls=False

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.codegen import get_host_cpu_features
from numba.extending import register_jitable

Function = Callable[..., Any]

# Numba notices a change to a function's own file, but not to the files of what it calls, such as an optimizer's rule.
_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
_jitable: Function = register_jitable

# On Intel's processors LLVM uses only half of each AVX-512 vector, unless told otherwise before Numba's first use.
_config: Any = numba.config
if _config.CPU_FEATURES is None and "+avx512f" in (_features := get_host_cpu_features()):
    _config.CPU_FEATURES = f"{_features},-prefer-256-bit"


def compiled(function: Function, signature: Any = None, parallel: bool = False) -> Function:
    """Compile on first use, or at once for a signature. Run without the GIL, and keep the code for later processes."""
    function.__qualname__ += f"_{_SOURCES.hexdigest()[:8]}"  # names the cache file
    options: Any = {"nogil": True, "error_model": "numpy", "parallel": parallel}
    try:
        return cast(Function, numba.njit(signature, cache=True, **options)(function))
    except RuntimeError:  # neither the installation nor the user's cache is writable: compile every time
        return cast(Function, numba.njit(signature, **options)(function))


def threaded(function: Function, signature: Any = None) -> Function:
    """`compiled`, with its `prange` loop shared among threads."""
    return compiled(function, signature, parallel=True)


def helper(function: Function) -> Function:
    """A part of a compiled function, written out wherever it is called. It rounds exactly as it is written."""
    return cast(Function, _jitable(forceinline=True, error_model="numpy", fastmath=False)(function))


def fused(function: Function) -> Function:
    """A `helper` in which a multiplication and the addition that follows may be one instruction."""
    return cast(Function, _jitable(forceinline=True, error_model="numpy", fastmath={"contract"})(function))
