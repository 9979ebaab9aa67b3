"""Reading the files that a trained model is asked about."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nnlib.data.raw import Ids
from nnlib.data.readers.folders import PictureFiles, is_picture, pictures_in
from nnlib.data.readers.sources import as_examples, find
from nnlib.data.scaling import Scaling


@dataclass(frozen=True, eq=False)
class PredictionInputs:
    inputs: NDArray[np.float32]  # scaled
    ids: Ids | None
    are_pictures: bool


def read_inputs(sources: list[str], scaling: Scaling) -> PredictionInputs:
    """The rows of all sources in order, scaled as the training data was. Any labels in them are passed over."""
    each = [_read(source, scaling) for source in sources]
    ids = [one.ids for one in each if one.ids]
    return PredictionInputs(
        inputs=np.concatenate([one.inputs for one in each]),
        ids=Ids(ids[0].name, [value for own in ids for value in own.values]) if len(ids) == len(each) else None,
        are_pictures=all(one.are_pictures for one in each),
    )


def _read(source: str, scaling: Scaling) -> PredictionInputs:
    path = Path(source)
    files = pictures_in(path) if path.is_dir() else [path] * is_picture(path)
    found = PictureFiles(source, [*files], None) if files else find(source)[-1]
    if isinstance(found, PictureFiles):
        from nnlib.data.images.photographs import prepared

        rows = np.array([prepared(file, scaling) for file in found.files])
        return PredictionInputs(scaling.apply(rows), Ids("ImageId", list(map(str, found.files))), True)
    raw = as_examples(found, like=scaling.schema, labelled=False)
    return PredictionInputs(scaling.apply(scaling.conformed(raw).values), raw.ids, False)
