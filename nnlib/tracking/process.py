"""The side process in which MLflow runs, so that its import, its chatter and its hangs stay out of the user's."""

import atexit
import faulthandler
import gc
import os
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from nnlib.common.errors import NnlibError
from nnlib.tracking.config import TrackingConfig, TrackingError

if TYPE_CHECKING:
    from nnlib.tracking.client.session import Session

T = TypeVar("T")

STALL_SECONDS = 60.0  # without progress; a step, such as one run or one page of a search, takes a second or two
IDLE_SECONDS = 60.0  # a loop of `train` calls imports MLflow once, and an idle notebook gets its memory back
_SLOWEST_UPLOAD = 20_000  # bytes a second

_idle: list["MlflowProcess"] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # the threads that talk to it are not forked


class BusyError(NnlibError):
    """Another command is publishing the same run."""


class MlflowProcess:
    """It has one user at a time, from `acquire` until `release` or `kill`."""

    def __init__(self) -> None:
        from nnlib.common.system.processes import spawn_pool

        self._pool = spawn_pool(1)
        self._expiry: threading.Timer | None = None

    @classmethod
    def acquire(cls) -> "MlflowProcess":
        with suppress(IndexError, BrokenExecutor):  # none is idle, or it died meanwhile
            process = _idle.pop()
            if process._expiry:  # else it is still loading
                process._expiry.cancel()
                process._pool.submit(int).result()
            return process
        return cls()

    def call(self, config: TrackingConfig, task: Callable[["Session"], T]) -> T:
        """Run `task` there and wait for its result. A lambda travels with the variables that it names."""
        try:
            result: T = self._pool.submit(_run, config, task, STALL_SECONDS).result()
        except BrokenExecutor:
            raise TrackingError(config.problem(f"it made no progress for {STALL_SECONDS:g} s, or was killed")) from None
        return result

    def recover(self) -> bool:
        """After a failure, make it let go of its locks and connections. It is killed if it cannot."""
        try:
            self._pool.submit(_abandon_session).result()
        except Exception:
            self.kill()
            return False
        return True

    def release(self) -> None:
        """Keep it a while for the next user. Its session must have been closed."""
        _kill_idle()
        self._expiry = threading.Timer(IDLE_SECONDS, _kill_idle)
        self._expiry.daemon = True
        _idle.append(self)
        self._expiry.start()

    def kill(self) -> None:
        """End the process, and with it its locks and connections."""
        if self._expiry:
            self._expiry.cancel()
        self._pool.shutdown(kill_workers=True)


def preload(workspace: Path) -> None:
    """Have MLflow imported while a command is still starting. Nothing is opened or written."""
    if not _idle:
        _idle.append(process := MlflowProcess())
        process._pool.submit(_preload, TrackingConfig.of(workspace))


@atexit.register  # a pool that outlives loky's modules complains as it goes
def _kill_idle() -> None:
    with suppress(IndexError):
        _idle.pop().kill()


class Watchdog:
    """Ends the side process when a task stalls. Work of any length goes on for as long as it resets the timer."""

    seconds = 0.0  # in other processes it never runs

    def reset(self, upload: Path | None = None) -> None:
        """An upload reports no progress, so it gets the time that its folder takes on a very slow line."""
        if self.seconds:
            extra = folder_size(upload) / _SLOWEST_UPLOAD if upload else 0
            faulthandler.dump_traceback_later(self.seconds + extra, exit=True)

    def stop(self) -> None:
        if self.seconds:
            faulthandler.cancel_dump_traceback_later()


watchdog = Watchdog()


def folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*"))


def _run(config: TrackingConfig, task: Callable[["Session"], T], stall_seconds: float) -> T:
    from filelock import Timeout

    config.export()
    try:
        open_session = _import_mlflow()
        watchdog.seconds = stall_seconds
        watchdog.reset()
        return task(open_session(config))
    except Timeout:
        raise BusyError from None
    except NnlibError:
        raise
    except Exception as error:  # as text: unpickling MLflow's own errors would import it
        raise TrackingError(config.problem(error)) from None
    finally:
        watchdog.stop()


def _abandon_session() -> None:
    from nnlib.tracking.client.session import Session

    watchdog.reset()
    Session.abandon()
    watchdog.stop()


def _preload(config: TrackingConfig) -> None:
    config.export()
    _import_mlflow()


@cache
def _import_mlflow() -> Callable[[TrackingConfig], "Session"]:
    with Path(os.devnull).open("w") as nowhere:
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
    from nnlib.tracking.client.session import Session

    gc.freeze()
    gc.set_threshold(50_000)  # each point of a curve is several short-lived objects
    atexit.register(os._exit, 0)  # all is committed, and the user need not wait while MLflow is taken apart
    return Session.current
