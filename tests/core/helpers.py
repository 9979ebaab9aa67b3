import numpy as np

from nnlib.core import Rows, Settings, Stack, Task


def blobs(rows=24, features=5, classes=3, seed=0):
    """Overlapping clouds of points, one a class, with a third of the numbers blank."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    inputs = random.normal(size=(classes, features))[labels] + random.normal(size=(rows, features))
    return (inputs * (random.random(inputs.shape) > 1 / 3)).astype(np.float32), labels


def task_of(rows=24, features=5, classes=3, image_shape=None):
    inputs, labels = blobs(2 * rows, features, classes)
    return Task(Rows(inputs[:rows], labels[:rows]), Rows(inputs[rows:], labels[rows:]), classes, image_shape)


def stack_of(*differences, seeds=(0,), **shared):
    return Stack(tuple(Settings.of(**shared | own) for own in differences or [{}]), seeds)


def assert_same_state(left, right):
    assert left.arrays().keys() == right.arrays().keys()
    for name, array in left.arrays().items():
        np.testing.assert_array_equal(array, right.arrays()[name], err_msg=name)
