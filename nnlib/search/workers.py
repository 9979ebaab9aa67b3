"""Where jobs run: processes on this machine. `cluster` offers the same on Dask."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np

from nnlib.common import machine
from nnlib.common.files import replacing
from nnlib.common.processes import spawn_pool
from nnlib.search.jobs import Data

Answer = TypeVar("Answer")
PROCESS_BYTES = 200_000_000  # an interpreter with NumPy and Numba


class Workers(Protocol):
    count: int
    memory: int  # bytes for the stacks that run at once
    lost: tuple[type[BaseException], ...]  # what a future raises when its worker died

    def share(self, data: Data, folder: Path) -> None:
        """Make `data` the first argument of all that is submitted from now on."""

    def submit(self, function: Callable[..., Answer], *arguments: Any) -> Future[Answer]: ...

    def reset(self) -> None:
        """Abandon whatever runs. The next `submit` works again."""

    def close(self) -> None: ...


class LocalWorkers:
    """One process a core. They map the data from one file, so that it is in memory once."""

    lost: tuple[type[BaseException], ...] = (BrokenExecutor,)
    _pools: ClassVar[dict[int, Any]] = {}  # kept between studies: starting one takes a second

    def __init__(self, count: int | None) -> None:
        free = machine.memory()
        self.count = max(1, min(count or machine.cores(), machine.cores(), free // (4 * PROCESS_BYTES)))
        self.memory = free - self.count * PROCESS_BYTES
        self._shared: tuple[Path, Data] | None = None

    def share(self, data: Data, folder: Path) -> None:
        with replacing(folder / "inputs.npy") as scratch:
            np.save(scratch, data.inputs)
        self._shared = folder / "inputs.npy", replace(data, inputs=data.inputs[:0].copy())

    def submit(self, function: Callable[..., Answer], *arguments: Any) -> Future[Answer]:
        if self.count not in self._pools:
            self.reset()
            self._pools[self.count] = spawn_pool(self.count, gives_way=True)
        future: Future[Answer] = self._pools[self.count].submit(_with_data, self._shared, function, *arguments)
        return future

    def reset(self) -> None:
        while self._pools:
            self._pools.popitem()[1].shutdown(kill_workers=True)

    def close(self) -> None:
        self._shared = None


def _with_data(shared: tuple[Path, Data], function: Callable[..., Answer], *arguments: Any) -> Answer:
    path, data = shared
    return function(replace(data, inputs=np.asarray(np.load(path, mmap_mode="r"))), *arguments)
