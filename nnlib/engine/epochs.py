"""The compiled loop around the core's `step`: shuffle, step, and at each epoch's end read the clock and score."""

import math
from typing import Any

from numba import types

from nnlib.core.algebra import take
from nnlib.core.layers import forward
from nnlib.core.randomness import shuffle
from nnlib.core.training import batch_end, learnt, step, targets_of
from nnlib.engine.extensions.clock import now
from nnlib.engine.extensions.compiling import helper
from nnlib.engine.extensions.matrices import cast
from nnlib.engine.extensions.mirror import TRAINING
from nnlib.engine.extensions.vectors import FLOATS, LANES, Pointer, first, load, spread, total

TRAIN_LOSS, LOSS, SCORE, ACCURACY, SECONDS = range(5)
_DOUBLES = Pointer(types.float64)


def take_steps(address: int, rates_address: int, count: int, score: Any) -> None:
    training, rates = cast(address, TRAINING), cast(rates_address, _DOUBLES)
    learner, order, workspace = training.learner, training.order, training.workspace
    started = now(workspace.threads)
    for at in range(count):
        curves = training.curves + 5 * training.epoch
        if training.position == 0:
            for row in range(len(order)):
                order[row] = training.rows[row]
            shuffle(order, learner.order)
        batch = order[training.position : batch_end(training.position, len(order), training.batch_rows)]
        workspace.used = 0
        curves[TRAIN_LOSS] += (
            step(learner, training.inputs, training.labels, batch, rates[at]) * len(batch) / len(order)
        )
        training.position += len(batch)
        if training.position == len(order) or at + 1 == count:
            curves[SECONDS] += now(workspace.threads) - started
        if training.position == len(order):
            score(address, cast(curves, types.intp), training.kept)
            if training.kept:
                training.kept += 4 * len(training.scored) * learner.mlp.classes
            if not (_is_finite(learner.mlp.parameters) and math.isfinite(curves[TRAIN_LOSS] + curves[LOSS])):
                training.diverged = 1
            if training.diverged:
                curves[TRAIN_LOSS], curves[LOSS], curves[SCORE], curves[ACCURACY] = math.nan, math.nan, 0, 0
            training.epoch, training.position, started = training.epoch + 1, 0, now(workspace.threads)


def score(address: int, curves_address: int, scores_address: int) -> None:
    """Add the scored rows' mean loss and accuracy to the curves. Given an address, keep their scores there."""
    training, curves, kept = cast(address, TRAINING), cast(curves_address, _DOUBLES), cast(scores_address, FLOATS)
    mlp: Any = learnt(training.learner)  # its mirror
    rows, right = training.scored, 0
    for start in range(0, len(rows), training.scored_at_once):
        batch = rows[start : start + training.scored_at_once]
        training.workspace.used = 0
        scores, labels = forward(mlp, take(training.inputs, batch), False), take(training.labels, batch)
        curves[LOSS] += mlp.loss(scores, targets_of(mlp, labels))[0] * len(batch) / len(rows)
        for row in range(len(batch)):
            right += _likeliest(scores.data + row * mlp.classes, mlp.classes) == labels.data[row]
        for at in range(len(batch) * mlp.classes if scores_address else 0):
            kept[start * mlp.classes + at] = scores.data[at]
    curves[SCORE] = curves[ACCURACY] = right / max(len(rows), 1)


@helper
def _likeliest(scores: Any, classes: int) -> int:
    best, most = 0, scores[0]
    for at in range(1, classes):
        best, most = at if scores[at] > most else best, max(most, scores[at])
    return best


@helper
def _is_finite(row: Any) -> bool:
    zeros = spread(0)  # times anything but an infinity or NaN
    for at in range(0, row.columns, LANES):
        zeros = zeros + 0 * first(load(row.data + at, LANES), row.columns - at, 0)
    return bool(total(zeros) == 0)
