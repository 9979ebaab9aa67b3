"""Where jobs run: on threads of this process, as the engine releases the GIL. `cluster` offers the same on Dask."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, Protocol
from weakref import WeakSet

from nnlib import engine
from nnlib.common.errors import InputError, NnlibError
from nnlib.common.system import machine
from nnlib.core.own import Own
from nnlib.execution.folds import Data
from nnlib.execution.jobs import Outcome, Starts, work

Pending = Future[list[Outcome]]


class Workers(Protocol):
    count: int
    memory: int  # bytes that any one job may take, and so may any jobs together
    memory_each: int  # bytes that all jobs may take at once, however many are submitted

    def check(self, own: Own) -> None:
        """Refuse one that cannot get there."""

    def submit(self, data: Data, starts: Starts) -> Pending: ...

    def result(self, pending: Pending) -> list[Outcome]: ...

    def require_alive(self) -> None:
        """Fail if what was submitted will never end."""

    def close(self) -> None:
        """Abandon whatever is unfinished."""


def start_workers(count: int | None, scheduler: Any, say: Callable[[str], object]) -> Workers:
    if count is not None and count < 1:
        raise InputError(f"workers is 1 or more, not {count}.")
    if scheduler is None:
        return Threads(count, say)
    try:
        from nnlib.execution.cluster import DaskWorkers
    except ImportError as error:
        raise NnlibError('A scheduler needs Dask. In nnlib\'s folder: pip install ".[dask]"') from error
    return DaskWorkers(scheduler)


class Threads:
    """One a core, for as long as there is work. They are daemons: a ThreadPoolExecutor would hold up Ctrl-C."""

    memory_each = 0

    def __init__(self, count: int | None, say: Callable[[str], object]) -> None:
        self.count = min(count or machine.cores(), machine.cores())
        self.memory = machine.memory()
        self._say = say
        self._prepared: list[list[Own]] = []
        self._queue: deque[tuple[Pending, Data, Starts]] = deque()
        self._submitted: WeakSet[Pending] = WeakSet()
        self._lock = threading.Lock()
        self._busy = 0

    def check(self, own: Own) -> None:
        pass

    def submit(self, data: Data, starts: Starts) -> Pending:
        pending = Pending()
        with self._lock:
            # Not on a worker: imports on two threads can deadlock, and compiling swaps the process's warning filters.
            for job, _ in starts:
                if (own := job.settings.own()) not in self._prepared:
                    engine.prepare(self._say, job.settings)
                    self._prepared.append(own)
            self._submitted.add(pending)
            self._queue.append((pending, data, starts))
            if self._busy < self.count:
                self._busy += 1
                threading.Thread(target=self._serve, name="nnlib-worker", daemon=True).start()
        return pending

    def result(self, pending: Pending) -> list[Outcome]:
        return pending.result()

    def require_alive(self) -> None:
        pass

    def close(self) -> None:
        for pending in list(self._submitted):
            pending.cancel()

    def _serve(self) -> None:
        if sys.platform == "linux":  # there it holds for this thread alone
            os.nice(10)  # training can use any core, so it gives way to MLflow and drawing, which have one each
        while True:
            with self._lock:
                if not self._queue:
                    self._busy -= 1
                    return
                pending, data, starts = self._queue.popleft()
            with suppress(InvalidStateError):  # it is never marked as running, so that it can be cancelled meanwhile
                try:
                    pending.set_result(work(data, starts, pending.cancelled))
                except BaseException as error:
                    pending.set_exception(error)
