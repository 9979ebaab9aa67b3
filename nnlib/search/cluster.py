"""Workers on a Dask cluster."""

import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from nnlib.common.errors import NnlibError
from nnlib.search.jobs import Data
from nnlib.search.workers import Answer

_PATIENCE = 10  # seconds


class _DataPlugin(WorkerPlugin):
    """A plugin reaches each worker once, late and restarted ones too. Scattered data is dropped and sent again."""

    def __init__(self, data: Data) -> None:
        self.data = data


class DaskWorkers:
    lost: tuple[type[BaseException], ...] = (KilledWorker, CancelledError)  # all is cancelled with the scheduler

    def __init__(self, scheduler: Any) -> None:
        self._owns_client = isinstance(scheduler, str)
        try:
            self._client: Any = (
                Client(scheduler, timeout=_PATIENCE, set_as_default=False) if self._owns_client else scheduler
            )
        except (OSError, ValueError) as error:
            raise NnlibError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError as error:
            address = self._client.scheduler_info()["address"]
            raise NnlibError(f"The Dask scheduler has no workers. Start some: dask worker {address}") from error
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        self.count: int = sum(worker["nthreads"] for worker in workers)
        self.memory: int = sum(worker["memory_limit"] or 2**50 for worker in workers)
        self._executor = self._client.get_executor(pure=False)
        self._plugin = ""

    def share(self, data: Data, folder: Path) -> None:
        self._unshare()
        self._plugin = f"nnlib-data-{uuid.uuid4().hex}"
        self._client.register_plugin(_DataPlugin(data), name=self._plugin)

    def submit(self, function: Callable[..., Answer], *arguments: Any) -> Future[Answer]:
        if self._client.status != "running":
            raise NnlibError("The Dask scheduler is gone. What was finished is kept: start it, and run this again.")
        future: Future[Answer] = self._executor.submit(_with_data, self._plugin, function, *arguments)
        return future

    def reset(self) -> None:
        if self._client.status == "running":
            self._executor.shutdown(wait=False)
            self._executor = self._client.get_executor(pure=False)

    def close(self) -> None:
        if self._client.status == "running":
            self._unshare()
        if self._owns_client:
            self._client.close()

    def _unshare(self) -> None:
        if self._plugin:
            self._client.unregister_worker_plugin(self._plugin)
            self._plugin = ""


def _with_data(plugin: str, function: Callable[..., Answer], *arguments: Any) -> Answer:
    holder = get_worker().plugins[plugin]
    assert isinstance(holder, _DataPlugin)
    return function(holder.data, *arguments)
