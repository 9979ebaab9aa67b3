"""scikit-learn: float32, with its check for missing values switched off. It has no batch norm or dropout."""

import math

import numpy as np
import sklearn
from sklearn.neural_network import MLPClassifier
from workloads import CLASSES

sklearn.set_config(assume_finite=True)


def can(work):
    return work.networks == 1 and not work.layouts[0].batch_norm


class Trainer:
    def __init__(self, work, layout):
        self.inputs, self.labels, *self.test = work.examples()
        self.epochs = work.epochs
        self.model = MLPClassifier(
            layout.hidden,
            solver=layout.optimizer,
            alpha=0,
            batch_size=layout.batch_size,
            learning_rate_init=work.rates[0],
            momentum=0,
            nesterovs_momentum=False,
            random_state=np.random.RandomState(0),
        )

    def go(self):
        for _ in range(self.epochs):
            self.model.partial_fit(self.inputs, self.labels, classes=range(CLASSES))

    def size(self):
        epochs, learnt = self.model.t_ // len(self.inputs), self.model.coefs_ + self.model.intercepts_
        return sum(array.size for array in learnt), epochs * math.ceil(len(self.inputs) / self.model.batch_size)

    def accuracy(self):
        return self.model.score(*self.test)


def predictor(network):
    model = MLPClassifier([len(biases) for biases in network.biases[:-1]])
    model.partial_fit(
        np.zeros((CLASSES, network.weights[0].shape[1]), np.float32), range(CLASSES), classes=range(CLASSES)
    )
    model.coefs_, model.intercepts_ = [weights.T for weights in network.weights], network.biases
    return model.predict
