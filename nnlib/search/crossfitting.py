"""One final from those of the outer folds, so that every row has its prediction."""

from collections.abc import Sequence

import numpy as np

from nnlib.execution.jobs import Outcome
from nnlib.search.plan import Plan
from nnlib.store.trials import Trial


def pooled(plan: Plan, finals: Sequence[Trial], epochs: int) -> list[Outcome]:
    """For each seed. Curves are means over the folds, and end in the score of all rows together."""
    scored = [split.scored for split in plan.data.outer_splits]
    order = np.argsort(plan.dataset.positions[np.concatenate(scored)])
    predictions = np.concatenate([np.asarray(final.predictions) for final in finals], axis=1)[:, order]
    curves = np.average([_stretched(final, epochs) for final in finals], axis=0, weights=list(map(len, scored)))
    curves[2, :, -1] = [plan.metric.score(seed, plan.dataset.scored().labels) for seed in predictions]
    return [Outcome(curves[:, seed].astype(np.float32), predictions[seed]) for seed in range(len(predictions))]


def _stretched(final: Trial, epochs: int) -> np.ndarray:
    """(curve, seed, epoch). Where the epochs are tuned, each fold has chosen its own number."""
    curves = np.array(final.curves)[..., (np.arange(1, epochs + 1) * final.epochs - 1) // epochs]
    curves[-1] *= final.epochs / epochs
    return curves
