"""How a training set frames its figures, measured so that new pictures can be framed alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

INK = 0.1  # fainter than this is background


@dataclass(frozen=True)
class Framing:
    """Grey figures on a plain ground. MNIST measures as light on dark, 20 pixels large, and centred by mass."""

    light_ground: bool
    size: float | None  # a figure's longer side in pixels; None if figures differ in size, place or brightness
    widest: float  # in pixels
    mass_centre: tuple[float, float] | None  # (down, across); None if figures are centred by their outline
    stroke: float  # the width of a thin stroke, in pixels

    @classmethod
    def measure(cls, images: NDArray[Any]) -> "Framing | None":
        """The framing of (images, height, width) in 0..1, or None if they have no plain ground."""
        rims = rim(images)
        light_ground = bool(np.median(rims) > 0.5)
        if np.mean(np.abs(rims - np.median(rims)) < INK) < 0.6:
            return None
        ink = np.clip((np.median(rims) - images) if light_ground else (images - np.median(rims)), 0, 1)
        ink = ink[ink.max(axis=(1, 2)) > INK]
        if not len(ink):
            return None

        (top, heights), (left, widths) = (_span(ink.max(axis=axis) > INK) for axis in (2, 1))
        small, size, large = np.percentile(np.maximum(heights, widths), [10, 50, 90])
        faint, strong = np.percentile(ink.max(axis=(1, 2)), [10, 90])
        down, across = mass_centre(ink)
        is_centred = max(down.std(), across.std()) < 0.5
        is_in_place = is_centred or max((top + heights / 2).std(), (left + widths / 2).std()) < 0.6
        # What differs among the training images may be what tells their classes apart, so it must not be evened out.
        are_alike = is_in_place and large - small <= 0.15 * size and faint >= 0.8 * strong
        return cls(
            light_ground=light_ground,
            size=float(size) if are_alike else None,
            widest=float(np.percentile(widths, 95)),
            mass_centre=(float(down.mean()), float(across.mean())) if is_centred else None,
            stroke=float(np.percentile(stroke_width(ink), 25)),
        )


def rim(images: NDArray[Any]) -> NDArray[Any]:
    """The outermost pixels of (..., height, width)."""
    return np.concatenate([images[..., 0, :], images[..., -1, :], images[..., 0], images[..., -1]], axis=-1)


def _span(is_inked: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The first inked pixel along the last axis, and the length from it to the last."""
    first = is_inked.argmax(axis=-1)
    return first, is_inked.shape[-1] - is_inked[..., ::-1].argmax(axis=-1) - first


def mass_centre(ink: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """(down, across) from the top left corner of (..., height, width)."""
    down, across = (
        profile @ (np.arange(profile.shape[-1]) + 0.5) / profile.sum(axis=-1)
        for profile in (ink.sum(axis=-1), ink.sum(axis=-2))
    )
    return down, across


def stroke_width(ink: NDArray[Any]) -> NDArray[Any]:
    """Twice the area over the outline's length, which is the width of a long stroke."""
    down, across = (np.abs(np.diff(ink, axis=axis, prepend=0, append=0)).sum(axis=(-2, -1)) for axis in (-2, -1))
    return np.asarray(2 * ink.sum(axis=(-2, -1)) / (down + across))
