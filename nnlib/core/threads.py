"""Taking turns with Numba's threads."""

# mypy: disallow-untyped-calls=False

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numba

# GNU OpenMP's idle threads spin for milliseconds, which on a busy machine keeps a core from the thread they wait for.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")

_in_use = threading.Lock()
_home: int | None = None  # the process that started the threads


@contextmanager
def claim(wanted: int) -> Iterator[int]:
    """How many threads the caller may use. Not every kind of Numba's serves two callers at once, or survives a fork."""
    global _home
    if wanted < 2 or _home not in (None, os.getpid()) or not _in_use.acquire(blocking=False):
        yield 1
        return
    _home = os.getpid()
    before = numba.get_num_threads()
    try:
        numba.set_num_threads(min(wanted, before))
        yield min(wanted, before)
    finally:
        numba.set_num_threads(before)
        _in_use.release()
