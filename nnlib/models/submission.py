"""Predictions as CSV, in the form that Kaggle takes."""

import csv
import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from nnlib.common.digests import digest
from nnlib.common.errors import InputError
from nnlib.common.system.files import own_path, replacing
from nnlib.common.text import spreadsheet_text
from nnlib.data import Dataset
from nnlib.data.raw import Ids
from nnlib.models.model import Model

_BLOCK_ROWS = 2000  # bounds the memory that a wide layer's outputs take


def submission_name(stem: str, dataset: Dataset) -> str:
    """Other unlabelled rows get another name, so that an earlier submission is not lost."""
    raw = dataset.unlabelled
    assert raw, "only unlabelled rows get a submission"
    rows = hashlib.sha256(np.ascontiguousarray(raw.values).data).hexdigest()
    return f"{stem}-submission-{digest([rows, raw.categories, raw.ids and raw.ids.values])[:6]}.csv"


def write_submission(model: Model, dataset: Dataset, path: str | os.PathLike[str]) -> Path:
    """Write the unlabelled rows' predictions, and return where: a file that says anything else is left be."""
    if dataset.unlabelled is None:
        raise InputError(f"{dataset.name} has no unlabelled rows to write a submission for.")
    inputs = model.preparation.inputs(dataset.unlabelled)
    write_csv(prediction_rows(model, inputs, dataset.unlabelled.ids), text := io.StringIO())
    content = text.getvalue().encode()
    path = own_path(Path(path), lambda earlier: earlier.read_bytes() == content)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path


def prediction_rows(
    model: Model, inputs: NDArray[np.float32], ids: Ids | None, *, probabilities: bool = False, features: bool = False
) -> Iterator[list[str]]:
    """A header, then each row's id, any extras, and its prediction. With no ids of their own, rows count from 1."""
    schema = model.preparation.schema
    is_table = schema.kinds is not None  # and else the names are Digit Recognizer's
    ids = ids or Ids("Id" if is_table else "ImageId", [str(row + 1) for row in range(len(inputs))])
    labels = [spreadsheet_text(name) for name in model.classes]
    header = [ids.name]
    if probabilities:
        model.require_classes()
        header += [f"p_{name}" for name in model.classes]
    if features:
        header += [f"feature_{unit}" for unit in range(model.network.weights[-1].shape[1])]
    yield [*map(spreadsheet_text, header), spreadsheet_text(schema.label if is_table and schema.label else "Label")]

    for start in range(0, len(inputs), _BLOCK_ROWS):
        block = inputs[start : start + _BLOCK_ROWS]
        outputs = model.outputs(block)
        answers = [f"{one:.10g}" if model.target else labels[one.argmax()] for one in outputs]
        extras = [outputs] * probabilities + ([model.network.features(block)] if features else [])
        for row, answer in enumerate(answers):
            figures = (f"{value:.7g}" for extra in extras for value in extra[row].tolist())
            yield [spreadsheet_text(ids.values[start + row]), *figures, answer]


def write_csv(rows: Iterable[list[str]], file: TextIO) -> None:
    # Before Python 3.13, a lone carriage return is not quoted, and would end the row.
    csv.writer(file, lineterminator="\n").writerows([cell.replace("\r", "\n") for cell in row] for row in rows)


def save_csv(rows: Iterable[list[str]], path: Path) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        write_csv(rows, file)
