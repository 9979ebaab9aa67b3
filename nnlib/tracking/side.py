"""The one process in which MLflow runs, so that its import, its chatter and its hangs stay out of the user's."""

import atexit
import gc
import os
import shutil
import tempfile
import threading
from concurrent.futures import BrokenExecutor
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from nnlib.common.errors import InputError, NnlibError
from nnlib.tracking.place import Place

TASK_SECONDS = 60.0  # for what has no timeout of its own; a task takes a second or less


class TrackingError(NnlibError):
    """MLflow cannot be used; the message is the cause, with no password in it."""


class BusyError(NnlibError):
    """Another command is publishing the same study."""


class _Side:
    def __init__(self) -> None:
        self._pool: Any = None
        self._lock = threading.Lock()

    def call(self, place: Place, task: str, *arguments: Any) -> Any:
        """Run a function of `session` there, and wait for its result."""
        from nnlib.common.processes import spawn_pool

        with self._lock:
            try:
                self._pool = self._pool or spawn_pool(1)
                future = self._pool.submit(_run, place, task, *arguments)
            except BrokenExecutor:  # it died while idle
                self._pool = spawn_pool(1)
                future = self._pool.submit(_run, place, task, *arguments)
        try:
            return future.result(TASK_SECONDS)
        except TimeoutError:
            raise TrackingError(f"no answer in {TASK_SECONDS:g} s") from None
        except BrokenExecutor:
            raise TrackingError("its process was killed") from None

    def kill(self) -> None:
        """End the process, and with it its locks and connections. The next call starts another."""
        with self._lock:
            pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(kill_workers=True)


SIDE = _Side()
atexit.register(SIDE.kill)  # a pool that outlives loky's modules complains as it goes


def fetch_model(uri: str, workspace: Path) -> Path:
    """The .npz behind a runs:/ or models:/ address, in a folder that lasts until this interpreter ends."""
    place = Place.of(workspace)
    if place.database and not place.database.exists():
        raise InputError(f"Cannot fetch {uri}: there is no {place.database}. Give the workspace that logged it.")
    folder = Path(tempfile.mkdtemp(prefix="nnlib-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    try:
        return Path(SIDE.call(place, "download", uri, folder))
    except NnlibError as error:
        raise InputError(f"Cannot fetch {uri}: {error}.") from None


def _run(place: Place, task: str, *arguments: Any) -> Any:
    from filelock import Timeout

    for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
        del os.environ[name]
    os.environ.update(place.environment, MLFLOW_TRACKING_URI=place.uri)
    try:
        return getattr(_session(), task)(place, *arguments)
    except Timeout:
        raise BusyError from None
    except NnlibError:
        raise
    except Exception as error:  # as text: unpickling MLflow's own errors would import it
        raise TrackingError(place.cause(error)) from None


@cache
def _session() -> ModuleType:
    with Path(os.devnull).open("w") as nowhere:
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
    from nnlib.tracking import session

    gc.freeze()
    atexit.register(os._exit, 0)  # all is committed, and the user need not wait while MLflow is taken apart
    return session
