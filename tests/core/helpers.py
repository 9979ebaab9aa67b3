import numpy as np


def blobs(rows=24, features=5, classes=3, seed=0):
    """Overlapping clouds of points, one a class, with a third of the numbers blank."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    inputs = random.normal(size=(classes, features))[labels] + random.normal(size=(rows, features))
    return (inputs * (random.random(inputs.shape) > 1 / 3)).astype(np.float32), labels
