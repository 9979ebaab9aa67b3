"""nnlib, through the one function that studies and `nnlib train` call."""

import math
import re
from dataclasses import replace
from itertools import product

import numpy as np
from workloads import CLASSES

from nnlib.common import machine
from nnlib.core import Rows, Stack, Task, advance


def can(work):
    return True


class Trainer:
    def __init__(self, work, layout):
        inputs, labels, *self.test = work.examples()
        self.task = Task(Rows(inputs, labels), None, CLASSES)
        self.stack = Stack(tuple(replace(layout, learning_rate=rate) for rate in work.rates), tuple(range(work.seeds)))
        self.epochs, self.threads, self.state = work.epochs, 1 if work.one_core else machine.cores(), None

    def go(self):
        until = self.epochs + (self.state.epoch if self.state else 0)
        self.state, _ = advance(self.task, self.stack, self.state, until, threads=self.threads)

    def size(self):
        learnt = [one for name, one in self.state.tensors.items() if re.fullmatch(r"(weights|gain|shift)_\d+", name)]
        steps = self.state.epoch * math.ceil(len(self.task.train) / self.stack.shared.batch_size)
        return sum(tensor.size for tensor in learnt), steps

    def accuracy(self):
        inputs, labels = self.test
        networks = (self.state.network(self.stack, *place) for place in product(*map(range, self.stack.shape)))
        return np.mean([network.predict(inputs) == labels for network in networks])


def predictor(network):
    return network.predict
