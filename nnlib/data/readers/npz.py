"""NumPy's archives, read without unpickling anything or believing what a header claims."""

import math
import zipfile
from tokenize import TokenError
from typing import IO, Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.labels import listed
from nnlib.data.limits import reading, require_size
from nnlib.data.raw import RawExamples
from nnlib.data.readers.arrays import array_examples

_INPUT_AND_LABEL_NAMES = (("x", "y"), ("images", "labels"), ("inputs", "labels"), ("data", "target"))


def read_arrays(archive: zipfile.ZipFile, origin: str, limit: int) -> dict[str, NDArray[Any]]:
    """Every array of an archive that unpacks to at most `limit` bytes."""
    require_size(sum(member.file_size for member in archive.infolist()), limit, origin)
    arrays = {}
    with reading(origin, TokenError, SyntaxError, TypeError):  # NumPy parses a header as Python
        for member in archive.infolist():
            with archive.open(member) as file:
                _check_header(file, member, origin)
                file.seek(0)
                arrays[member.filename.removesuffix(".npy")] = npy.read_array(file, allow_pickle=False)
    return arrays


def _check_header(file: IO[bytes], member: zipfile.ZipInfo, origin: str) -> None:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, kind = read_header(file)
    if kind.hasobject:
        raise InputError(f"{origin} holds pickled objects in {member.filename!r}, and nnlib never unpickles.")
    if (claimed := math.prod(shape) * max(kind.itemsize, 1)) > member.file_size:
        raise InputError(f"{origin} claims {claimed:,} bytes for {member.filename!r}, but holds {member.file_size:,}.")


def npz_examples(arrays: dict[str, NDArray[Any]], origin: str) -> list[RawExamples]:
    """The training examples, then any test examples, from arrays named as Keras names them or nearly so."""
    named = {name.lower(): array for name, array in arrays.items()}
    for inputs, labels in _INPUT_AND_LABEL_NAMES:
        for patterns in (["{}_train", "{}_test"], ["train_{}", "test_{}"], ["{}"]):
            read = [
                array_examples(named[name], named.get(pattern.format(labels)), f"{origin} ({name})")
                for pattern in patterns
                if (name := pattern.format(inputs)) in named
            ]
            if read:
                return read
    raise InputError(f"{origin} holds {listed(list(arrays))}. Name the arrays x_train, y_train, x_test and y_test.")
