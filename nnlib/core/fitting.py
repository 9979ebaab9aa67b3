"""The short way in: arrays and settings to a trained network."""

import numpy as np
from numpy.typing import ArrayLike

from nnlib.common.errors import InputError
from nnlib.core.network import Network
from nnlib.core.settings import Settings
from nnlib.core.task import Integers, Rows, Stack, Task
from nnlib.core.training import advance

MOST_CLASSES = 100_000


def fit(inputs: ArrayLike, labels: ArrayLike, *, seed: int = 0, threads: int = 1, **settings: object) -> Network:
    """Train one network on rows of features, or on images, which `augment` needs. Scale them to about 0..1 first.

    Labels are whole numbers from 0, or one-hot rows.

    >>> network = fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], hidden=8, learning_rate=0.05, epochs=200)
    >>> network.predict([[0, 1], [1, 1]]).tolist()
    [1, 0]
    """
    stack = Stack((Settings.of(**settings),), (seed,))
    try:
        examples, answers = np.ascontiguousarray(inputs, np.float32), np.asarray(labels, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Inputs and labels must be arrays of numbers: {error}") from error
    if examples.ndim < 2 or not examples.size or not np.isfinite(examples).all():
        raise InputError("Inputs must be rows of finite numbers, with none missing.")
    numbers, classes = _class_numbers(answers)
    rows = Rows(examples.reshape(len(examples), -1), numbers)
    task = Task(rows, None, classes, examples.shape[1:] if examples.ndim > 2 else None)
    state, curves = advance(task, stack, None, stack.shared.epochs, threads=threads)
    if curves.diverged.any():
        raise InputError(
            f"Training diverged. Scale the inputs, or lower learning_rate from {stack.shared.learning_rate}."
        )
    return state.network(stack, 0, 0)


def _class_numbers(labels: np.ndarray) -> tuple[Integers, int]:
    """Each row's class, and how many classes there are."""
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        return labels.argmax(axis=1), labels.shape[1]
    if labels.ndim != 1 or not labels.size or not ((labels >= 0) & (labels < MOST_CLASSES) & (labels % 1 == 0)).all():
        raise InputError(f"Labels must be whole numbers from 0 to {MOST_CLASSES - 1:,}, or one-hot rows.")
    return labels.astype(np.int64), int(labels.max()) + 1
