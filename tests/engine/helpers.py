import numpy as np

from nnlib.core import Settings
from nnlib.core.network import probabilities_of
from nnlib.engine import Examples, Training


def images(rows=90, shape=(3, 3), classes=3, lit=0.7):
    random, features = np.random.default_rng(0), np.prod(shape)
    labels = np.arange(rows) % classes
    inputs = random.normal(size=(classes, features))[labels] + random.normal(size=(rows, features))
    return Examples((inputs * (random.random(inputs.shape) < lit)).astype(np.float32), labels, classes, shape)


def untrained(examples, seed=0, checkpoint=None, **settings):
    """The first two thirds of the rows train, and the rest score."""
    rows, scored = np.split(np.arange(len(examples.labels)), [2 * len(examples.labels) // 3])
    return Training(examples, Settings.of(**settings), seed, rows, scored, checkpoint)


def trained(examples, threads=1, **settings):
    training = untrained(examples, **settings)
    training.advance(training.settings.last_epoch, threads=threads)
    return training


def assert_same_bits(one, other):
    for (name, ours), theirs in zip(one.checkpoint().items(), other.checkpoint().values(), strict=True):
        is_timed = name == "curves"
        np.testing.assert_array_equal(ours[:, :4] if is_timed else ours, theirs[:, :4] if is_timed else theirs, name)


def probabilities(training):
    return probabilities_of(training.outputs(), training.settings.loss)
