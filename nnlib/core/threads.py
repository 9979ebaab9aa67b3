"""Taking turns with Numba's threads."""

# mypy: disallow-untyped-calls=False

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numba

from nnlib.core.tiles import parts_for

# GNU OpenMP's idle threads spin for milliseconds, which on a busy machine keeps a core from the thread they wait for.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")

WORTH_A_QUEUE = 150_000_000  # multiplications. Without OpenMP or TBB, Numba falls back on a queue that is slow to wake

_in_use = threading.Lock()
_home: int | None = None  # the process that started the threads


@contextmanager
def claim(threads: int, work: int) -> Iterator[int]:
    """How many threads to use, up to `threads`, where the largest product takes `work` multiplications.

    Not every kind of Numba's threads serves two callers at once or survives a fork, so those cases get one.
    """
    global _home
    wanted = parts_for(work, threads)
    if wanted == 1 or _home not in (None, os.getpid()) or not _in_use.acquire(blocking=False):
        yield 1
        return
    try:
        _home, available = os.getpid(), numba.get_num_threads()
        too_small = numba.threading_layer() == "workqueue" and work < WORTH_A_QUEUE  # type: ignore[attr-defined]
        numba.set_num_threads(1 if too_small else min(wanted, available))
        try:
            yield numba.get_num_threads()
        finally:
            numba.set_num_threads(available)
    finally:
        _in_use.release()
