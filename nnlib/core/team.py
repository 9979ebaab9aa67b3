"""Threads that share out one compiled loop at a time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

_WORTH_A_THREAD = 4_000_000  # multiplications


class Team:
    """A context manager. The calling thread is one of the team."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(max(1, threads - 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def run(self, kernel: Callable[..., None], work: int, *arguments: object) -> None:
        """Call `kernel(*arguments, part, parts)` for every part, on as many threads as the work deserves."""
        parts = min(self._threads, work // _WORTH_A_THREAD)
        if parts <= 1:
            return kernel(*arguments, 0, 1)
        others = [self._pool.submit(kernel, *arguments, part, parts) for part in range(1, parts)]
        kernel(*arguments, 0, parts)
        for other in others:
            other.result()
        return None
