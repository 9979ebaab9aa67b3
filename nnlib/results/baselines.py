"""Simpler models, fitted on the rows that the finals learn from: was a network worth it?

Each has scikit-learn's defaults and one thread: its OpenMP threads would wait for each other behind the workers.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV
from threadpoolctl import threadpool_limits

from nnlib.common.influence import Array
from nnlib.common.records import Baseline
from nnlib.data import Dataset, Prepared, Split
from nnlib.data.images.pixels import shrunk
from nnlib.data.raw import blocks
from nnlib.data.tables.encoding import Category, Encoding
from nnlib.execution.jobs import log_probabilities
from nnlib.search.plan import Plan
from nnlib.store.encoding import packed
from nnlib.store.revisions import Revision

# Rows times columns times outputs, over all folds. Each has just room for all of MNIST.
_LINEAR_WORK, _BOOSTING_WORK = 5e8, 1.2e8
_ROUNDS, _MOST_TREES = 100, 10_000  # a round grows a tree for each output
_MOST_SIDE = 14  # pixels
_MANY_COLUMNS, _FEW_BINS = 150, 32


class _Learner(NamedTuple):
    estimator: BaseEstimator
    inputs: Array  # of every labelled row
    most_rows: float
    method: str
    limit: str = ""


def record_baselines(plan: Plan, revision: Revision) -> None:
    """Unless the record has them: they depend on the rows and the metric alone."""
    if not revision.get("baselines"):
        fitted = fit_baselines(plan).items()
        revision.set("baselines", {name: vars(one) | {"predictions": packed(one.predictions)} for name, one in fitted})


def fit_baselines(plan: Plan) -> dict[str, Baseline]:
    dataset, is_weighted = plan.dataset, plan.metric.name == "balanced_accuracy"
    found: dict[str, list[Baseline]] = {"constant": [], "linear": [], "boosting": []}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for split in plan.data.outer_splits:
            prepared = dataset.prepared(split.train)
            learners = _constant(plan), _linear(dataset, prepared), _boosting(dataset, prepared, split, is_weighted)
            for (name, folds), learner in zip(found.items(), learners, strict=True):
                if is_weighted and name != "constant":
                    learner.estimator.set_params(class_weight="balanced")
                    learner = learner._replace(method=f"{learner.method}, with classes weighted")
                folds.append(_fitted(learner, dataset, split))
    scored = np.concatenate([split.scored for split in plan.data.outer_splits])
    order = np.argsort(scored)[np.searchsorted(np.sort(scored), dataset.scored_rows())]
    return {
        name: Baseline(
            np.concatenate([fold.predictions for fold in folds])[order],
            folds[0].method,
            max(fold.limit for fold in folds),
        )
        for name, folds in found.items()
    }


def _constant(plan: Plan) -> _Learner:
    constant = plan.metric.constant
    estimator = DummyClassifier() if plan.dataset.classes else DummyRegressor(strategy=constant.removeprefix("the "))
    return _Learner(estimator, plan.dataset.labels[:, None], np.inf, f"{constant} of the training rows")


def _linear(dataset: Dataset, prepared: Prepared) -> _Learner:
    width = prepared.inputs.shape[1]
    if dataset.classes:
        estimator, name, outputs = LogisticRegression(max_iter=300), "logistic regression", dataset.outputs
    else:  # its time grows with the square of the width
        estimator, name, outputs = RidgeCV(np.logspace(-2, 4, 7)), "ridge regression", width // 50
    most_rows = _LINEAR_WORK / (dataset.folds * width * max(outputs, 10))
    return _Learner(estimator, prepared.inputs, most_rows, f"{name} on the networks' inputs")


def _boosting(dataset: Dataset, prepared: Prepared, split: Split, is_weighted: bool) -> _Learner:
    preparation, shape = prepared.preparation, dataset.image_shape
    inputs, categories, seen = prepared.inputs, [], "the pixels"
    is_wide = (inputs if shape else dataset.raw.values).shape[1] > _MANY_COLUMNS
    bins = _FEW_BINS if is_wide else 255
    if isinstance(preparation, Encoding):
        inputs, seen = _columns(dataset, preparation, bins), "the columns as read, with their categories and gaps"
        categories = [at for at, column in enumerate(preparation.columns) if isinstance(column, Category)]
    elif shape and min(shape[:2]) > _MOST_SIDE:
        inputs = np.concatenate([shrunk(inputs[block], shape, _MOST_SIDE) for block in blocks(*inputs.shape)])
        seen = f"the images shrunk to {_MOST_SIDE}x{_MOST_SIDE}"
    if is_weighted:
        inputs = np.column_stack([_binned(column, split.train, bins) for column in inputs.T])
    trees = dataset.folds * (dataset.outputs if dataset.outputs > 2 else 1)
    rounds = int(np.clip(_MOST_TREES // trees, 1, _ROUNDS))
    kind = HistGradientBoostingClassifier if dataset.classes else HistGradientBoostingRegressor
    # Its early stopping would hold rows out, and refuses a class of one row.
    estimator = kind(
        max_iter=rounds, max_bins=bins, categorical_features=categories or None, early_stopping=False, random_state=0
    )
    method = f"HistGradientBoosting on {seen}{f', in {bins} bins' * is_wide}"
    limit = f"had {rounds} of its {_ROUNDS} rounds" * (rounds < _ROUNDS)
    return _Learner(estimator, inputs, _BOOSTING_WORK / (trees * inputs.shape[1]), method, limit)


def _columns(dataset: Dataset, encoding: Encoding, bins: int) -> Array:
    """Rare and new values of a category share a code. After the columns come the dates' places in their cycles."""
    raw, columns, cycles = dataset.raw, [], []
    for feature, column in enumerate(encoding.columns):
        values = raw.values[:, feature]
        if isinstance(column, Category):
            codes = np.minimum(column.places(raw.categories[feature]), bins - 1)
            columns.append(codes[values.astype(np.intp)])
        else:
            columns.append(values if column.scale else np.isnan(values))  # it cannot bin a column that is all gaps
            cycles += [values % period for period in column.cycles]
    return np.column_stack([*columns, *cycles])


