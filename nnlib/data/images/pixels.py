"""Telling images from other rows of numbers, and shrinking them."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

RANGES = (1, 16, 255)
_SMALLEST_SIDE = 8  # 4, 9 or 16 columns are far more often measurements than pixels


def pixel_range(values: NDArray[Any]) -> int | None:
    """The value of full brightness, if these can be pixels at all."""
    if not values.min() >= 0:  # or a gap
        return None
    brightest = values.max()
    return next((top for top in RANGES if brightest <= top), None)


def square_shape(features: int, smallest_side: int = _SMALLEST_SIDE) -> tuple[int, ...] | None:
    """The square image, grey or colour, that has this many values."""
    grey, colour = math.isqrt(features), math.isqrt(features // 3)
    shapes = ((grey, grey), (colour, colour, 3))
    return next((shape for shape in shapes if math.prod(shape) == features and shape[0] >= smallest_side), None)


def image_shape(values: NDArray[Any], columns: Sequence[str] | None) -> tuple[int, ...] | None:
    """The shape of the images that flat rows hold, judging by their number, names and values."""
    if columns and are_called_pixels(columns):
        return square_shape(values.shape[1], smallest_side=2)
    shape = square_shape(values.shape[1])
    if shape is None or (columns and not are_numbered(columns)):
        return None
    top = pixel_range(values)
    sample = values[:1000]
    return shape if top == 1 or (top and (sample == sample.round()).all()) else None


def are_called_pixels(columns: Sequence[str]) -> bool:
    return all(re.match(r"(pixel|pix|px)[\W_]*\d", name, re.IGNORECASE) for name in columns)


def are_numbered(columns: Sequence[str]) -> bool:
    """Whether names differ only in their numbers, as `x1`, `x2` or `1x1`, `1x2` do."""
    return len({re.sub(r"\d+", "0", name.casefold()) for name in columns}) == 1


def shrunk(rows: NDArray[np.float32], shape: tuple[int, ...], side: int) -> NDArray[np.float32]:
    """Flat images at side x side: each new pixel is the mean of the area that it covers."""
    height, width = shape[:2]
    channels = math.prod(shape[2:])
    planes = rows.reshape(-1, height, width, channels).transpose(0, 3, 1, 2).copy()
    small = _coverage(height, side) @ planes @ _coverage(width, side).T
    return small.transpose(0, 2, 3, 1).reshape(-1, side * side * channels)


def _coverage(old: int, new: int) -> NDArray[np.float32]:
    """(new, old): the share that each old pixel has in each new one."""
    edges = np.linspace(0, old, new + 1)[:, None]
    covered = np.diff(np.clip(edges - np.arange(old), 0, 1), axis=0)
    return (covered * new / old).astype(np.float32)
