"""Each metric as one term a row: their mean is the score, and a term's distance from it is that row's influence.

So the standard error of any score, or of a difference of two, is that of a plain mean (as in the jackknife).
Labels are (row,). Predictions are (..., row) for a measurement, and (..., row, class) for classes: logarithms of
probabilities, give or take a constant in each row. A prediction that is NaN is as wrong as any can be.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_MOST_SURPRISE = -np.log(np.finfo(float).eps)  # 36, as in scikit-learn
_MOST_ERROR = 10  # times the largest label


def accuracy(predictions: Array, labels: Array) -> Array:
    predictions = predictions.astype(np.float32, copy=False)  # half precision is slow
    is_right = (predictions.argmax(axis=-1) == labels) & ~np.isnan(predictions[..., 0])
    return np.asarray(is_right, float)


def balanced_accuracy(predictions: Array, labels: Array) -> Array:
    """The mean recall of the classes that have rows."""
    is_right = accuracy(predictions, labels)
    _, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    recalls = np.add.reduceat(is_right[..., np.argsort(places)], np.cumsum(sizes) - sizes, axis=-1) / sizes
    weights = _weight(len(labels), sizes[places]) / len(sizes)
    return np.asarray(recalls.mean(axis=-1, keepdims=True) + weights * (is_right - recalls[..., places]))


def auc(predictions: Array, labels: Array) -> Array:
    """The mean, over the classes that have rows, of each against the rest. The terms are DeLong's."""
    classes = np.unique(labels)
    if len(classes) < 2:  # nothing to rank
        return np.where(np.isnan(predictions[..., 0]), 0.0, 0.5)
    if predictions.shape[-1] == 2:
        return _class_against_rest(log_odds(predictions), labels == 1)
    logs = log_softmax(predictions)
    return np.asarray(sum(_class_against_rest(logs[..., one], labels == one) for one in classes) / len(classes))


def log_loss(predictions: Array, labels: Array) -> Array:
    return np.asarray(np.fmin(-log_softmax(predictions)[..., np.arange(len(labels)), labels], _MOST_SURPRISE))


def mae(predictions: Array, labels: Array) -> Array:
    """No error counts for more than ten times the largest label, so that a mean with a diverged seed is finite."""
    most = _MOST_ERROR * float(np.abs(labels).max() or 1e5)
    return np.asarray(np.fmin(np.abs(np.subtract(predictions, labels, dtype=float)), most))


def rmse(predictions: Array, labels: Array) -> Array:
    squares = mae(predictions, labels) ** 2
    root = np.sqrt(squares.mean(axis=-1, keepdims=True))
    return np.asarray((root + squares / np.where(root > 0, root, 1)) / 2)


def r2(predictions: Array, labels: Array) -> Array:
    squares, spreads = mae(predictions, labels) ** 2, (labels - labels.mean(dtype=float)) ** 2
    if labels.min() == labels.max():  # nothing to explain
        return -squares
    unexplained = squares.mean(axis=-1, keepdims=True) / spreads.mean()
    influences = (unexplained * spreads - squares) * (len(labels) - 1) / (spreads.sum() - spreads)
    return np.asarray(1 - unexplained + influences - influences.mean(axis=-1, keepdims=True))


def log_softmax(predictions: Array) -> Array:
    shifted = predictions.astype(float)
    shifted -= shifted.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def averaged(predictions: Array) -> Array:
    """Several seeds' predictions as those of one model, which averages measurements or probabilities."""
    if len(predictions) == 1:
        return np.asarray(predictions[0])
    if predictions.ndim == 2:
        return np.asarray(predictions.mean(axis=0))
    return np.asarray(np.log(np.exp(predictions, dtype=float).mean(axis=0)))


def log_odds(predictions: Array) -> Array:
    """Of the second of two classes. Unlike its probability, they tell confident predictions apart."""
    return np.asarray(np.subtract(predictions[..., 1], predictions[..., 0], dtype=float))


def _class_against_rest(scores: Array, is_own: Array) -> Array:
    scores = np.where(np.isnan(scores), np.where(is_own, -np.inf, np.inf), scores)
    terms, weights = np.empty(scores.shape), _weight(len(is_own), np.bincount(is_own)[is_own.astype(int)])
    for at in np.ndindex(scores.shape[:-1]):
        own, rest = scores[at][is_own], scores[at][~is_own]
        wins, losses = _share_below(rest, own), _share_below(own, rest)
        area = wins.mean()
        terms[at][is_own], terms[at][~is_own] = wins, 1 - losses
        terms[at] = area + weights * (terms[at] - area)
    return terms


def _weight(rows: int, class_sizes: Array) -> Array:
    """A row's on the mean of its class, against its weight on the mean of all rows."""
    return np.asarray((rows - 1) / np.maximum(class_sizes - 1, 1))


def _share_below(others: Array, scores: Array) -> Array:
    """Of `others`, for each score. A tie counts half."""
    others = np.sort(others)
    return np.asarray((others.searchsorted(scores) + others.searchsorted(scores, "right")) / (2 * len(others)))
