"""Sharing a kernel's task among Numba's threads."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import numba

from nnlib.engine.extensions.compiling import compiled
from nnlib.engine.extensions.matrices import SHARE_SIGNATURE, WORKSPACE, cast
from nnlib.engine.program import cache_guard

_PATIENCE = 20  # times as long as cores were missing, before all are tried again
_LEAST_SECONDS = 0.25 if sys.platform == "win32" else 0.0  # to judge by: there, processor time ticks 64 times a second

_in_use = threading.Lock()
_home: int | None = None  # the process that started the threads
with suppress(ValueError):  # none have been started
    if (_parent := multiprocessing.parent_process()) and numba.threading_layer():
        _home = _parent.pid  # perhaps for the user's own code, before a fork


def _share(address: int, parts: int) -> None:
    for part in numba.prange(parts):
        cast(address, WORKSPACE).kernel(address, numba.intp(part), parts)


@cache
def share() -> Any:
    """Compiled on demand, as that starts the threads. A study's workers never need them."""
    numba.get_num_threads()
    with cache_guard():
        return compiled(_share, SHARE_SIGNATURE, parallel=True, _nrt=True)


class Team:
    """Up to so many threads, and fewer while other programs have the cores.

    Threads wait for each other many times a step, so one that has lost its core makes all slower than one alone.
    """

    def __init__(self) -> None:
        self._free, self._until = 1, 0.0
        self._seconds = self._worked = 0.0  # of the calls that are not yet judged

    @contextmanager
    def claim(self, threads: int) -> Iterator[int]:
        """How many to use for one call. Some of Numba's threads fail a second caller or a fork: those get one."""
        global _home
        started, worked = time.perf_counter(), time.process_time()
        threads = threads if started >= self._until else min(threads, self._free)
        if threads == 1 or _home not in (None, os.getpid()) or not _in_use.acquire(blocking=False):
            yield 1
            return
        _home, available = os.getpid(), numba.get_num_threads()
        try:
            numba.set_num_threads(threads := min(threads, available))
            yield threads
        finally:
            numba.set_num_threads(available)
            _in_use.release()
        self._seconds += (ended := time.perf_counter()) - started
        self._worked += time.process_time() - worked
        if self._seconds > _LEAST_SECONDS:
            if (cores := self._worked / self._seconds) < 0.8 * threads:
                self._free = max(1, int(cores))
                self._until = ended + _PATIENCE * self._seconds * (1 - cores / threads)
            self._seconds = self._worked = 0.0


TEAM = Team()
