"""Whether a model's probabilities can be taken at their word."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nnlib.analysis.estimates import ALPHA, binomial_interval
from nnlib.analysis.wording import count
from nnlib.common.influence import Array, log_softmax
from nnlib.common.metrics import ACCURACY
from nnlib.common.records import ScoredRows

_ROWS_FOR_TEN_BINS = 500
_SIMULATIONS = 2000


@dataclass(frozen=True)
class Calibration:
    event: str | None  # the rarer of two classes; None where it is about the predicted class being right
    bins: pd.DataFrame  # those that have rows: middle, rows, probability (their mean), share (of events), low, high
    bin_width: float
    error: float  # the expected calibration error: the mean distance between the two, over rows
    noise: float  # the error that a perfectly calibrated model stays within, 95 times in 100, on as many rows
    summary: str


def calibration(predictions: Array, scored: ScoredRows, classes: list[str]) -> Calibration:
    probabilities, labels = np.exp(log_softmax(predictions)), scored.labels
    confidence, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    stated, happened, event = confidence, is_right, None
    if len(classes) == 2:
        rarer = int(labels.mean() <= 0.5)
        stated, happened, event = probabilities[:, rarer], labels == rarer, classes[rarer]

    edges = np.linspace(0, 1, 11 if len(labels) >= _ROWS_FOR_TEN_BINS else 6)
    filled, places = np.unique(np.searchsorted(edges[1:-1], stated), return_inverse=True)
    rows = np.bincount(places)
    means, shares = np.bincount(places, stated) / rows, np.bincount(places, happened) / rows
    # Rows that belong together may all be wrong together, so a bin has as many chances as it has groups.
    groups = np.arange(len(labels)) if scored.groups is None else scored.groups
    chances = np.bincount(np.unique([places, groups], axis=1)[0])
    simulated = np.random.default_rng(0).binomial(chances, means.clip(0, 1), (_SIMULATIONS, len(rows))) / chances
    error = float(np.average(np.abs(shares - means), weights=rows))
    noise = float(np.quantile(np.average(np.abs(simulated - means), axis=1, weights=rows), 1 - ALPHA))

    text = f"On {count(len(labels), 'test row')}, its probabilities are off by {error:.3f} on average"
    if round(error, 3) <= round(noise, 3):
        text += f", which may be chance: on that many rows, perfect ones would be off by up to {noise:.3f}"
    else:
        text += f", where chance would explain {noise:.3f}"
        if event is not None and abs(stated.mean() - happened.mean()) > error / 2:
            given, true = ACCURACY.text(stated.mean()), ACCURACY.text(happened.mean())
            text += f": it gives “{event}” a mean probability of {given}, and {true} of the rows are that"
        elif abs(excess := confidence.mean() - is_right.mean()) > error / 2:
            sure, right = ACCURACY.text(confidence.mean()), ACCURACY.text(is_right.mean())
            text += (
                f": it is {'over' if excess > 0 else 'under'}confident, {sure} sure of answers that are {right} right"
            )
    bins = {"middle": edges[filled] + edges[1] / 2, "rows": rows, "probability": means, "share": shares}
    bins["low"], bins["high"] = binomial_interval(shares * chances, chances)
    return Calibration(event, pd.DataFrame(bins), edges[1], error, noise, f"{text}.")
