"""Side processes that keep to one core each and never outlive their parent."""

import os
import signal
import threading
from contextlib import suppress

import psutil
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend.reduction import dumps

from nnlib.common.errors import InputError
from nnlib.common.garbage import collect_rarely

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def spawn_pool(size: int, *, gives_way: bool = False) -> ProcessPoolExecutor:
    """Fresh interpreters. loky's need no `__main__` guard, and can run functions defined in a script.

    Work that can use any number of cores `gives_way` to work that can use only one, so that both end together.
    """
    return ProcessPoolExecutor(size, initializer=_start, initargs=(os.getpid(), gives_way), env=_ONE_THREAD)


def require_sendable(thing: object, name: str) -> None:
    try:
        dumps(thing)
    except Exception as error:  # pickling runs the author's code
        raise InputError(f"{name} cannot be sent to the workers, because of what it refers to: {error}.") from error


def _start(parent: int, gives_way: bool) -> None:
    collect_rarely()
    if gives_way and hasattr(os, "nice"):
        os.nice(5)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides
    threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.status() != psutil.STATUS_ZOMBIE:
            threading.Event().wait(0.1)
    os._exit(1)
