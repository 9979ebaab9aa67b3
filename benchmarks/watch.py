"""Timing a whole command, with the memory of all its processes."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

NNLIB = [sys.executable, "-m", "nnlib"]


@dataclass
class Watched:
    seconds: float
    memory: float  # GB at the peak; pages that processes share count once
    output: str


def watch(*command, cwd, env=None):
    peak, done = 0, threading.Event()

    def sample(root):
        nonlocal peak
        while not done.wait(0.5):
            with suppress(psutil.Error):
                sizes = [process.memory_full_info() for process in (root, *root.children(recursive=True))]
                peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))

    started = time.perf_counter()
    process = psutil.Popen(
        list(map(str, command)), cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    threading.Thread(target=sample, args=(process,), daemon=True).start()
    output, errors = process.communicate()
    seconds = time.perf_counter() - started
    done.set()
    if process.returncode:
        sys.exit(errors)
    return Watched(seconds, peak / 1e9, output)
