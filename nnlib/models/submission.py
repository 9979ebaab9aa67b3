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
from nnlib.common.files import own_path, replacing
from nnlib.common.text import spreadsheet_text
from nnlib.data import Dataset
from nnlib.data.raw import Ids
from nnlib.models.model import Model

_BLOCK_ROWS = 2000  # bounds the memory that a wide layer's outputs take


def submission_name(stem: str, dataset: Dataset) -> str:
    """Other unlabelled rows get another name, so that an earlier submission is not lost."""
    rows = hashlib.sha256(np.ascontiguousarray(dataset.unlabelled).data).hexdigest()
    ids = dataset.unlabelled_ids
    return f"{stem}-submission-{digest([rows, ids and ids.values])[:6]}.csv"


def write_submission(model: Model, dataset: Dataset, path: str | os.PathLike[str]) -> Path:
    """Write `ImageId,Label` for the unlabelled rows, and return where: a file that says anything else is left be."""
    if dataset.unlabelled is None:
        raise InputError(f"{dataset.name} has no unlabelled rows to write a submission for.")
    write_csv(prediction_rows(model, dataset.unlabelled, dataset.unlabelled_ids), text := io.StringIO())
    content = text.getvalue().encode()
    path = own_path(Path(path), lambda earlier: earlier.read_bytes() == content)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path


def prediction_rows(
    model: Model, inputs: NDArray[np.float32], ids: Ids | None, *, probabilities: bool = False, features: bool = False
) -> Iterator[list[str]]:
    """A header, then a row for each row of scaled inputs. With no ids of their own, rows count from 1."""
    ids = ids or Ids("ImageId", [str(row + 1) for row in range(len(inputs))])
    labels = [spreadsheet_text(name) for name in model.classes]
    header = [spreadsheet_text(ids.name), "Label"]
    if probabilities:
        header += [spreadsheet_text(f"p_{name}") for name in model.classes]
    if features:
        header += [f"feature_{unit}" for unit in range(model.network.weights[-1].shape[1])]
    yield header

    for start in range(0, len(inputs), _BLOCK_ROWS):
        block = inputs[start : start + _BLOCK_ROWS]
        chances = model.outputs(block)
        extras = [chances] * probabilities + ([model.network.features(block)] if features else [])
        for row, best in enumerate(chances.argmax(axis=1)):
            figures = (f"{value:.7g}" for extra in extras for value in extra[row].tolist())
            yield [spreadsheet_text(ids.values[start + row]), labels[best], *figures]


def write_csv(rows: Iterable[list[str]], file: TextIO) -> None:
    # Before Python 3.13, a lone carriage return is not quoted, and would end the row.
    csv.writer(file, lineterminator="\n").writerows([cell.replace("\r", "\n") for cell in row] for row in rows)


def save_csv(rows: Iterable[list[str]], path: Path) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        write_csv(rows, file)
