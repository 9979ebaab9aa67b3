"""A picture for a trained model: read as training read its own, or else framed as the training images are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

from nnlib.common.errors import InputError
from nnlib.data.images.decoding import pixels_of, read_picture, resized, survey
from nnlib.data.images.framing import INK, Framing, mass_centre, rim, stroke_width
from nnlib.data.images.scaling import Scaling
from nnlib.data.limits import Location
from nnlib.data.preparation import Preparation

_FIGURE_SIDE = 120  # at which strokes are thickened
_NOISE = 0.12  # of the ink's strength: paper's grain and JPEG's ripples
_FAINTEST = 0.04  # of full brightness
_SPECK = 0.03  # of the figure's ink


def picture_row(file: Location, scaling: Preparation) -> NDArray[np.float32]:
    """A picture as one raw row of the data that `scaling` was fitted on."""
    schema, top = scaling.schema, scaling.pixel_range
    if not isinstance(scaling, Scaling) or schema.shape is None or top is None:
        raise InputError(f"{file} is a picture, but the model was trained on {scaling.describe()}.")
    image, framing = read_picture(file, schema.levels), scaling.framing
    pixels = pixels_of(image, schema.shape).astype(np.float32)
    if pixels.max() > top:
        pixels *= top / 255
    least, greatest = schema.picture_sides or (max(schema.shape[:2]),) * 2
    is_usual_size = least <= max(survey([file])[0][0]) <= greatest
    if framing is None or (scaling.has_usual_ground(pixels) and (is_usual_size or framing.size is None)):
        return pixels.ravel()
    ink = _framed(_ink(image, str(file)), schema.shape, framing)
    return np.asarray((1 - ink if framing.light_ground else ink).ravel() * top, np.float32)


def _ink(image: Image.Image, origin: str) -> NDArray[np.float32]:
    """How far each pixel's colour is from the ground's, from 0 to 1, whichever of the two is darker."""
    channels = np.asarray(image, np.float32).transpose(2, 0, 1) / 255
    distance = np.sqrt(np.mean((channels - _ground(channels)) ** 2, axis=0))
    if distance.max() < _FAINTEST:
        raise InputError(f"{origin} is blank.")
    strength = np.percentile(distance[distance > distance.max() / 2], 75)
    return np.where(distance > _NOISE * strength, np.minimum(distance / strength, 1), 0).astype(np.float32)


def _ground(channels: NDArray[Any]) -> NDArray[Any]:
    """The paper under uneven light: a quadratic surface through those outermost pixels that are not ink."""
    down, across = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in channels.shape[1:]), indexing="ij")
    terms = np.array([np.ones_like(down), down, across, down * across, down**2, across**2])
    middle = np.median(rim(channels), axis=1)
    known, shades = rim(terms).T, rim(channels).T - middle
    fit = np.zeros((len(terms), len(channels)), np.float32)
    for _ in range(4):
        misses = np.abs(shades - known @ fit).max(axis=1)
        is_paper = misses <= 2.5 * np.median(misses)
        fit = np.linalg.lstsq(known[is_paper], shades[is_paper])[0]
    return np.asarray(middle[:, None, None] + np.tensordot(fit.T, terms, 1))


def _inked_rows(ink: NDArray[np.float32]) -> NDArray[np.float32]:
    """From the first band of inked rows to the last, passing over bands that hold only a speck."""
    profile = np.where(ink > 2 * INK, ink, 0).sum(axis=1)
    starts, stops = np.flatnonzero(np.diff(profile > 0, prepend=False, append=False)).reshape(-1, 2).T
    masses = np.add.reduceat(profile, starts)
    bands = np.flatnonzero(masses >= _SPECK * masses.max())
    return ink[starts[bands[0]] : stops[bands[-1]]]


def _framed(ink: NDArray[np.float32], shape: tuple[int, ...], framing: Framing) -> NDArray[Any]:
    """Cut the figure out, fit it into the training set's box and centre it. A fine pen's strokes are thickened."""
    if framing.size is None:
        return resized(Image.fromarray(ink), shape)
    for _ in range(4):  # rows, columns, and both again: one cut can lay a speck bare for the next
        ink = _inked_rows(ink).T
    figure = Image.fromarray((ink * 255).round().astype(np.uint8))
    zoom = _FIGURE_SIDE / max(figure.size)
    width, height = (max(1, round(side * zoom)) for side in figure.size)
    figure = figure.resize((width, height), Image.Resampling.BOX)
    for _ in range(_FIGURE_SIDE // 8):
        placed = _placed(figure, shape, framing.size, framing)
        if stroke_width(placed) >= framing.stroke:
            break
        figure = ImageOps.expand(figure, 1).filter(ImageFilter.MaxFilter(3))
    return placed


def _placed(figure: Image.Image, shape: tuple[int, ...], size: float, framing: Framing) -> NDArray[Any]:
    step = max(figure.size) / size  # the figure's pixels to one of the frame's
    steps = np.array([step, max(step, figure.width / framing.widest)])
    frame, outline = np.array(shape[:2]), np.array(figure.size[::-1])
    corner = outline / 2 - frame / 2 * steps
    if framing.mass_centre:
        by_mass = np.array(mass_centre(np.asarray(figure, np.float32) + 1e-6)) - framing.mass_centre * steps
        corner = np.clip(by_mass, np.minimum(outline - frame * steps, 0), 0)  # but never out of the frame
    (top, left), (bottom, right) = corner.round(), (corner + frame * steps).round()
    return np.asarray(resized(figure.crop((left, top, right, bottom)), shape) / 255)
