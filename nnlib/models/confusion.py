"""How one model does on the test rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.records import ErrorAnalysis, Mistake
from nnlib.data import Dataset
from nnlib.models.model import Model

_MISTAKES = 24


def confusion(model: Model, dataset: Dataset) -> ErrorAnalysis:
    return errors_of(model.outputs(dataset.test.inputs), dataset, dataset.test_split().scored)


def errors_of(probabilities: NDArray[Any], dataset: Dataset, rows: NDArray[np.intp]) -> ErrorAnalysis:
    """The confusion matrix and the most confident mistakes."""
    predicted, confidence, truth = probabilities.argmax(axis=1), probabilities.max(axis=1), dataset.labels[rows]
    counts = np.zeros((len(dataset.classes),) * 2, int)
    np.add.at(counts, (truth, predicted), 1)

    wrong = np.flatnonzero(predicted != truth)
    mistakes = [
        Mistake(
            row=int(dataset.rows_in_file[rows[row]]) + 1,
            truth=dataset.classes[truth[row]],
            predicted=dataset.classes[predicted[row]],
            confidence=float(confidence[row]),
            picture=_picture(dataset, rows[row]),
        )
        for row in wrong[np.argsort(-confidence[wrong], kind="stable")[:_MISTAKES]]
    ]
    return ErrorAnalysis(counts.tolist(), mistakes)


def _picture(dataset: Dataset, row: int) -> Any:
    if dataset.image_shape is None:
        return None
    image = dataset.standard.inputs[row].reshape(dataset.image_shape)
    if dataset.preparation.pixel_range is None:  # standardised, so it has no range of its own
        image = (image - image.min()) / (np.ptp(image) or 1)
    return np.rint(image * 255).astype(int).tolist()
