"""One epoch of a stack. Start here: `Epoch.step` is all of backpropagation."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from nnlib.core import layers
from nnlib.core.activations import Activation, Floats
from nnlib.core.augment import Distortion
from nnlib.core.batches import Inputs, batches_of, grouped_by_class
from nnlib.core.losses import LOSSES, Totals
from nnlib.core.optimizers import Optimizer
from nnlib.core.randomness import generators
from nnlib.core.settings import Settings
from nnlib.core.state import State
from nnlib.core.task import Integers, Rows, Stack, Task


class Epoch:
    """The epoch that follows `state.epoch`. Training it changes the state's tensors in place."""

    def __init__(self, task: Task, stack: Stack, state: State, threads: int) -> None:
        self.task, self.stack, self.number, self.threads = task, stack, state.epoch, threads
        self.batch_rows = stack.shared.batch_rows(len(task.train))
        self.optimizer = Optimizer(stack, state, state.epoch * math.ceil(len(task.train) / self.batch_rows))
        self.layers = layers.build(stack, state, self.optimizer, threads)
        self.loss = LOSSES[stack.shared.loss]

    def step(self, inputs: Inputs, labels: Integers) -> Totals:
        """Learn from one batch. Returns the sum of its examples' losses as they were beforehand, (seed, trial)."""
        losses, delta = self.loss(self.scores(inputs, training=True), labels)
        self.optimizer.begin_step()
        for layer in reversed(self.layers):
            delta = layer.backward(delta)
        return losses

    def scores(self, inputs: Inputs, training: bool) -> Floats:
        """The forward pass: from inputs (seed, example, 1, feature) to scores (seed, example, trial, class)."""
        signal: Any = inputs
        for layer in self.layers:
            signal = layer.forward(signal, training)
        return cast(Floats, signal)

    def batches(self) -> Iterator[tuple[Inputs, Integers]]:
        """Every training row once, in each seed's own random order."""
        rows, seeds, augment = self.task.train, self.stack.seeds, self.stack.shared.augment
        order = np.broadcast_to(rows.numbers(), (len(seeds), len(rows))).copy()
        for numbers, random in zip(order, generators(seeds, "order", self.number), strict=True):
            random.shuffle(numbers)
        order = grouped_by_class(order, rows.labels, self.task.classes, self.batch_rows)
        distort = None
        if augment != "none" and self.task.image_shape:
            distort = Distortion(
                augment, self.task.image_shape, generators(seeds, "augment", self.number), self.threads
            )
        for inputs, labels in batches_of(rows, order, self.batch_rows):
            yield distort(np.asarray(inputs)) if distort else inputs, labels

    def train(self) -> Totals:
        """Take a step for each batch. Returns the mean loss, (seed, trial)."""
        total = np.zeros(self.stack.shape)
        for inputs, labels in self.batches():
            total += self.step(inputs, labels)
        return total / len(self.task.train)

    def score(self, rows: Rows) -> tuple[Totals, NDArray[np.bool_]]:
        """The mean loss (seed, trial), and which rows each network gets right (seed, trial, row)."""
        total, correct = np.zeros(self.stack.shape), np.empty((*self.stack.shape, len(rows)), bool)
        at_once = self.stack.scoring_rows(self.task.classes)
        for start, (inputs, shared) in zip(count(0, at_once), batches_of(rows, rows.numbers(), at_once)):
            labels = np.broadcast_to(shared, (len(self.stack.seeds), shared.shape[1])).copy()
            scores = self.scores(inputs, training=False)
            total += self.loss(scores, labels)[0]
            correct[..., start : start + at_once] = scores.argmax(axis=3).swapaxes(1, 2) == labels[:, None]
        return total / len(rows), correct


@lru_cache
def rehearse(activation: Activation, loss: str, augment: str, threads: int) -> None:
    """Train a tiny network, so that compiling or loading its loops is never counted as an epoch's time."""
    stack = Stack((Settings(hidden=(2,), activation=activation, loss=loss, augment=augment),), (0,))
    rows, side = (2, 2) if threads == 1 else (32, 128)  # enough to be worth threads
    task = Task(Rows(np.ones((rows, side**2), np.float32), np.arange(rows) % 2), None, 2, (side, side))
    epoch = Epoch(task, stack, State.initial(stack, task.features, task.classes), threads)
    epoch.train()
    epoch.optimizer.flush()
