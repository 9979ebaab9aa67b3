"""nnlib's first release, which trained networks of one layout together as a stack."""

import math
import re
from dataclasses import replace

from nnlib import machine
from nnlib.core import Rows, Stack, Task, advance


def can(work):
    return True


class Trainer:
    def __init__(self, work, layout):
        inputs, labels, *validation = work.examples()
        self.task = Task(Rows(inputs, labels), Rows(*validation), work.classes)
        self.stack = Stack(tuple(replace(layout, learning_rate=rate) for rate in work.rates), tuple(range(work.seeds)))
        self.work, self.threads, self.state, self.epochs = work, 1 if work.one_core else machine.cores(), None, 0

    def go(self):
        start = self.state if self.work.networks == 1 else None
        until = self.work.epochs + (start.epoch if start else 0)
        self.state, self.curves = advance(self.task, self.stack, start, until, threads=self.threads)
        self.epochs += self.work.epochs

    def size(self):
        learnt = [one for name, one in self.state.tensors.items() if re.fullmatch(r"(weights|gain|shift)_\d+", name)]
        return sum(tensor.size for tensor in learnt), self.epochs * math.ceil(
            self.work.rows / self.stack.shared.batch_size
        )

    def accuracy(self):
        return self.curves.accuracy[..., -1].mean()


def predictor(network):
    return network.predict
