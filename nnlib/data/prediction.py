"""Reading the files that a trained model is asked about."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.data.preparation import Preparation
from nnlib.data.raw import Ids, RawExamples
from nnlib.data.readers.arrays import array_examples, numbers
from nnlib.data.readers.folders import PictureFiles, is_picture, pictures_in
from nnlib.data.readers.sources import find, matched


@dataclass(frozen=True, eq=False)
class PredictionInputs:
    inputs: NDArray[np.float32]  # prepared
    ids: Ids | None
    are_pictures: bool
    notes: tuple[str, ...] = ()  # how they were read


def read_inputs(sources: list[str], preparation: Preparation) -> PredictionInputs:
    """The rows of all sources in order, prepared as the training data was. Any labels in them are passed over."""
    each = [_read(source, preparation) for source in sources]
    ids = [one.ids for one in each if one.ids]
    return PredictionInputs(
        inputs=np.concatenate([one.inputs for one in each]),
        ids=Ids(ids[0].name, [value for own in ids for value in own.values]) if len(ids) == len(each) else None,
        are_pictures=all(one.are_pictures for one in each),
        notes=tuple(note for one in each for note in one.notes),
    )


def given_inputs(rows: Any, preparation: Preparation) -> NDArray[np.float32]:
    """From an array of rows or of images, a single one, a DataFrame, or dicts of cells or of columns."""
    schema = preparation.schema
    has_names = isinstance(rows[0] if isinstance(rows, list) and rows else rows, Mapping)
    if hasattr(rows, "to_frame") and all(isinstance(name, str) for name in rows.index):  # one row of a DataFrame
        rows = rows.to_frame().T
    elif has_names or not (schema.is_numeric or hasattr(rows, "columns")):
        import pandas as pd

        if isinstance(rows, Mapping):
            rows = {name: pd.Series(cells) for name, cells in rows.items()}
        rows = pd.DataFrame(rows if has_names else np.atleast_2d(np.array(rows, object)))
    if hasattr(rows, "columns"):
        found = find(rows)[0]
    else:
        values = numbers(rows, "the input")
        is_single = values.ndim == 1 or values.shape == schema.shape
        found = array_examples(values[None] if is_single else values, None, "the input")
    return preparation.inputs(preparation.conformed(matched(found, schema, labelled=False)))


def _read(source: str, preparation: Preparation) -> PredictionInputs:
    path = Path(source)
    files = pictures_in(path) if path.is_dir() else [path] * is_picture(path)
    found = PictureFiles(source, [*files], None) if files else find(source)[-1]
    if isinstance(found, PictureFiles):
        from nnlib.data.images.photographs import picture_row

        rows = np.array([picture_row(file, preparation) for file in found.files])
        inputs = preparation.inputs(RawExamples(source, rows, None, preparation.schema))
        return PredictionInputs(inputs, Ids("ImageId", list(map(str, found.files))), True)
    raw = matched(found, preparation.schema, labelled=False)
    return PredictionInputs(preparation.inputs(preparation.conformed(raw)), raw.ids, False, raw.notes)
