"""scikit-learn: float32, with its check for missing values switched off. It has no batch norm or dropout."""

import math

import numpy as np
import sklearn
from sklearn.neural_network import MLPClassifier

sklearn.set_config(assume_finite=True)


def can(work):
    return work.networks == len(work.layouts) == 1 and not work.layouts[0].batch_norm


class Trainer:
    def __init__(self, work, layout):
        self.inputs, self.labels, *self.validation = work.examples()
        self.epochs, self.classes = work.epochs, range(work.classes)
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
            self.model.partial_fit(self.inputs, self.labels, classes=self.classes)
            self.score = self.model.score(*self.validation)

    def size(self):
        epochs, learnt = self.model.t_ // len(self.inputs), self.model.coefs_ + self.model.intercepts_
        implied = (len(self.classes) == 2) * (len(self.model.coefs_[-1]) + 1)  # two classes take it only one output
        return sum(array.size for array in learnt) + implied, epochs * math.ceil(
            len(self.inputs) / self.model.batch_size
        )

    def accuracy(self):
        return self.score


def predictor(network):
    classes = len(network.biases[-1])
    model = MLPClassifier([len(biases) for biases in network.biases[:-1]])
    model.partial_fit(
        np.zeros((classes, network.weights[0].shape[1]), np.float32), range(classes), classes=range(classes)
    )
    model.coefs_, model.intercepts_ = [weights.T for weights in network.weights], network.biases
    return model.predict
