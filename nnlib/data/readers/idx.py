"""IDX, the format of MNIST: two zero bytes, a type, the number of dimensions, their sizes, then the values."""

import math
import re
import struct
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.limits import Location, read_bytes
from nnlib.data.raw import RawExamples
from nnlib.data.readers.arrays import array_examples

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def is_idx(content: bytes) -> bool:
    return len(content) >= 4 and content[:2] == b"\0\0" and content[2] in _TYPES and 1 <= content[3] <= 4


def parse_idx(content: bytes, origin: str) -> NDArray[Any]:
    if not is_idx(content) or len(content) < (start := 4 + 4 * content[3]):
        raise InputError(f"{origin} does not start with a whole IDX header.")
    shape = struct.unpack(f">{content[3]}I", content[4:start])
    kind = np.dtype(_TYPES[content[2]])
    row_bytes, held = math.prod(shape[1:]) * kind.itemsize, len(content) - start
    claim = f"its header claims {' x '.join(f'{size:,}' for size in shape)} values, {shape[0] * row_bytes:,} bytes"
    if 0 in shape:
        raise InputError(f"{origin} is empty: {claim}.")
    if held < shape[0] * row_bytes:
        raise InputError(f"{origin} is cut off in row {held // row_bytes + 1:,}: {claim}, but it holds {held:,}.")
    if held > shape[0] * row_bytes:
        raise InputError(f"{origin} is too long: {claim}, but it holds {held:,}.")
    return np.frombuffer(content, kind, offset=start).reshape(shape)


def idx_examples(content: bytes, images: Location) -> RawExamples:
    """Images, with the labels from the file of the matching name beside them if there is one."""
    inputs = parse_idx(content, str(images))
    if inputs.ndim == 1:
        raise InputError(f"{images} holds only labels. Give the file of images, or the folder with both.")
    wanted = plain_name(images).replace("images", "labels").replace("idx3", "idx1")
    folder = cast(Location, images.parent)
    beside = (file for file in folder.iterdir() if file.is_file() and file.name != images.name)
    partner = next((file for file in beside if plain_name(file) == wanted != plain_name(images)), None)
    if partner is None:
        return array_examples(inputs, None, str(images))
    labels = parse_idx(read_bytes(partner), str(partner))
    if len(labels) != len(inputs):
        raise InputError(f"{images} has {len(inputs):,} images, but {partner} has {len(labels):,} labels.")
    return array_examples(inputs, labels, str(images))


def plain_name(file: Location) -> str:
    """One name for `train-images.idx3-ubyte`, `train-images-idx3-ubyte.gz` and their like."""
    return re.sub(r"[._]", "-", file.name.lower().removesuffix(".gz"))
