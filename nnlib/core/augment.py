"""Random distortions of training images, after Simard, Steinkraus and Platt (2003).

Each pixel of a distorted image is read from a nearby point of the original. Those points are a weighted sum of a few
fixed fields, with random weights: three fields make any affine map, and smooth waves make it elastic.
"""

import numpy as np

from nnlib.core.activations import Array, Floats
from nnlib.core.products import weighted_sums
from nnlib.core.randomness import Generators
from nnlib.core.team import Team, in_parts

ROTATION = np.radians(12)  # each is the most, either way
STRETCH = 0.12
SHIFT = 0.05  # of the side
SMOOTHING, ELASTICITY = 4 / 28, 34 / 28**2  # Simard's sigma of 4 and alpha of 34, for any side in place of 28
WAVES = 6  # along each axis


class Distortion:
    """Distorts each batch it is called on, afresh."""

    def __init__(self, kind: str, image_shape: tuple[int, ...], randoms: Generators, team: Team) -> None:
        self.height, self.width = image_shape[:2]
        self.randoms, self.team = randoms, team
        down, across = np.indices((self.height, self.width)).reshape(2, -1)
        fields = [down - (self.height - 1) / 2, across - (self.width - 1) / 2]
        if kind == "elastic":
            fields.extend(np.kron(_waves(self.height), _waves(self.width)) * ELASTICITY * self.height * self.width)
        fields += [np.ones(down.size), np.zeros(down.size)]  # a shift; and no biases
        self.fields = np.array(fields, np.float32)[None, :, None]

    def __call__(self, images: Floats) -> Floats:
        """Images are (seed, example, 1, pixel)."""
        seeds, examples = images.shape[:2]
        weights = np.concatenate([self._draw(random, examples) for random in self.randoms])
        points = weighted_sums(weights.reshape(1, 2 * seeds * examples, 1, -1), self.fields, self.team)
        distorted = np.empty_like(images)
        shape = (seeds * examples, self.height, self.width, -1)
        arguments = images.reshape(shape), points.reshape(seeds * examples, 2, -1), distorted.reshape(shape)
        self.team.run(_resample, 100 * images.size, *arguments)
        return distorted

    def _draw(self, random: np.random.Generator, examples: int) -> Floats:
        """The fields' weights, (example, axis, field)."""
        weights = 2 * random.random((examples, 2, self.fields.shape[1] - 1), np.float32) - 1
        angle, stretch = ROTATION * weights[:, 0, 0], 1 + STRETCH * weights[:, :, 1:2]
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        weights[:, :, :2] = stretch * rotation.transpose(2, 0, 1)
        sides = np.array([self.height, self.width])
        weights[:, :, -1] = (sides - 1) / 2 + SHIFT * sides * weights[:, :, -1]
        return weights


def _waves(side: int) -> Array:
    """What is left of white noise after a Gaussian blur: the blur's strongest eigenvectors, (wave, position)."""
    sigma = SMOOTHING * side
    distance = np.subtract.outer(np.arange(side), np.arange(side))
    strengths, waves = np.linalg.eigh(np.exp(-0.5 * (distance / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi)))
    strongest: Array = (waves * strengths).T[-WAVES:]
    return strongest


@in_parts
def _resample(images: Floats, points: Floats, distorted: Floats, part: int, parts: int) -> None:
    """Read images (image, y, x, channel) at points (image, axis, pixel), bilinearly. The edge goes on for ever."""
    count, height, width, channels = images.shape
    zero, one = np.float32(0), np.float32(1)
    for image in range(count * part // parts, count * (part + 1) // parts):
        for pixel in range(height * width):
            y = min(max(points[image, 0, pixel], zero), np.float32(height - 1))
            x = min(max(points[image, 1, pixel], zero), np.float32(width - 1))
            top, left = int(y), int(x)
            bottom, right = min(top + 1, height - 1), min(left + 1, width - 1)
            down, across = y - np.float32(top), x - np.float32(left)
            for c in range(channels):
                upper = (one - across) * images[image, top, left, c] + across * images[image, top, right, c]
                lower = (one - across) * images[image, bottom, left, c] + across * images[image, bottom, right, c]
                distorted[image, pixel // width, pixel % width, c] = (one - down) * upper + down * lower
