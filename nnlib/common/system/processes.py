"""Side processes that keep to one core each and never outlive their parent."""

import os
import signal
import threading
from contextlib import suppress

import psutil
from joblib.externals.loky import ProcessPoolExecutor

from nnlib.common.system.garbage import collect_rarely

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def spawn_pool(size: int) -> ProcessPoolExecutor:
    """Fresh interpreters. loky's need no `__main__` guard."""
    return ProcessPoolExecutor(size, initializer=_start, initargs=(os.getpid(),), env=_ONE_THREAD)


def _start(parent: int) -> None:
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides
    threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.status() != psutil.STATUS_ZOMBIE:
            threading.Event().wait(0.1)
    os._exit(1)
