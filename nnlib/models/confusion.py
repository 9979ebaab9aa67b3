"""How one model does on the test rows."""

from typing import Any

import numpy as np

from nnlib.common.records import ErrorAnalysis, Mistake
from nnlib.data import Dataset
from nnlib.models.model import Model

_MISTAKES = 24


def confusion(model: Model, dataset: Dataset) -> ErrorAnalysis:
    """The confusion matrix and the most confident mistakes."""
    probabilities = model.outputs(dataset.test.inputs)
    predicted, confidence, truth = probabilities.argmax(axis=1), probabilities.max(axis=1), dataset.test.labels
    counts = np.zeros((len(model.classes),) * 2, int)
    np.add.at(counts, (truth, predicted), 1)

    wrong = np.flatnonzero(predicted != truth)
    mistakes = [
        Mistake(
            row=int(dataset.rows_in_file[len(dataset.train) + row]) + 1,
            truth=model.classes[truth[row]],
            predicted=model.classes[predicted[row]],
            confidence=float(confidence[row]),
            picture=_picture(dataset, row),
        )
        for row in wrong[np.argsort(-confidence[wrong], kind="stable")[:_MISTAKES]]
    ]
    return ErrorAnalysis(counts.tolist(), mistakes)


def _picture(dataset: Dataset, row: int) -> Any:
    if dataset.image_shape is None:
        return None
    image = dataset.test.inputs[row].reshape(dataset.image_shape)
    if dataset.preparation.pixel_range is None:  # standardised, so it has no range of its own
        image = (image - image.min()) / (np.ptp(image) or 1)
    return np.rint(image * 255).astype(int).tolist()
