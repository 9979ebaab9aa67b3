"""Sharing a compiled loop among Numba's threads."""

# mypy: disallow-untyped-calls=False

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numba

from nnlib.core.compiling import helper

WORTH_A_THREAD = 400_000  # multiplications, or work that takes as long

Span = tuple[int, int]  # from, and up to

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


def parts_for(work: int, threads: int) -> int:
    """Into how many parts, one a thread, so many multiplications are worth cutting."""
    return 1 if work < 2 * WORTH_A_THREAD else min(threads, work // WORTH_A_THREAD)


@helper
def cut(length: int, unit: int, part: int, parts: int) -> Span:
    """One of so many even parts of a length, cut at whole units."""
    units = (length + unit - 1) // unit
    return units * part // parts * unit, min(units * (part + 1) // parts * unit, length)
