"""Time nnlib's training and prediction beside JAX, PyTorch and scikit-learn, and print a Markdown table.

    python benchmarks/training.py                 every row, in about six minutes
    python benchmarks/training.py wide sweep --peers jax

Each library has a process of its own, and they take turns on the same cores, so that all meet the same noise. A first
go compiles and warms up; the fastest of the later ones counts. Beside the lead stand its least and greatest in single
goes. A library that trains other sizes or steps, ends on another accuracy or predicts other labels fails the run.
"""

import argparse
import importlib
import sys
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
import psutil
from threadpoolctl import threadpool_limits
from workloads import WORKLOADS, Prediction, Training, arrays

from nnlib.common import machine
from nnlib.core import Network, fit

PEERS = {"jax": "JAX", "torch": "PyTorch", "sklearn": "scikit-learn"}
SAME_ACCURACY = 0.02  # each library draws its own first weights and batches


class Result(NamedTuple):
    seconds: float
    goes: np.ndarray
    accuracy: float


class TrainingEntry:
    """One library's networks for one row."""

    def __init__(self, contender, work: Training) -> None:
        self.work, self.trainers = work, [contender.Trainer(work, layout) for layout in work.layouts]

    def seconds(self) -> list[float]:
        return [timeit.timeit(trainer.go, number=1) for trainer in self.trainers]

    def accuracy(self) -> float:
        for trainer, layout in zip(self.trainers, self.work.layouts, strict=True):
            if (done := trainer.size()) != (asked := self.work.size(layout)):
                raise RuntimeError(f"{trainer.__module__} trained {done} (parameters, steps), not {asked}.")
        return np.mean([float(trainer.accuracy()) for trainer in self.trainers])


class PredictionEntry:
    """One library's copy of the trained network."""

    def __init__(self, contender, work: Prediction, network: Network) -> None:
        self.predict, self.count = contender.predictor(network), work.images
        *_, self.images, self.labels = arrays("mnist")
        np.testing.assert_array_equal(self.predict(self.images), network.predict(self.images))

    def seconds(self) -> list[float]:
        images, calls = self.images[: self.count], max(1, 200 // self.count)
        return [min(timeit.repeat(lambda: self.predict(images), number=calls, repeat=3)) / calls]

    def accuracy(self) -> float:
        return np.mean(self.predict(self.images) == self.labels)


def enter(library: str, work: Training | Prediction, network: Network | None) -> bool:
    """Set up this process's entry, if its library can do the work."""
    global entry
    contender = importlib.import_module(f"contenders.with_{library}")
    if isinstance(work, Prediction):
        entry = PredictionEntry(contender, work, network)
    else:
        entry = TrainingEntry(contender, work) if contender.can(work) else None
    return entry is not None


def go() -> list[float]:
    time.sleep(0.15)  # the last library's idle threads stop spinning
    return entry.seconds()


def accuracy() -> float:
    return entry.accuracy()


def product_limit() -> float:
    """The FLOPs a second of a large float32 matrix product in NumPy's BLAS."""
    square = np.ones((2048, 2048), np.float32)
    return 2 * 2048**3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=4))


def keep_to_one_core() -> None:
    threadpool_limits(1)
    if not psutil.MACOS:  # which cannot pin a process, so there JAX may use more
        process = psutil.Process()
        process.cpu_affinity(process.cpu_affinity()[-1:])


@cache
def process(library: str, one_core: bool) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"), keep_to_one_core if one_core else None)


@cache
def trained_network() -> Network:
    return fit(*arrays("mnist")[:2], hidden=784, batch_size=128, epochs=1)


def limit(one_core: bool) -> float:
    """One core's limit times the cores, which is steadier than BLAS's own threads. It drifts, so each row probes it."""
    return process("nnlib", True).submit(product_limit).result() * (1 if one_core else machine.cores())


def measure(libraries: list[str], work: Training | Prediction) -> list[Result | None]:
    def ask(library, *job):
        return process(library, work.one_core).submit(*job).result()

    network = trained_network() if isinstance(work, Prediction) else None
    entered = [library for library in libraries if ask(library, enter, library, work, network)]
    seconds = np.array([[ask(library, go) for library in entered] for _ in range(1 + work.goes)])
    results = {
        library: Result(own.min(axis=0).sum(), own.sum(axis=1), ask(library, accuracy))  # own is (go, layout)
        for library, own in zip(entered, seconds[1:].swapaxes(0, 1), strict=True)
    }
    return list(map(results.get, libraries))


def lead(ours: Result, peers: list[Result]) -> str:
    if not peers:
        return ""
    by_go = np.min([peer.goes for peer in peers], axis=0) / ours.goes
    return f"{min(peer.seconds for peer in peers) / ours.seconds:.2f}× ({by_go.min():.1f} to {by_go.max():.1f})"


def cell(result: Result | None) -> str:
    if result is None:
        return ""
    return f"{duration(result.seconds)} ({result.accuracy:.1%})"


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    works = {work.name: work for work in WORKLOADS}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(works))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    if unknown := set(options.rows) - set(works):
        parser.error(f"no row {unknown.pop()!r}; choose from {', '.join(works)}")

    header = ["work", "nnlib", *map(PEERS.get, options.peers), "lead", "target", "dense products at peak", "nnlib/peak"]
    print_row(*header)
    print_row(*["---"] * len(header))
    disagreements = []
    for work in map(works.get, options.rows or works):
        ours, *theirs = measure(["nnlib", *options.peers], work)
        ran = [result for result in theirs if result]
        at_peak = work.flops() / limit(work.one_core)
        distance = duration(at_peak), f"{ours.seconds / at_peak:.2f}"
        print_row(work.title, cell(ours), *map(cell, theirs), lead(ours, ran), f"{work.target:g}×", *distance)
        if any(abs(result.accuracy - ours.accuracy) > SAME_ACCURACY for result in ran):
            disagreements.append(work.name)
    print("\nTest accuracy is in brackets. nnlib skips blank inputs, so it can pass the peak for dense products.")
    if disagreements:
        sys.exit(f"The libraries' accuracies differ by more than {SAME_ACCURACY:.0%} in: {', '.join(disagreements)}")


if __name__ == "__main__":
    main()
