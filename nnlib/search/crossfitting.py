"""One final from those of the outer folds, so that every row has its prediction."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from nnlib.common.records import Vitals
from nnlib.execution.jobs import Outcome
from nnlib.search.plan import Plan
from nnlib.store.trials import Trial


def pooled(plan: Plan, finals: Sequence[Trial], epochs: int) -> list[Outcome]:
    """For each seed. Scores are those of all rows together, but see `_pooled_scores`."""
    scored = [split.scored for split in plan.data.outer_splits]
    order = np.argsort(plan.dataset.positions[np.concatenate(scored)])
    predictions = np.concatenate([np.asarray(final.predictions) for final in finals], axis=1)[:, order]
    by_fold = np.array([_stretched(final, epochs) for final in finals], float)
    curves = np.average(by_fold, axis=0, weights=list(map(len, scored)))
    curves[2] = _pooled_scores(plan.metric.name, by_fold[:, 2], [plan.dataset.labels[rows] for rows in scored])
    curves[2, :, -1] = [plan.metric.score(seed, plan.dataset.scored().labels) for seed in predictions]
    vitals = [Vitals.typical([final.vitals[seed] for final in finals]) for seed in range(len(predictions))]
    return [
        Outcome(curves[:, seed].astype(np.float32), predictions[seed], vitals=own) for seed, own in enumerate(vitals)
    ]


def _pooled_scores(metric: str, scores: np.ndarray, labels: list[np.ndarray]) -> np.ndarray:
    """From (fold, seed, epoch). AUC and balanced accuracy cannot be pooled without predictions, and are averaged."""
    mean = partial(np.average, axis=0, weights=list(map(len, labels)))
    if metric == "r2":
        spreads = np.array([own.var() if np.ptp(own) else 0 for own in labels])[:, None, None]
        return np.asarray(1 - mean(np.where(spreads, (1 - scores) * spreads, -scores)) / np.concatenate(labels).var())
    return np.asarray(np.sqrt(mean(scores**2)) if metric == "rmse" else mean(scores))


def _stretched(final: Trial, epochs: int) -> np.ndarray:
    """(curve, seed, epoch). Where the epochs are tuned, each fold has chosen its own number."""
    curves = np.array(final.curves)[..., (np.arange(1, epochs + 1) * final.epochs - 1) // epochs]
    curves[-1] *= final.epochs / epochs
    return curves
