"""Picture files, and preparing a picture as a training set's images were prepared."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

from nnlib.data.framing import INK, Framing, extent, mass_centre, rim, stroke_width
from nnlib.data.limits import MAX_PICTURE_PIXELS, Location, read_bytes, reading, require_memory
from nnlib.data.scaling import Scaling
from nnlib.errors import InputError

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_WORKING_SIDE = 1024  # larger pictures are reduced first
_FIGURE_SIDE = 120  # at which strokes are thickened
_NOISE = 0.12  # of the ink's strength: paper's grain and JPEG's ripples
_FAINTEST = 0.04  # of full brightness


def picture_size(file: Location) -> tuple[int, int]:
    """(height, width), upright."""
    with _opened(file) as image:
        is_turned = image.format == "JPEG" and image.getexif().get(0x0112, 1) in range(5, 9)
        return image.size if is_turned else image.size[::-1]


def read_picture(file: Location) -> Image.Image:
    """An upright RGB picture. What is transparent becomes white, or black behind a drawing that is all light."""
    with _opened(file) as opened:
        opened.draft(None, (_WORKING_SIDE, _WORKING_SIDE))
        image = ImageOps.exif_transpose(opened)
        if image.mode.startswith("I"):  # 16 bits, which converting would clip
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((_WORKING_SIDE, _WORKING_SIDE), Image.Resampling.BOX)
    if image.mode == "RGB":
        return image
    drawn = np.asarray(image.convert("L"))[np.asarray(image.getchannel("A")) > 32]
    ground = "black" if drawn.size and drawn.min() > 127 else "white"
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("RGB")


def resized(image: Image.Image, shape: tuple[int, ...]) -> NDArray[Any]:
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BOX))


def prepared(file: Location, scaling: Scaling) -> NDArray[np.float32]:
    """A picture as one raw row of the data that `scaling` was fitted on."""
    shape, framing = scaling.schema.shape, scaling.framing
    if shape is None or scaling.pixel_range is None:
        raise InputError(f"{file} is a picture, but the model was trained on {scaling.describe()}.")
    image = read_picture(file)
    if framing is None:
        pixels = resized(image.convert("RGB" if len(shape) == 3 else "L"), shape) / 255
    else:
        ink = _framed(_ink(image, str(file)), shape, framing)
        pixels = 1 - ink if framing.light_ground else ink
    return (pixels.ravel() * scaling.pixel_range).astype(np.float32)


@contextmanager
def _opened(file: Location) -> Iterator[Image.Image]:
    content = io.BytesIO(read_bytes(file))
    with reading(str(file), SyntaxError), warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # the limit below is lower
        try:
            image = Image.open(content, formats=_FORMATS)
        except Image.DecompressionBombError as error:
            raise InputError(f"{file} is too large. {error}") from error
        except Image.UnidentifiedImageError as error:
            raise InputError(f"{file} is not a picture in one of these formats: {', '.join(_FORMATS)}.") from error
        claim = f"{file} has {image.width:,} x {image.height:,} pixels"
        if (pixels := math.prod(image.size)) > MAX_PICTURE_PIXELS:
            raise InputError(f"{claim}, over the limit of {MAX_PICTURE_PIXELS:,}.")
        if pixels > _WORKING_SIDE**2:
            require_memory(12 * pixels, claim)
        yield image


def _ink(image: Image.Image, origin: str) -> NDArray[np.float32]:
    """How far each pixel's colour is from the ground's, from 0 to 1, whichever of the two is darker."""
    channels = np.asarray(image, np.float32).transpose(2, 0, 1) / 255
    ground = np.median(rim(channels), axis=1)
    distance = np.sqrt(np.mean((channels - ground[:, None, None]) ** 2, axis=0))
    if distance.max() < _FAINTEST:
        raise InputError(f"{origin} is blank.")
    strength = np.percentile(distance[distance > distance.max() / 2], 75)
    return np.where(distance > _NOISE * strength, np.minimum(distance / strength, 1), 0).astype(np.float32)


def _framed(ink: NDArray[np.float32], shape: tuple[int, ...], framing: Framing) -> NDArray[Any]:
    """Cut the figure out, fit it into the training set's box and centre it. A fine pen's strokes are thickened."""
    if framing.size is None:
        return resized(Image.fromarray(ink), shape)
    (top, bottom), (left, right) = (extent(ink.max(axis=axis) > 2 * INK) for axis in (1, 0))
    figure = Image.fromarray((ink[top:bottom, left:right] * 255).round().astype(np.uint8))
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
    return resized(figure.crop((left, top, right, bottom)), shape) / 255
