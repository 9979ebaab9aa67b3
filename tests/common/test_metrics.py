import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as sk
from sklearn.dummy import DummyClassifier, DummyRegressor

from nnlib.common.errors import InputError
from nnlib.common.metrics import METRICS, choose_metric

REFERENCE = {
    "accuracy": lambda y, p: sk.accuracy_score(y, p.argmax(axis=1)),
    "balanced_accuracy": lambda y, p: sk.balanced_accuracy_score(y, p.argmax(axis=1)),
    "auc": lambda y, p: sk.roc_auc_score(y, p[:, 1] if p.shape[1] == 2 else p, multi_class="ovr"),
    "log_loss": sk.log_loss,
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
    "r2": sk.r2_score,
}
CASES = [(one, k) for one in METRICS.values() for k in ([2, 4] if one.task == "classification" else [0])]
each_case = pytest.mark.parametrize(("metric", "classes"), CASES, ids=[f"{one.name}-{k}" for one, k in CASES])


def sample(classes, rows=300):
    """Predictions by (seed, epoch), with many ties, and labels."""
    random = np.random.default_rng(0)
    if not classes:
        labels = 50 + 10 * random.exponential(size=rows)
        return labels + random.normal(0, 4, (2, 3, rows)), labels
    labels = np.minimum(random.geometric(0.6, rows), classes) - 1
    logits = (np.eye(classes)[labels] + random.normal(size=(2, 3, rows, classes))).round(1 if classes == 2 else 9)
    return (logits - logits[..., :1]).round(9), labels


@each_case
def test_scores_are_scikit_learns(metric, classes):
    predictions, labels = sample(classes)
    given = softmax(predictions, axis=-1) if classes else predictions
    expected = [[REFERENCE[metric.name](labels, epoch) for epoch in seed] for seed in given]
    np.testing.assert_allclose(metric.score(predictions, labels), expected, rtol=1e-9)


@each_case
def test_terms_are_the_jackknifes_pseudo_values(metric, classes):
    predictions, labels = sample(classes, rows=800)
    one, rows = predictions[0, 0], len(labels)
    without = np.array([metric.score(np.delete(one, row, axis=0), np.delete(labels, row)) for row in range(rows)])
    pseudo_values = rows * metric.score(one, labels) - (rows - 1) * without
    assert np.std(metric.terms(one, labels) - pseudo_values) < 0.07 * pseudo_values.std()


@each_case
def test_a_diverged_network_has_a_finite_score_that_none_falls_below(metric, classes):
    predictions, labels = sample(classes)
    dreadful = -1e30 * np.eye(classes)[labels] if classes else np.full(len(labels), 3e38)
    diverged = metric.score(predictions[0, 0] * np.nan, labels)
    assert np.isfinite(diverged)
    assert metric.sign * diverged <= metric.sign * metric.score(dreadful, labels)
    assert metric.sign * diverged < metric.sign * metric.chance(labels, labels)


@each_case
def test_chance_is_what_a_dummy_scores(metric, classes):
    train, test = np.split(sample(classes)[1], [200])
    if classes:
        answers = DummyClassifier().fit(train, train).predict_proba(test)
    else:
        answers = DummyRegressor(strategy=metric.constant.split()[1]).fit(train, train).predict(test)
    assert metric.chance(train, test) == pytest.approx(REFERENCE[metric.name](test, answers))


@each_case
def test_one_row_has_a_finite_score(metric, classes):
    predictions, labels = sample(classes, rows=1)
    assert np.isfinite(metric.score(predictions, labels)).all()


def test_the_default_follows_the_labels_and_a_name_must_suit_the_task():
    assert choose_metric(None, "classification", np.repeat([0, 1], [79, 21])).name == "accuracy"
    assert choose_metric(None, "classification", np.repeat([0, 1], [20, 80])).name == "balanced_accuracy"
    assert choose_metric(None, "regression", np.ones(3)).name == "rmse"
    assert choose_metric("Log-loss", "classification", np.arange(2)).name == "log_loss"
    with pytest.raises(InputError, match="rmse, mae, r2"):
        choose_metric("auc", "regression", np.ones(3))
    with pytest.raises(InputError, match="rmse"):
        choose_metric("rsme", "regression", np.ones(3))
