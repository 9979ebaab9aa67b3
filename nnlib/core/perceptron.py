"""The first neuron: a weighted sum, a threshold and a step. It answers yes or no."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnlib.common.errors import InputError


def step(x: ArrayLike) -> NDArray[np.int64]:
    """1 above zero, otherwise 0."""
    return (np.asarray(x) > 0).astype(np.int64)


@dataclass(eq=False)
class Perceptron:
    """Fires when the weighted sum of its inputs exceeds the threshold."""

    weights: NDArray[np.float64]
    threshold: float

    def __init__(self, weights: ArrayLike, threshold: float = 0.0) -> None:
        self.weights = np.array(weights, np.float64)
        self.threshold = threshold

    def weighted_sum(self, inputs: ArrayLike) -> NDArray[np.float64]:
        """For one example, or for rows of them."""
        rows = np.asarray(inputs)
        if rows.shape[-1:] != self.weights.shape:
            raise InputError(f"The perceptron takes {len(self.weights)} inputs, not an array of shape {rows.shape}.")
        sums: NDArray[np.float64] = rows @ self.weights
        return sums

    def predict(self, inputs: ArrayLike) -> NDArray[np.int64]:
        return step(self.weighted_sum(inputs) - self.threshold)

    def learn(self, inputs: ArrayLike, targets: ArrayLike, *, rate: float = 1.0, seed: int = 0, epoch: int = 0) -> int:
        """One shuffled pass of the perceptron rule: move towards each example that it gets wrong. Counts those."""
        rows, answers = np.asarray(inputs), np.asarray(targets)
        if answers.shape != (len(rows),) or not np.isin(answers, (0, 1)).all():
            raise InputError("A perceptron needs one target for each row, either 0 or 1.")
        mistakes = 0
        for row in np.random.default_rng([seed, epoch]).permutation(len(rows)):
            if error := int(answers[row]) - int(self.predict(rows[row])):
                self.weights += rate * error * rows[row]
                self.threshold -= rate * error
                mistakes += 1
        return mistakes
