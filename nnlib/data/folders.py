"""Folders of pictures: a subfolder a class, or loose pictures with no labels."""

from collections import Counter

import numpy as np

from nnlib.data.labels import Labels
from nnlib.data.limits import Location, reading, require_memory
from nnlib.data.part import Ids, Part, Schema

LARGEST_SIDE = 128  # photographs are reduced on reading: an MLP gains nothing from more
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


def is_picture(location: Location) -> bool:
    return location.name.lower().endswith(_PICTURE_SUFFIXES)


def contents(folder: Location) -> list[Location]:
    """A folder's entries, `2.png` before `10.png`, without those that systems hide there."""
    with reading(str(folder)):
        entries = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX"))]
    return sorted(entries, key=lambda entry: (len(entry.name), entry.name))


def pictures_in(folder: Location) -> list[Location]:
    return [entry for entry in contents(folder) if is_picture(entry)]


def pictures_part(folder: Location) -> Part | None:
    """The pictures of a folder at their commonest size, or None if it has none."""
    classes = {entry.name: files for entry in contents(folder) if entry.is_dir() and (files := pictures_in(entry))}
    files = [file for members in classes.values() for file in members] or pictures_in(folder)
    if not files:
        return None

    from nnlib.data.pictures import picture_size, read_picture, resized

    sizes = Counter(picture_size(file) for file in files)
    commonest = sizes.most_common(1)[0][0]
    height, width = (max(1, round(side * min(1, LARGEST_SIDE / max(commonest)))) for side in commonest)
    require_memory(len(files) * height * width * 3 * 6, f"{folder} holds {len(files):,} pictures of {height}x{width}")
    images = np.empty((len(files), height, width, 3), np.uint8)
    for image, file in zip(images, files, strict=True):
        image[:] = resized(read_picture(file), (height, width))
    pixels = images[..., 0] if all((image == image[..., :1]).all() for image in images) else images

    values = pixels.reshape(len(files), -1)
    schema = Schema(values.shape[1], pixels.shape[1:])
    changed = len(files) - sizes[height, width]
    notes = (f"{changed:,} pictures were resized to {height}x{width}.",) if changed else ()
    if not classes:
        return Part(str(folder), values, None, schema, Ids("ImageId", [file.name for file in files]), notes)
    codes = np.repeat(np.arange(len(classes)), [len(members) for members in classes.values()])
    return Part(str(folder), values, Labels(list(classes), codes), schema, None, notes)
