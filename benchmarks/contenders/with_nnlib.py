"""nnlib's engine, as studies and `nnlib train` call it."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from nnlib.common.system import machine
from nnlib.engine import Examples, Training


def can(work):
    return True


class Trainer:
    """Several networks are made afresh in each go, and that is timed too, as a study must do it for each."""

    def __init__(self, work, layout):
        inputs, labels, *self.validation = work.examples()
        rows = map(np.concatenate, zip((inputs, labels), self.validation, strict=True))
        self.examples = Examples(*rows, work.classes)
        self.split = np.split(np.arange(len(self.examples.labels)), [len(labels)])
        self.work, self.layout, self.goes, self.trainings = work, layout, 0, []
        self.threads = 1 if work.one_core else machine.cores()

    def go(self):
        self.goes += 1
        if self.work.networks == 1 and self.trainings:
            self.trainings[0].advance(self.goes * self.work.epochs, threads=self.threads)
            return
        self.trainings = []
        for rate, seed in product(self.work.rates, range(self.work.seeds)):
            self.trainings.append(Training(self.examples, replace(self.layout, learning_rate=rate), seed, *self.split))
            self.trainings[-1].advance(self.work.epochs, threads=self.threads)

    def size(self):
        epochs = self.trainings[0].epoch * (1 if self.work.networks == 1 else self.goes)
        learnt = sum(training.checkpoint()["parameters"].size for training in self.trainings)
        return learnt, epochs * math.ceil(self.work.rows / self.layout.batch_size)

    def accuracy(self):
        return np.mean([training.curves.score[-1] for training in self.trainings])


def predictor(network):
    return network.predict
