"""Training one network. Start here: `step` is all of learning, and `fit` repeats it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from nnlib.common.errors import InputError
from nnlib.core.algebra import Floats, Integers, one_hot, take
from nnlib.core.augment import Distortion, distort
from nnlib.core.layers import MLP, Zeros, backward, forward, zeros
from nnlib.core.network import Network
from nnlib.core.optimizers import Optimizer, apply_rule, follow, update
from nnlib.core.ramps import NO_RAMPS, fit_ramps
from nnlib.core.randomness import Random, shuffle
from nnlib.core.schedules import learning_rates
from nnlib.core.settings import Settings

MOST_CLASSES = 100_000


class Learner:
    """A network with all that trains it, for examples of this shape."""

    def __init__(
        self,
        settings: Settings,
        shape: tuple[int, ...],
        classes: int,
        seed: int,
        zeros: Zeros = zeros,
        ramps: Floats = NO_RAMPS,
    ) -> None:
        self.augments = settings.augment != "none"
        if self.augments and len(shape) < 2:
            raise InputError(f"augment={settings.augment} distorts images, and these rows are not images.")
        if self.augments:
            self.distortion = Distortion(settings.augment, shape, seed, zeros)
        self.mlp = MLP(settings, math.prod(shape), classes, seed, zeros, ramps)
        self.optimizer = Optimizer(settings, self.mlp.parameters.size, zeros=zeros)
        if settings.layer_rates == "fan_in":
            self.optimizer.pace_by_fan_in(self.mlp, zeros)
        self.order = Random.of(seed, "order")
        self.is_weighted = False
        self.smoothing = settings.label_smoothing * settings.applies("label_smoothing")
        self.ema_decay = settings.ema_decay
        if self.ema_decay:
            self.average = MLP(settings, math.prod(shape), classes, seed, zeros, ramps)
            self.averager = Optimizer(settings, self.mlp.parameters.size, follow, zeros)
            self.averager.rate = 1  # the average starts as a copy
            normalised = self.average.layers[:-1] if settings.batch_norm else []
            for own, layer in zip(normalised, self.mlp.layers, strict=False):  # they share the running statistics
                own.mean, own.variance = layer.mean, layer.variance

    def weigh(self, labels: Floats, rows: Integers, given: ArrayLike | None = None, zeros: Zeros = zeros) -> None:
        """Say how much each of these training rows counts: as given, or as `class_weight` has it. The mean is 1."""
        settings = self.mlp.settings
        if given is None and settings.class_weight == "balanced" and settings.applies("class_weight"):
            classes = labels[rows, 0].astype(int)
            given = 1 / np.bincount(classes)[classes]
        if given is not None:
            self.is_weighted, self.row_weights = True, zeros(len(labels), 1)
            self.row_weights[rows, 0] = np.divide(given, np.mean(np.asarray(given)))


def learnt(learner: Learner) -> MLP:
    """The network to score and to keep."""
    return learner.average if learner.ema_decay else learner.mlp


def targets_of(mlp: MLP, labels: Floats) -> Floats:
    return labels if mlp.is_regression else one_hot(labels, mlp.classes)


def batch_end(start: int, rows: int, size: int) -> int:
    """A step on a few leftover rows would undo much of the epoch, so the last two batches then share their rows."""
    left = rows - start
    return start + ((left + 1) // 2 if size < left < 1.5 * size else min(left, size))


def step(learner: Learner, inputs: Floats, labels: Floats, batch: Integers, rate: float) -> float:
    """Learn from the rows whose numbers are in `batch`. Returns their mean loss as it was beforehand."""
    mlp, examples = learner.mlp, take(inputs, batch)
    if learner.augments:
        examples = distort(learner.distortion, examples)
    scores = forward(mlp, examples, True)
    targets = targets_of(mlp, take(labels, batch))
    if learner.smoothing:  # ask for less than certainty
        targets *= 1 - learner.smoothing
        targets += learner.smoothing / mlp.classes
    loss, delta = mlp.loss(scores, targets)
    if learner.is_weighted:
        delta *= take(learner.row_weights, batch)
    backward(mlp, delta)
    learner.optimizer.rate = rate
    update(learner.optimizer, mlp.parameters, mlp.gradient)
    if learner.ema_decay:
        apply_rule(learner.averager, learner.average.parameters, mlp.parameters)
        learner.averager.rate = 1 - learner.ema_decay
    return loss


def fit(inputs: ArrayLike, labels: ArrayLike, *, seed: int = 0, **settings: object) -> Network:
    """Train one network on rows of features, or on images, which `augment` needs. Scale them to about 0..1 first.

    Labels are whole numbers from 0, or one-hot rows; with `loss="mse"`, any numbers near 0.

    >>> network = fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], hidden=8, learning_rate=0.05, epochs=200)
    >>> network.predict([[0, 1], [1, 1]]).tolist()
    [1, 0]
    """
    chosen = Settings.of(**settings)
    if chosen.chooses_epoch or chosen.train_share < 1:
        raise InputError("fit learns from every row. For early_stopping or train_share, use train or an estimator.")
    examples, answers, classes = _checked(inputs, labels, chosen.is_regression)
    rows, size = examples.reshape(len(examples), -1), chosen.batch_rows(len(examples))
    ramps = fit_ramps(rows, np.arange(len(rows)), chosen.bins)
    learner = Learner(chosen, examples.shape[1:], classes, seed, ramps=ramps)
    learner.weigh(answers, np.arange(len(rows)))
    steps = chosen.steps_an_epoch(len(rows))
    for epoch in range(chosen.last_epoch):
        rates = learning_rates(chosen, epoch * steps + np.arange(steps), steps)
        with np.errstate(all="ignore"):  # random bits overflow on purpose, and diverging weights are caught below
            shuffle(order := np.arange(len(rows)), learner.order)
            end = 0
            for rate in rates.tolist():
                start, end = end, batch_end(end, len(rows), size)
                step(learner, rows, answers, order[start:end], rate)
        if not np.isfinite(learner.mlp.parameters).all():
            raise diverged(chosen)
    return learnt(learner).network()


def diverged(settings: Settings) -> InputError:
    return InputError(f"Training diverged. Scale the inputs, or lower learning_rate from {settings.learning_rate}.")


def _checked(inputs: ArrayLike, labels: ArrayLike, is_regression: bool) -> tuple[Floats, Floats, int]:
    """The examples, a column of their labels, and how many outputs those take."""
    try:
        examples, given = np.ascontiguousarray(inputs, np.float32), np.asarray(labels, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Inputs and labels must be arrays of numbers: {error}") from error
    if examples.ndim < 2 or not examples.size or not np.isfinite(examples).all():
        raise InputError("Inputs must be rows of finite numbers, with none missing.")
    if given.shape[:1] != examples.shape[:1]:
        raise InputError(f"Inputs need a row for each label, but there are {len(examples)} for {given.size} labels.")
    if is_regression:
        if given.ndim != 1 or not np.isfinite(given).all():
            raise InputError("Labels must be one finite number for each row.")
        return examples, given.astype(np.float32)[:, None], 1
    is_one_hot = given.ndim == 2 and np.isin(given, (0, 1)).all() and (given.sum(axis=1) == 1).all()
    numbers = given.argmax(axis=1) if is_one_hot else given
    if numbers.ndim != 1 or not ((numbers >= 0) & (numbers < MOST_CLASSES) & (numbers % 1 == 0)).all():
        raise InputError(f"Labels must be whole numbers from 0 to {MOST_CLASSES - 1:,}, or one-hot rows.")
    return examples, numbers.astype(np.float32)[:, None], given.shape[1] if is_one_hot else int(numbers.max()) + 1
