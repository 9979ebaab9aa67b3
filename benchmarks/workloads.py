"""The work that nnlib and its peers are timed on."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from nnlib.core import Settings
from nnlib.data import load_dataset


@dataclass(frozen=True)
class Training:
    """Train each layout with each rate and each seed, `epochs` epochs at a go, and validate after every epoch.

    A single network goes on from go to go. Several start afresh.
    """

    name: str
    title: str
    target: str
    layouts: tuple[Settings, ...]
    data: str = "mnist"
    rows: int = 48_000  # a study's share of the training rows; a quarter as many validate
    rates: tuple[float, ...] = (0.001,)
    seeds: int = 1
    epochs: int = 1
    goes: int = 7  # timed, after one to warm up
    one_core: bool = False
    classes: int = 10

    @property
    def networks(self) -> int:
        """Of each layout."""
        return len(self.rates) * self.seeds

    def size(self, layout: Settings) -> tuple[int, int]:
        """How many numbers a layout's networks learn, and in how many steps, over all the goes."""
        each = layout.parameters(arrays(self.data)[0].shape[1], self.classes)
        return each * self.networks, (1 + self.goes) * self.epochs * math.ceil(self.rows / layout.batch_size)

    def examples(self):
        """Training inputs and labels, then validation inputs and labels."""
        return [array[rows] for rows in (np.s_[: self.rows], np.s_[-self.rows // 4 :]) for array in arrays(self.data)]


@dataclass(frozen=True)
class Prediction:
    """Label so many images with one trained network."""

    name: str
    title: str
    images: int
    goes: int = 7
    target: str = "ahead"
    one_core: bool = False


@cache
def arrays(name: str):
    if name == "dense":  # no blanks, and a label that takes hidden layers to learn
        inputs = np.random.default_rng(0).standard_normal((60_000, 100), np.float32)
        return inputs, (np.abs(inputs[:, :4]).sum(axis=1) + inputs[:, 4:8].sum(axis=1) > 3.2).astype(np.int64)
    train = load_dataset(name).train
    return train.inputs, train.labels


def _epoch(name: str, title: str, target: str = "0.95× release", **settings) -> Training:
    return Training(name, title, target, (Settings.of(**{"hidden": 784, "batch_size": 128} | settings),))


def _small(*shapes: str, batch_size: int) -> tuple[Settings, ...]:
    return tuple(Settings.of(hidden=one, activation="tanh", optimizer="sgd", batch_size=batch_size) for one in shapes)


_TEN_RATES = tuple(step / 100 for step in range(1, 11))
_SHAPES = "20x1", "10x2", "5x4", "4x5"
_DIGITS = {"data": "digits", "rows": 960, "epochs": 30, "one_core": True}
WORKLOADS = [
    Training(
        "sweep",
        "200 small networks on digits, batch 16, 30 epochs, one core",
        "3× JAX",
        _small(*_SHAPES, batch_size=16),
        rates=_TEN_RATES,
        seeds=5,
        **_DIGITS,
    ),
    Training(
        "batch-1",
        "the four shapes, batch 1, 30 epochs, one core",
        "30× release",
        _small(*_SHAPES, batch_size=1),
        rates=(0.01,),
        goes=3,
        **_DIGITS,
    ),
    Training(
        "mnist-sweep",
        "40 networks 784-20-10, batch 32, an MNIST epoch, one core",
        "2× JAX",
        _small("20x1", batch_size=32),
        rates=_TEN_RATES,
        seeds=4,
        goes=5,
        one_core=True,
    ),
    replace(_epoch("narrow", "784-10-10, an MNIST epoch", "2× peer", hidden=10), goes=15),
    replace(
        _epoch(
            "dense", "100-256-256-256-2, dense data, batch 256, one core", "1.5× peer", hidden="256x3", batch_size=256
        ),
        data="dense",
        classes=2,
        one_core=True,
    ),
    _epoch("300", "784-300-10", hidden=300),
    _epoch("wide", "784-784-10"),
    replace(_epoch("widest", "784-10000-10, 60 steps", hidden=10_000), rows=60 * 128, goes=5),
    _epoch("deep", "784-512-512-512-10", hidden="512x3"),
    replace(_epoch("fashion", "784-784-10, Fashion-MNIST"), data="fashion-mnist"),
    replace(_epoch("batch-32", "784-784-10, 600 steps of 32", batch_size=32), rows=600 * 32),
    replace(_epoch("sgd", "784-784-10, SGD", optimizer="sgd"), rates=(0.1,)),
    _epoch("batch-norm", "784-784-10, batch norm and dropout", batch_norm=True, dropout=0.2),
    Prediction("predict", "784-784-10 labels 10,000 images", 10_000),
    Prediction("predict-one", "784-784-10 labels one image", 1),
]