def _binned(column: Array, train: Array, bins: int) -> Array:
    """By the training rows' quantiles. Given weights, scikit-learn would sort the column again for each bin."""
    known = column[train][~np.isnan(column[train])]
    if len(np.unique(known)) <= bins:
        return column
    edges = np.quantile(known, np.arange(1, bins) / bins, method="lower")
    return np.where(np.isnan(column), column, np.searchsorted(edges, column).astype(column.dtype))


def _fitted(learner: _Learner, dataset: Dataset, split: Split) -> Baseline:
    rows, limits = split.train, [learner.limit]
    if len(rows) > learner.most_rows:
        rows = rows[_sample(dataset.labels[rows], max(int(learner.most_rows), 2 * dataset.outputs))]
        limits.append(f"learnt from a random {len(rows):,} of the {len(split.train):,} training rows")
    estimator, labels = learner.estimator, dataset.labels[rows]
    if dataset.classes and np.ptp(labels) == 0:  # the fold holds all rows of the other classes
        estimator = DummyClassifier()
    estimator.fit(learner.inputs[rows].astype(learner.inputs.dtype if dataset.classes else float, copy=False), labels)
    predictions = _predictions(estimator, learner.inputs[split.scored], len(dataset.classes))
    return Baseline(predictions, learner.method, " and ".join(filter(None, limits)))


def _predictions(estimator: Any, inputs: Array, classes: int) -> Array:
    """As a final's are recorded. A class that it never saw gets no probability."""
    if not classes:
        return np.asarray(estimator.predict(inputs), float)
    probabilities = np.zeros((len(inputs), classes), np.float32)
    probabilities[:, estimator.classes_] = estimator.predict_proba(inputs)
    return log_probabilities(probabilities)


def _sample(labels: Array, size: int) -> Array:
    """Places of rows at random. Each class keeps its share, and at least one row."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    if labels.dtype.kind == "f":
        return shuffled[:size]
    by_class, sizes = shuffled[np.argsort(labels[shuffled], kind="stable")], np.bincount(labels)
    place_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return by_class[np.argsort(place_in_class / np.repeat(sizes, sizes), kind="stable")[:size]]
