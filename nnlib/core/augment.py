"""Random distortions of training images, after Simard, Steinkraus and Platt (2003).

Each pixel of a distorted image is read from a nearby point of the original. A coordinate of those points is a random
mix of a few fixed profiles down the image and across it: `down.T @ weights @ across`. A ramp and a constant make any
affine map, and smooth waves make it elastic.
"""

import numpy as np
from numba import prange
from numpy import uintp

from nnlib.core.activations import ONE, ZERO, Floats
from nnlib.core.compiling import compiled, threaded
from nnlib.core.products import weighted_sums
from nnlib.core.randomness import Generators
from nnlib.core.tiles import parts_for

ROTATION = np.radians(12)  # each is the most, either way
STRETCH = 0.12
SHIFT = 0.05  # of the side
# Simard's sigma and alpha, for any side in place of 28. His 4 and 34 did worse on validation rows of MNIST.
SMOOTHING, ELASTICITY = 5.5 / 28, 37 / 28**2
WAVES = 6  # along each axis
RAMP, CONSTANT = -2, -1  # the profiles after the waves
_QUARTER_TURNS = np.array([0, np.pi / 2])


class Distortion:
    """Distorts each batch it is called on, afresh."""

    def __init__(self, kind: str, image_shape: tuple[int, ...], randoms: Generators, threads: int) -> None:
        self.sides, self.randoms, self.threads = np.array(image_shape[:2]), randoms, threads
        self.waves = min(WAVES, *image_shape[:2]) if kind == "elastic" else 0
        down, across = (_profiles(side, self.waves) for side in image_shape[:2])
        # As a dense layer sees them: it adds the constant to `down` itself, and `across` needs a row of biases.
        self.down = down[:-1].T[None, :, None].copy()
        self.across = np.pad(across, ((0, 1), (0, 0)))[None, :, None].copy()

    def __call__(self, images: Floats) -> Floats:
        """Images are (seed, example, 1, pixel)."""
        count, profiles, (height, width) = images.shape[0] * images.shape[1], self.waves + 2, self.sides
        weights = np.concatenate([self._draw(random, images.shape[1]) for random in self.randoms])
        lines = weighted_sums(weights.reshape(1, -1, 1, profiles), self.across, self.threads)
        points = weighted_sums(self.down, lines.reshape(2 * count, profiles, 1, width), self.threads)
        distorted = np.empty_like(images)
        arguments = images.reshape(count, height, width, -1), points.reshape(count, 2, -1), distorted.reshape(count, -1)
        if (parts := parts_for(64 * images.size, self.threads)) > 1:
            _resample_in_parts(*arguments, parts)
        else:
            _resample(*arguments, 0, 1)
        return distorted

    def _draw(self, random: np.random.Generator, examples: int) -> Floats:
        """(example, coordinate, profile down, profile across)"""
        noise = 2 * random.random((examples, 2, self.waves**2 + 3), np.float32) - 1
        weights = np.zeros((examples, 2, self.waves + 2, self.waves + 2), np.float32)
        weights[:, :, :-2, :-2] = noise[:, :, 3:].reshape(examples, 2, self.waves, self.waves)
        angle, stretch = ROTATION * noise[:, :1, 0], 1 + STRETCH * noise[:, :, 1]
        weights[:, :, RAMP, CONSTANT] = stretch * np.cos(angle - _QUARTER_TURNS)  # cos, sin
        weights[:, :, CONSTANT, RAMP] = stretch * np.sin(_QUARTER_TURNS - angle)  # -sin, cos
        weights[:, :, CONSTANT, CONSTANT] = (self.sides - 1) / 2 + SHIFT * self.sides * noise[:, :, 2]
        return weights


def _profiles(side: int, waves: int) -> Floats:
    """(profile, position). The waves are what a Gaussian blur leaves of white noise: its strongest eigenvectors."""
    position, sigma = np.arange(side) - (side - 1) / 2, SMOOTHING * side
    blur = np.exp(-0.5 * (np.subtract.outer(position, position) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
    strengths, shapes = np.linalg.eigh(blur)
    strongest = (shapes * strengths).T[side - waves :] * side * ELASTICITY**0.5
    return np.array([*strongest, position, np.ones(side)], np.float32)


@compiled
def _resample(images: Floats, points: Floats, distorted: Floats, part: int, parts: int) -> None:
    """Read images (image, y, x, channel) at points (image, coordinate, pixel), bilinearly. Edges go on for ever.

    It overwrites the points with how far they lie below and to the right of their corners.
    """
    count, height, width, channels = images.shape
    last_y, last_x = np.float32(height - 1), np.float32(width - 1)
    below, beside = width * channels * (height > 1), channels * (width > 1)
    corners = np.empty(height * width, np.int32)  # of the four pixels around each point, the top left
    for number in range(count * part // parts, count * (part + 1) // parts):
        ys, xs, image, to = points[number, 0], points[number, 1], images[number].ravel(), distorted[number]
        for pixel in range(len(ys)):  # a loop of its own, which the compiler runs on vectors
            y, x = min(max(ys[pixel], ZERO), last_y), min(max(xs[pixel], ZERO), last_x)
            top, left = np.floor(min(y, max(last_y - ONE, ZERO))), np.floor(min(x, max(last_x - ONE, ZERO)))
            ys[pixel], xs[pixel], corners[pixel] = y - top, x - left, np.int32(top) * width + np.int32(left)
        for channel in range(channels):
            for pixel in range(len(ys)):
                corner = corners[pixel] * channels + channel
                a, b = image[uintp(corner)], image[uintp(corner + beside)]
                c, d = image[uintp(corner + below)], image[uintp(corner + below + beside)]
                upper, lower = a + xs[pixel] * (b - a), c + xs[pixel] * (d - c)
                to[uintp(pixel * channels + channel)] = upper + ys[pixel] * (lower - upper)


@threaded
def _resample_in_parts(images: Floats, points: Floats, distorted: Floats, parts: int) -> None:
    for part in prange(parts):
        _resample(images, points, distorted, np.intp(part), parts)
