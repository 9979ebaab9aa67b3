"""The engine as machine code: the core's own functions, and the twins of its primitives. Importing it loads Numba."""

import ctypes
import inspect
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numba import types
from numba.core.caching import FunctionCache

from nnlib.core import ACTIVATIONS, activations, augment, layers, losses, optimizers, ramps, randomness, training
from nnlib.engine import epochs
from nnlib.engine.cache import guarded
from nnlib.engine.extensions.compiling import TWINS, compiled, helper
from nnlib.engine.extensions.matrices import KERNEL, KERNEL_SIGNATURE
from nnlib.engine.extensions.mirror import LOSS_SIGNATURE
from nnlib.engine.twins import batches, elementwise, products, reductions, resampling

# Whatever has no twin is compiled as it is written.
for _module in (training, layers, losses, activations, optimizers, randomness, augment, ramps):
    for _function in vars(_module).values():
        if inspect.isfunction(_function) and _function.__module__ == _module.__name__ and _function not in TWINS:
            helper(_function)

KERNELS = {
    "narrow_product": products.narrow_product,
    "wide_product": products.wide_product,
    "sparse_sums": batches.sparse_sums,
    "sparse_gradient": batches.sparse_gradient,
    "take": batches.take_rows,
    "resample": resampling.resample_images,
    "arithmetic": elementwise.arithmetic,
    "uniform": elementwise.draw_uniform,
    "column_sums": reductions.sum_columns,
    "log_softmax": reductions.log_softmax_rows,
}
_lock = threading.Lock()
_program: "Program | None" = None


@dataclass(frozen=True)
class Program:
    code: dict[Any, Any]  # kept, so that the addresses stay good; by the function that it runs, or an entry's name
    addresses: dict[Any, int]
    take_steps: Callable[..., None]  # called through ctypes, which lets go of the GIL
    score: Callable[..., None]
    list_rows: Callable[..., None]


def load(say: Callable[[str], object] = lambda text: print(text, file=sys.stderr)) -> Program:
    """From Numba's cache, or else compiled."""
    global _program
    with _lock:
        if _program is None:
            with cache_guard():
                _program = _build(say)
        return _program


def cache_guard() -> AbstractContextManager[None]:
    with suppress(RuntimeError):  # nowhere is writable
        return guarded(*(Path(FunctionCache(one).cache_path) for one in (_build, products.narrow_product)))
    return nullcontext()


def _build(say: Callable[[str], object]) -> Program:
    code: dict[Any, Any] = {"list_rows": compiled(batches.list_rows, batches.LIST_ROWS_SIGNATURE)}
    if not code["list_rows"].cache_hits:
        say("Compiling the training engine for this processor. That takes some seconds, once.")
    code |= {kernel: compiled(kernel, KERNEL_SIGNATURE) for kernel in KERNELS.values()}
    for one in ACTIVATIONS.values():
        formulas = one.function, one.derivative
        for formula, kernel in zip(formulas, elementwise.activation_kernels(*formulas), strict=True):
            code[formula] = compiled(kernel, KERNEL_SIGNATURE, f"_{one.name}")
    for rule, moments in optimizers.MOMENTS.items():
        code[rule] = compiled(elementwise.rule_kernel(rule, moments), KERNEL_SIGNATURE, f"_{rule.__name__}")
    for name, loss in losses.LOSSES.items():
        code[loss] = compiled(_calling(loss), LOSS_SIGNATURE, f"_{name}")
    code["score"] = compiled(epochs.score, KERNEL_SIGNATURE)
    code["take_steps"] = compiled(epochs.take_steps, types.void(types.intp, types.intp, types.intp, KERNEL))
    addresses = {key: one.address for key, one in code.items()}
    entries = (("take_steps", 4), ("score", 3), ("list_rows", 7))
    callables = (ctypes.CFUNCTYPE(None, *[ctypes.c_ssize_t] * count)(addresses[name]) for name, count in entries)
    return Program(code, addresses, *callables)


def _calling(function: Callable[..., Any]) -> Callable[..., Any]:
    def loss(scores: Any, targets: Any) -> Any:
        return function(scores, targets)

    return loss
