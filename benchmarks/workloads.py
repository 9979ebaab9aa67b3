"""The work that nnlib and its peers are timed on."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from nnlib.core import Settings
from nnlib.data import load_dataset


@dataclass(frozen=True)
class Training:
    """Train each layout with each rate and each seed, `epochs` epochs at a go."""

    name: str
    title: str
    target: float  # times the fastest peer
    layouts: tuple[Settings, ...]
    data: str = "mnist"
    rows: int = 60_000  # fewer where a peer would take minutes
    rates: tuple[float, ...] = (0.001,)
    seeds: int = 1
    epochs: int = 1
    goes: int = 7  # timed, after one to warm up
    one_core: bool = False

    @property
    def networks(self) -> int:
        return len(self.layouts) * len(self.rates) * self.seeds

    def flops(self) -> float:
        """Of the dense matrix products in one go."""
        features = arrays(self.data)[0].shape[1]
        each = np.mean([layout.flops(features, CLASSES) for layout in self.layouts])
        return float(each * self.networks * self.rows * self.epochs)

    def size(self, layout: Settings) -> tuple[int, int]:
        """How many numbers a layout's networks learn, and in how many steps, over all the goes."""
        each = layout.parameters(arrays(self.data)[0].shape[1], CLASSES)
        steps = (1 + self.goes) * self.epochs * math.ceil(self.rows / layout.batch_size)
        return each * len(self.rates) * self.seeds, steps

    def examples(self):
        """Training inputs and labels, then test inputs and labels."""
        inputs, labels, *test = arrays(self.data)
        return inputs[: self.rows], labels[: self.rows], *test


@dataclass(frozen=True)
class Prediction:
    """Label so many test images with one trained network."""

    name: str
    title: str
    images: int
    goes: int = 7
    target: float = 1.0
    one_core: bool = False

    def flops(self) -> float:
        return 2.0 * self.images * 784 * (784 + CLASSES)


@cache
def arrays(name: str):
    dataset = load_dataset(name)
    return dataset.train.inputs, dataset.train.labels, dataset.test.inputs, dataset.test.labels


def _epoch(name: str, title: str, target: float, **settings) -> Training:
    return Training(name, title, target, (Settings.of(**{"hidden": 784, "batch_size": 128} | settings),))


def _small(*shapes: str, batch_size: int) -> tuple[Settings, ...]:
    return tuple(
        Settings.of(hidden=shape, activation="tanh", optimizer="sgd", batch_size=batch_size) for shape in shapes
    )


CLASSES = 10
_TEN_RATES = tuple(step / 100 for step in range(1, 11))
WORKLOADS = [
    Training(
        "sweep",
        "200 small networks on digits, 30 epochs, one core",
        2,
        _small("20x1", "10x2", "5x4", "4x5", batch_size=16),
        data="digits",
        rows=960,
        rates=_TEN_RATES,
        seeds=5,
        epochs=30,
        one_core=True,
    ),
    Training(
        "mnist-sweep",
        "40 networks 784-20-10 on MNIST, one epoch, one core",
        2,
        _small("20x1", batch_size=32),
        rates=_TEN_RATES,
        seeds=4,
        one_core=True,
    ),
    replace(_epoch("narrow", "784-10-10, one MNIST epoch", 2, hidden=10), goes=15),
    _epoch("wide", "784-784-10, one MNIST epoch", 2),
    replace(_epoch("widest", "784-10000-10, 60 steps", 1.6, hidden=10_000), rows=60 * 128),
    _epoch("deep", "784-512-512-512-10, one MNIST epoch", 1.25, hidden="512x3"),
    replace(_epoch("fashion", "784-784-10, one Fashion-MNIST epoch", 1.25), data="fashion-mnist"),
    replace(_epoch("batch-32", "784-784-10, 600 steps of 32", 1.25, batch_size=32), rows=600 * 32),
    replace(_epoch("sgd", "784-784-10, SGD", 1.25, optimizer="sgd"), rates=(0.1,)),
    _epoch("batch-norm", "784-784-10, batch norm and dropout", 1.25, batch_norm=True, dropout=0.2),
    Prediction("predict", "784-784-10 labels 10,000 images", 10_000),
    Prediction("predict-one", "784-784-10 labels one image", 1),
]
