"""Picture files."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from nnlib.common.errors import InputError
from nnlib.data.limits import MAX_PICTURE_PIXELS, Location, read_bytes, reading, require_memory

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_WORKING_SIDE = 1024  # larger pictures are reduced first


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
