"""Sharing a kernel's task among Numba's threads."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numba

from nnlib.engine.compiling import compiled
from nnlib.engine.matrices import SHARE_SIGNATURE, WORKSPACE, cast
from nnlib.engine.program import cache_guard

WORTH_A_QUEUE = (
    500_000_000  # operations a step. Without OpenMP or TBB, Numba falls back on a queue that is slow to wake
)

_in_use = threading.Lock()
_home: int | None = None  # the process that started the threads


def _share(address: int, parts: int) -> None:
    for part in numba.prange(parts):
        cast(address, WORKSPACE).kernel(address, numba.intp(part), parts)


@cache
def share() -> Any:
    """Compiled on demand, as that starts the threads. A study's workers never need them."""
    numba.get_num_threads()
    with cache_guard():
        return compiled(_share, SHARE_SIGNATURE, parallel=True, _nrt=True)


@contextmanager
def claim(threads: int, operations: int) -> Iterator[int]:
    """How many threads to use, up to `threads`, for steps of so many operations.

    Not every kind of Numba's threads serves two callers at once or survives a fork, so those cases get one.
    """
    global _home
    if _home not in (None, os.getpid()) or not _in_use.acquire(blocking=False):
        yield 1
        return
    try:
        _home, available = os.getpid(), numba.get_num_threads()
        is_too_small = numba.threading_layer() == "workqueue" and operations < WORTH_A_QUEUE
        numba.set_num_threads(1 if is_too_small else min(threads, available))
        try:
            yield numba.get_num_threads()
        finally:
            numba.set_num_threads(available)
    finally:
        _in_use.release()
