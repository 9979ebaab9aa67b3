"""Random distortions of training images, after Simard, Steinkraus and Platt (2003).

Each pixel of a distorted image is read from a nearby point of the original. How far off those points lie is a random
mix of fixed fields: a turn, two stretches and two shifts, and for elastic distortion smooth waves.
"""

from functools import lru_cache

import numpy as np

from nnlib.core.algebra import Array, Floats, weighted_sums
from nnlib.core.layers import Zeros, zeros
from nnlib.core.randomness import Random, uniform

ROTATION = np.radians(12)  # each is the most, either way
STRETCH = 0.12
SHIFT = 0.05  # of the side
# Simard's sigma and alpha, for any side in place of 28. His 4 and 34 did worse on validation rows of MNIST.
SMOOTHING, ELASTICITY = 5.5 / 28, 37 / 28**2
WAVES = 6  # along each axis


class Distortion:
    """For images of (height, width) or (height, width, channels). A field has every pixel's y, then every x."""

    def __init__(self, kind: str, shape: tuple[int, ...], seed: int, zeros: Zeros = zeros) -> None:
        self.height, self.width = shape[:2]
        self.random = Random.of(seed, "augment")
        fields = fields_of(kind, self.height, self.width)
        self.fields, self.origin = zeros(*fields.shape), zeros(1, fields.shape[1])
        # A draw from 0..1 is to count from -1 to 1.
        self.fields[:], self.origin[:] = 2 * fields, np.indices(shape[:2]).ravel() - fields.sum(axis=0)


def distort(distortion: Distortion, images: Floats) -> Floats:
    mix = uniform(distortion.random, images, len(distortion.fields))
    points = weighted_sums(mix, distortion.fields, distortion.origin)
    return resample(images, points, distortion.height, distortion.width)


def resample(images: Floats, points: Floats, height: int, width: int) -> Floats:
    """Read each image at its points, by blending the four pixels around each. Edges go on for ever."""
    pixels, image = images.reshape(len(images), height, width, -1), np.arange(len(images))[:, None]
    y, x = (np.clip(half, 0, side - 1) for half, side in zip(np.hsplit(points, 2), (height, width), strict=True))
    top, left = y.astype(int), x.astype(int)
    bottom, right = np.minimum(top + 1, height - 1), np.minimum(left + 1, width - 1)
    down, across = y[..., None] % 1, x[..., None] % 1
    upper = blend(pixels[image, top, left], pixels[image, top, right], across)
    lower = blend(pixels[image, bottom, left], pixels[image, bottom, right], across)
    return np.asarray(blend(upper, lower, down).reshape(images.shape))


def blend(start: Array, end: Array, share: Array) -> Array:
    return start + share * (end - start)


@lru_cache(maxsize=4)
def fields_of(kind: str, height: int, width: int) -> Array:
    y, x = np.indices((height, width)) - np.reshape([height - 1, width - 1], (2, 1, 1)) / 2
    still = np.zeros((height, width))
    fields = [(ROTATION * x, -ROTATION * y), (STRETCH * y, still), (still, STRETCH * x)]
    fields += [(still + SHIFT * height, still), (still, still + SHIFT * width)]
    if kind == "elastic":
        waves = [np.outer(down, across) for down in _waves(height) for across in _waves(width)]
        fields += [(wave, still) for wave in waves] + [(still, wave) for wave in waves]
    return np.reshape(fields, (len(fields), -1))


def _waves(side: int) -> Array:
    """What a Gaussian blur leaves of white noise: its strongest eigenvectors."""
    position, sigma = np.arange(side), SMOOTHING * side
    blur = np.exp(-0.5 * (np.subtract.outer(position, position) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
    strengths, shapes = np.linalg.eigh(blur)
    return (shapes * strengths).T[-WAVES:] * side * ELASTICITY**0.5
