"""Time nnlib's training and prediction beside JAX, PyTorch, scikit-learn and its first release, as a Markdown table.

    python benchmarks/training.py                 every row, in about eight minutes
    python benchmarks/training.py wide sweep --peers jax release

Each library has a process of its own, and they take turns on the same cores, so that all meet the same noise. A first
go compiles and warms up; the fastest of the later ones counts. Beside a lead stand its least and greatest in single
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
import release
from threadpoolctl import threadpool_limits

# Nothing of nnlib's is imported here, as the release's process has its own.
PEERS = {"jax": "JAX", "torch": "PyTorch", "sklearn": "scikit-learn", "release": f"release {release.COMMIT}"}
SAME_ACCURACY = 0.02  # each library draws its own first weights and batches


class Result(NamedTuple):
    seconds: float
    goes: np.ndarray
    accuracy: float


class TrainingEntry:
    """One library's networks for one row."""

    def __init__(self, contender, work) -> None:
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

    def __init__(self, contender, work, stored) -> None:
        from workloads import arrays

        from nnlib.core import Network

        network = Network.from_arrays(stored)
        self.predict, self.count = contender.predictor(network), work.images
        self.images, self.labels = (array[-10_000:] for array in arrays("mnist"))
        np.testing.assert_array_equal(self.predict(self.images), network.predict(self.images))

    def seconds(self) -> list[float]:
        images, calls = self.images[: self.count], max(1, 200 // self.count)
        return [min(timeit.repeat(lambda: self.predict(images), number=calls, repeat=3)) / calls]

    def accuracy(self) -> float:
        return np.mean(self.predict(self.images) == self.labels)


def works():
    from workloads import WORKLOADS

    return {work.name: work for work in WORKLOADS}


def start(library: str, one_core: bool) -> None:
    if library == "release":
        sys.path.insert(0, str(release.folder()))
    if one_core:
        threadpool_limits(1)
        if not psutil.MACOS:  # which cannot pin a process, so there JAX may use more
            psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[-1:])


def enter(library: str, name: str, network) -> bool:
    """Set up this process's entry, if its library can do the work."""
    global entry
    contender, work = importlib.import_module(f"contenders.with_{library}"), works()[name]
    if network:
        entry = PredictionEntry(contender, work, network)
    else:
        entry = TrainingEntry(contender, work) if contender.can(work) else None
    return entry is not None


def go() -> list[float]:
    time.sleep(0.15)  # the last library's idle threads stop spinning
    return entry.seconds()


def accuracy() -> float:
    return entry.accuracy()


@cache
def process(library: str, one_core: bool) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"), start, (library, one_core))


@cache
def trained_network():
    from workloads import arrays

    from nnlib.core import fit

    return fit(*(array[:20_000] for array in arrays("mnist")), hidden=784, batch_size=128, epochs=1).arrays()


def measure(libraries: list[str], work) -> dict[str, Result]:
    def ask(library, *job):
        return process(library, work.one_core).submit(*job).result()

    network = trained_network() if hasattr(work, "images") else None
    entered = [library for library in libraries if ask(library, enter, library, work.name, network)]
    seconds = np.array([[ask(library, go) for library in entered] for _ in range(1 + work.goes)])
    return {
        library: Result(own.min(axis=0).sum(), own.sum(axis=1), ask(library, accuracy))  # own is (go, layout)
        for library, own in zip(entered, seconds[1:].swapaxes(0, 1), strict=True)
    }


def lead(ours: Result, peers: list[Result]) -> str:
    if not peers:
        return ""
    by_go = np.min([peer.goes for peer in peers], axis=0) / ours.goes
    return f"{min(peer.seconds for peer in peers) / ours.seconds:.2f}× ({by_go.min():.1f} to {by_go.max():.1f})"


def cell(result: Result | None) -> str:
    if result is None:
        return ""
    unit, scale = ("s", 1) if result.seconds >= 1 else ("ms", 1e3) if result.seconds >= 1e-3 else ("µs", 1e6)
    return f"{result.seconds * scale:.3g} {unit} ({result.accuracy:.1%})"


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(works()))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    if unknown := set(options.rows) - set(works()):
        parser.error(f"no row {unknown.pop()!r}; choose from {', '.join(works())}")

    header = [
        "work",
        "nnlib",
        *map(PEERS.get, options.peers),
        "lead over the fastest peer",
        "over the release",
        "target",
    ]
    print_row(*header)
    print_row(*["---"] * len(header))
    disagreements = []
    for work in map(works().get, options.rows or works()):
        results = measure(["nnlib", *options.peers], work)
        ours = results.pop("nnlib")
        rivals = ([one for name, one in results.items() if (name == "release") == is_ours] for is_ours in (False, True))
        leads = [lead(ours, some) for some in rivals]
        print_row(work.title, cell(ours), *(cell(results.get(peer)) for peer in options.peers), *leads, work.target)
        if any(abs(result.accuracy - ours.accuracy) > SAME_ACCURACY for result in results.values()):
            disagreements.append(work.name)
    print("\nValidation accuracy is in brackets.")
    if disagreements:
        sys.exit(f"The libraries' accuracies differ by more than {SAME_ACCURACY:.0%} in: {', '.join(disagreements)}")


if __name__ == "__main__":
    main()
