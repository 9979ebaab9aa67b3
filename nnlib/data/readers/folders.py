"""Folders of pictures: a subfolder a class, or loose pictures with no labels."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from nnlib.common.errors import InputError
from nnlib.data.labels import WrittenLabels
from nnlib.data.limits import Location, reading, require_memory
from nnlib.data.raw import Ids, RawExamples, Schema
from nnlib.data.readers.arrays import array_labels

LARGEST_SIDE = 128  # photographs are reduced on reading: an MLP gains nothing from more
_BYTES_A_PIXEL = 6  # three colours, held twice
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


def is_picture(location: Location) -> bool:
    return location.name.lower().endswith(_PICTURE_SUFFIXES)


def contents(folder: Location) -> list[Location]:
    """A folder's entries, `2.png` before `10.png`, without those that systems hide there."""
    with reading(str(folder)):
        entries = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX", "~$"))]
    return sorted(entries, key=lambda entry: (len(entry.name), entry.name))


def pictures_in(folder: Location) -> list[Location]:
    return [entry for entry in contents(folder) if is_picture(entry)]


@dataclass(frozen=True, eq=False)
class PictureFiles:
    """Pictures that have been found but not yet read, since a test set's size depends on the training set's."""

    origin: str
    files: list[Location]
    labels: WrittenLabels | None

    @classmethod
    def find(cls, folder: Location) -> "PictureFiles | None":
        classes = {one.name: files for one in contents(folder) if one.is_dir() and (files := pictures_in(one))}
        if not classes:
            return cls(str(folder), loose, None) if (loose := pictures_in(folder)) else None
        names = np.repeat(list(classes), [len(files) for files in classes.values()])
        files = [file for files in classes.values() for file in files]
        return cls(str(folder), files, array_labels(names, len(names), str(folder)))

    def read(self, like: Schema | None) -> RawExamples:
        """As the training pictures were; else at their commonest size, and in colour if any has some."""
        from nnlib.data.images.decoding import pixels_of, read_picture, survey

        each_size, levels = survey(self.files)
        sizes, shape = Counter(each_size), like.shape if like else None
        levels |= like.levels if like else {}
        commonest = sizes.most_common(1)[0][0]
        reduction = min(1, LARGEST_SIDE / max(commonest))
        height, width = shape[:2] if shape else (max(1, round(side * reduction)) for side in commonest)
        count = len(self.files)
        require_memory(count * height * width * _BYTES_A_PIXEL, f"{self.origin} holds {count:,} pictures")

        images = np.array([pixels_of(read_picture(file, levels), shape or (height, width, 3)) for file in self.files])
        if not like and count > 1 and (images == images[0]).all():
            raise InputError(f"The pictures of {self.origin} all read as the same. Save them with 8 bits a colour.")
        if not shape and all((image == image[..., :1]).all() for image in images):
            images = images[..., 0]
        values = images.reshape(count, -1)
        changed = count - sizes[height, width]
        notes = (f"{changed:,} pictures of {self.origin} were resized to {height}x{width}.",) if changed else ()
        ids = Ids("ImageId", [file.name for file in self.files])
        sides = min(map(max, sizes)), max(map(max, sizes))
        schema = Schema(values.shape[1], images.shape[1:], picture_sides=sides, levels=levels)
        return RawExamples(self.origin, values, self.labels, schema, ids, notes)
