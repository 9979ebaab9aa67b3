"""Workers on a Dask cluster."""

import asyncio
import uuid
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from distributed.protocol import pickle

from nnlib import engine
from nnlib.common.errors import InputError, NnlibError
from nnlib.common.system.versions import own_version
from nnlib.core.own import Own
from nnlib.execution.folds import Data
from nnlib.execution.jobs import Outcome, Starts, work
from nnlib.execution.workers import Pending

_PATIENCE = 10  # seconds
_LEASE_SECONDS = 5.0  # between two looks at whether the data is still wanted
_KEPT = "What was finished is kept"
_GONE = f"The Dask scheduler is gone. {_KEPT}: start it, and run this again."


class DaskWorkers:
    def __init__(self, scheduler: Any) -> None:
        self._owns_client = isinstance(scheduler, str)
        try:
            self._client: Any = (
                Client(scheduler, timeout=_PATIENCE, set_as_default=False) if self._owns_client else scheduler
            )
        except (OSError, ValueError) as error:
            raise NnlibError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
        self._executor = self._client.get_executor(pure=False)
        self._data: Data | None = None
        self._lease: Any = None
        try:
            workers = self._checked_workers()
        except BaseException:
            self.close()
            raise
        limits = [(worker["memory_limit"] or 2**50, worker["nthreads"]) for worker in workers]
        self.count: int = sum(threads for _, threads in limits)
        # Dask may give any job to any worker.
        self.memory: int = min(limit for limit, _ in limits)
        self.memory_each: int = min(limit // threads for limit, threads in limits)

    def check(self, own: Own) -> None:
        try:
            pickle.dumps(own)
        except Exception as error:  # pickling runs the author's code
            raise InputError(
                f"{own.title} cannot be sent to the workers, because of what it refers to: {error}."
            ) from error

    def require_alive(self) -> None:
        """A client that closes can leave its futures pending for ever."""
        if self._client.status != "running":
            raise NnlibError(_GONE)

    def submit(self, data: Data, starts: Starts) -> Pending:
        self.require_alive()
        if data is not self._data:
            self._withdraw_data()
            self._data, self._lease = data, self._client.submit(int, key=f"nnlib-data-{uuid.uuid4().hex}")
            self._lease.result()
            self._client.register_plugin(_DataPlugin(data, self._lease.key))
        pending: Pending = self._executor.submit(_work_there, self._lease.key, starts)
        return pending

    def result(self, pending: Pending) -> list[Outcome]:
        try:
            return pending.result()
        except CancelledError as error:
            raise NnlibError(_GONE) from error
        except KilledWorker as error:  # by now Dask has tried it on other workers
            raise NnlibError(f"Workers keep dying, perhaps for lack of memory. {_KEPT}: run this again.") from error

    def close(self) -> None:
        if self._client.status == "running":
            self._executor.shutdown(wait=False)
            self._withdraw_data()
        if self._owns_client:
            self._client.close()

    def _checked_workers(self) -> list[dict[str, Any]]:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError as error:
            address = self._client.scheduler_info()["address"]
            raise NnlibError(f"The Dask scheduler has no workers. Start some: dask worker {address}") from error
        try:
            self._client.run(_require_version, _version())
        except (ImportError, AttributeError) as error:
            raise NnlibError(f"A Dask worker lacks {_version()}. Install it there, and restart the worker.") from error
        return list(self._client.scheduler_info(n_workers=-1)["workers"].values())

    def _withdraw_data(self) -> None:
        if self._lease:
            with suppress(ValueError):  # an interruption came before the plugin did
                self._client.unregister_worker_plugin(self._lease.key)
            self._data = self._lease = None


class _DataPlugin(WorkerPlugin):
    """A plugin reaches each worker once, late and restarted ones too. Scattered data is dropped and sent again.

    But a plugin outlives its client, where a task does not. So this one leaves with the task that it is named after.
    """

    def __init__(self, data: Data, lease: str) -> None:
        self.data, self.name, self.version = data, lease, _version()

    def setup(self, worker: Any) -> None:
        self._watch = asyncio.ensure_future(self._leave_with_lease(worker.scheduler))

    def teardown(self, worker: Any) -> None:
        self._watch.cancel()

    async def _leave_with_lease(self, scheduler: Any) -> None:
        with suppress(OSError, ValueError):  # the scheduler has gone, or another worker was first
            while (await scheduler.get_task_status(keys=[self.name]))[self.name]:
                await asyncio.sleep(_LEASE_SECONDS)
            await scheduler.unregister_worker_plugin(name=self.name)


def _work_there(lease: str, starts: Starts) -> list[Outcome]:
    plugin = get_worker().plugins[lease]
    assert isinstance(plugin, _DataPlugin)
    _require_version(plugin.version)  # this worker may have joined late
    return work(plugin.data, starts)


def _version() -> str:
    return f"nnlib {own_version()} (engine {engine.VERSION})"


def _require_version(wanted: str) -> None:
    if _version() != wanted:
        raise NnlibError(f"A Dask worker has {_version()}, but this is {wanted}. Install the same on both.")
