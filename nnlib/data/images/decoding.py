"""Picture files."""

import io
import math
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from nnlib.common.errors import InputError
from nnlib.data.limits import MAX_PICTURE_PIXELS, Location, read_bytes, reading, require_memory

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_WORKING_SIDE = 1024  # larger pictures are reduced first


Levels = dict[str, list[float]]  # black and white, for the kinds "I" (16 or 32 bits) and "F" (floats)


def survey(files: Sequence[Location]) -> tuple[list[tuple[int, int]], Levels]:
    """Each picture's upright (height, width), and levels that serve them all, so that a dim one stays dim."""
    sizes = []
    extremes: Levels = defaultdict(list)
    for file in files:
        with _opened(file) as image:
            # Pillow turns a TIFF itself.
            is_turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in range(5, 9)
            sizes.append(image.size if is_turned else image.size[::-1])
            if (values := _deep_values(image)) is not None:
                extremes[image.mode[0]] += [values.min(), values.max()]
    return sizes, {kind: _levels(np.array(values)) for kind, values in extremes.items()}


def read_picture(file: Location, levels: Levels) -> Image.Image:
    """An upright RGB picture. What is transparent becomes white, or black behind a drawing that is all light."""
    with _opened(file) as opened:
        opened.draft(None, (_WORKING_SIDE, _WORKING_SIDE))
        image = ImageOps.exif_transpose(opened)
        if (values := _deep_values(image)) is not None:  # converting would clip them
            known = levels.get(image.mode[0])
            black, white = known if known and values.max() <= 2 * known[1] - known[0] else _levels(values)
            image = Image.fromarray(np.interp(values, [black, white], [0, 255]).round().astype(np.uint8))
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((_WORKING_SIDE, _WORKING_SIDE), Image.Resampling.BOX)
    if image.mode == "RGB":
        return image
    drawn = np.asarray(image.convert("L"))[np.asarray(image.getchannel("A")) > 32]
    ground = "black" if drawn.size and drawn.min() > 127 else "white"
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("RGB")


def resized(image: Image.Image, shape: tuple[int, ...]) -> NDArray[Any]:
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BOX))


def pixels_of(image: Image.Image, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """All that training does to a picture: it becomes (height, width) in grey, or (height, width, 3)."""
    return resized(image.convert("RGB" if len(shape) == 3 else "L"), shape)


def _deep_values(image: Image.Image) -> NDArray[Any] | None:
    return np.nan_to_num(np.asarray(image), posinf=0, neginf=0) if image.mode[0] in "IF" else None


def _levels(values: NDArray[Any]) -> list[float]:
    """A usual range that these values fill a fair share of, or else their own."""
    low, high = float(values.min()), float(values.max())
    usual = ([0.0, top] for top in (1.0, 255.0, 4095.0, 65535.0) if low >= 0 and high <= top < 4 * (high - low))
    return next(usual, [low, high] if low < high else [0.0, max(high, 1.0)])


@contextmanager
def _opened(file: Location) -> Iterator[Image.Image]:
    content = io.BytesIO(read_bytes(file))
    with reading(str(file), SyntaxError), warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # the limit below is lower
        try:
            image = Image.open(content, formats=_FORMATS)
        except Image.DecompressionBombError as error:
            raise InputError(f"{file} is too large. {error}") from error
        except UnidentifiedImageError as error:
            raise InputError(f"{file} is not a picture in one of these formats: {', '.join(_FORMATS)}.") from error
        claim = f"{file} has {image.width:,} x {image.height:,} pixels"
        if (pixels := math.prod(image.size)) > MAX_PICTURE_PIXELS:
            raise InputError(f"{claim}, over the limit of {MAX_PICTURE_PIXELS:,}.")
        if pixels > _WORKING_SIDE**2:
            require_memory(12 * pixels, claim)
        yield image
