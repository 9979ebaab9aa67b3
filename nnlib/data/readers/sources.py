"""From whatever the user names to the reader that suits it."""

from __future__ import annotations

import io
import os
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from nnlib.common.errors import InputError, unknown
from nnlib.data.labels import listed
from nnlib.data.limits import Location, file_limit, read_bytes, reading, require_size
from nnlib.data.options import DataOptions
from nnlib.data.raw import RawExamples, Schema
from nnlib.data.readers import named
from nnlib.data.readers.arrays import array_examples, array_labels, require_finite
from nnlib.data.readers.folders import PictureFiles, contents, is_picture
from nnlib.data.readers.idx import idx_examples, is_idx, plain_name
from nnlib.data.readers.npz import npz_examples, read_arrays

if TYPE_CHECKING:
    from nnlib.data.tables.table import Table

Found: TypeAlias = "RawExamples | Table | PictureFiles"  # the last two are read to suit the training data

_DATA_FILE = re.compile(r"(-(csv|tsv|txt|data?|tra|tes|parquet|pq|xlsx?|ods|npz|zip)|idx3-ubyte)$")
_TRAIN = re.compile(r"(?<![a-z])(train|training|tra)(?![a-z])")
_TEST = re.compile(r"(?<![a-z])(test|testing|tes|t10k)(?![a-z])")
_EMNIST = re.compile(r"emnist-[a-z]+-(train|test)(-images-idx3-ubyte|\.csv)(\.gz)?$")


def find(source: Any) -> list[Found]:
    """What a name, a path, arrays or a DataFrame hold: the training examples, then any test examples."""
    if isinstance(source, str) and source.lower() in named.NAMES:
        name = source.lower()
        return [*named.digits()] if name == "digits" else _in_folder(named.folder_of(name))
    if isinstance(source, str | os.PathLike):
        return _at(_existing(source))
    inputs, labels = source if isinstance(source, tuple) and len(source) == 2 else (source, None)
    if isinstance(inputs, np.ndarray) and inputs.ndim == 2 and inputs.dtype.kind in "OU":
        import pandas as pd

        inputs = pd.DataFrame(inputs)
    if not hasattr(inputs, "columns"):
        return [array_examples(inputs, labels, "the array")]

    from nnlib.data.readers.frames import frame_table

    table = frame_table(inputs)
    return [table if labels is None else replace(table, labels=array_labels(labels, len(inputs), table.origin))]


def training_examples(found: Found, options: DataOptions, test: Found | None) -> RawExamples:
    if isinstance(found, RawExamples | PictureFiles):
        if options.drop or options.category or options.group is not None:
            raise InputError(f"drop, category and group name the columns of a table, and {found.origin} is none.")
        return _upright(found.read(None) if isinstance(found, PictureFiles) else found)

    from nnlib.data.tables.roles import table_examples

    return _upright(table_examples(found, options, None if isinstance(test, RawExamples | PictureFiles) else test))


def matched(found: Found, like: Schema, *, labelled: bool = True) -> RawExamples:
    """Features and labels, laid out `like` the training data. Prediction passes over the labels."""
    if isinstance(found, PictureFiles):
        found = found.read(like)
    if isinstance(found, RawExamples):
        like.require(found.schema.features, found.origin)
        if like.shape and found.schema.shape and like.shape != found.schema.shape:
            raise InputError(f"{found.origin} has images of {found.schema.shape}, but training had {like.shape}.")
        if not like.is_numeric:
            raise InputError(f"{found.origin} holds only numbers, but training had categories or dates. Give a table.")
        require_finite(found, may_have_gaps=like.kinds is not None)
    else:
        from nnlib.data.tables.matching import matched_examples

        found = matched_examples(found, like, labelled)
    return _upright(found) if like.upright else found


def _upright(found: RawExamples) -> RawExamples:
    if _EMNIST.search(found.origin) and found.schema.shape == (28, 28):
        upright = found.values.reshape(-1, 28, 28).transpose(0, 2, 1).reshape(len(found), -1)
        note = f"The images of {found.origin} were turned upright: EMNIST's files hold them transposed."
        return replace(found, values=upright, notes=(*found.notes, note))
    return found


def _existing(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    with reading(str(path)):
        if str(source) and path.exists():
            return path
    if isinstance(source, str) and re.fullmatch(r"[\w-]*", source):
        raise unknown("file, folder or data set", source, named.NAMES)
    raise InputError(f"There is no file or folder {path}.")


def _at(location: Location) -> list[Found]:
    if location.is_dir():
        return _in_folder(location)
    if location.name.lower().endswith(".numbers"):
        raise InputError(f"{location} is a file of Apple's Numbers. Export the sheet as .xlsx or CSV.")
    if is_picture(location):
        raise InputError(f"{location} is one picture. Give a folder of pictures with a subfolder a class.")
    content = read_bytes(location)
    if is_idx(content):
        return [idx_examples(content, location)]
    if content.startswith(b"\xd0\xcf\x11\xe0"):  # .xls
        return _in_workbook(content, location)
    if content.startswith(b"PK\x03\x04"):
        return _in_archive(content, location)
    if content.startswith(b"PAR1"):
        from nnlib.data.readers.frames import parquet_table

        return [parquet_table(content, str(location))]

    from nnlib.data.readers.delimited import delimited_table

    return [delimited_table(content, str(location))]


def _in_archive(content: bytes, location: Location) -> list[Found]:
    origin = str(location)
    with reading(origin):
        archive = zipfile.ZipFile(io.BytesIO(content))
    if all(name.endswith(".npy") for name in archive.namelist()):
        return [*npz_examples(read_arrays(archive, origin, file_limit()), origin)]
    require_size(sum(member.file_size for member in archive.infolist()), file_limit(), origin)
    if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()):
        return _in_workbook(content, location)
    if isinstance(location, zipfile.Path):
        raise InputError(f"{origin} is an archive inside an archive. Unpack the outer one.")
    archive.filename = origin  # so that members are named after it
    return _in_folder(zipfile.Path(archive))


def _in_workbook(content: bytes, location: Location) -> list[Found]:
    from nnlib.data.readers.workbooks import workbook_table

    return [workbook_table(content, str(location))]


def _in_folder(folder: Location) -> list[Found]:
    entries = contents(folder)
    folders = [entry for entry in entries if entry.is_dir()]
    # By plain name, so that a file and its gzipped copy count once.
    files = list({plain_name(file): file for file in entries if _is_data_file(file)}.values())
    for candidates in (files, folders):
        train, test = ([one for one in candidates if role.search(plain_name(one))] for role in (_TRAIN, _TEST))
        # With no test folder beside it, a folder called train may be a class.
        if len(train) == 1 and len(test) <= 1 and train != test and (test or candidates is files):
            return [_at(train[0])[0], *(_at(one)[-1] for one in test)]
    if pictures := PictureFiles.find(folder):
        return [pictures]
    for only in (files, entries):
        if len(only) == 1:
            return _at(only[0])
    raise InputError(
        f"Cannot tell what to read in {folder}, which holds {listed([entry.name for entry in entries]) or 'nothing'}. "
        "Name one file, or give a folder with one train and one test file, or with a subfolder of pictures a class."
    )


def _is_data_file(entry: Location) -> bool:
    return entry.is_file() and bool(_DATA_FILE.search(plain_name(entry)))
