import numpy as np
import pytest
from sklearn import neural_network
from sklearn.datasets import load_diabetes, load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from nnlib.core import SETTING_NAMES, Settings
from nnlib.models.estimator import MLPClassifier, MLPRegressor


@pytest.mark.parametrize("estimator", [MLPClassifier, MLPRegressor])
def test_it_passes_scikit_learns_checks(estimator):
    repeats = {"check_sample_weight_equivalence_on_dense_data": "repeated rows fall into other batches"}
    results = check_estimator(estimator(), on_skip=None, expected_failed_checks=repeats)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_learns_text_labels_in_a_pipeline():
    wine = load_wine()
    pipeline = make_pipeline(StandardScaler(), MLPClassifier("20", learning_rate=0.01))
    assert cross_val_score(pipeline, wine.data, wine.target_names[wine.target], cv=3).mean() > 0.9


def test_it_predicts_a_number_in_its_own_units():
    inputs, progress = load_diabetes(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), MLPRegressor("20", learning_rate=0.003))
    assert cross_val_score(pipeline, inputs, 1e9 + 1e3 * progress, cv=3).mean() > 0.4  # a linear model gets 0.49


def test_its_settings_and_defaults_are_the_cores():
    settings = MLPClassifier().get_params()
    del settings["random_state"]
    assert set(SETTING_NAMES) - set(settings) == {"augment"}  # rows in a pipeline have no image shape
    assert Settings.of(**settings) == Settings()
    shared = MLPRegressor().get_params()
    assert shared.items() <= MLPClassifier().get_params().items()
    assert set(settings) - set(shared) == {"loss", "label_smoothing", "class_weight"}


X = np.random.default_rng(0).normal(size=(120, 6))
NOISY = X[:, 0] + np.random.default_rng(1).normal(size=120)
TASKS = [(MLPClassifier, NOISY > 0.5), (MLPRegressor, NOISY)]


def answers(fitted):
    return getattr(fitted, "predict_proba", fitted.predict)(X)


@pytest.mark.parametrize(
    ("estimator", "labels", "chosen"),
    [
        *((*task, {}) for task in TASKS),
        *((*TASKS[0], {"class_weight": by}) for by in ("balanced", {False: 1, True: 3})),
    ],
)
def test_in_one_batch_a_weight_is_as_many_repeats(estimator, labels, chosen):
    repeats, model = np.arange(120) % 4, estimator(8, batch_size="all", optimizer="sgd", learning_rate=0.1, **chosen)
    plain, weighted = answers(model.fit(X, labels)), answers(model.fit(X, labels, sample_weight=repeats))
    np.testing.assert_allclose(weighted, answers(model.fit(X.repeat(repeats, 0), labels.repeat(repeats))), atol=1e-5)
    assert abs(weighted - plain).max() > 0.01


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_loss_curve_is_scikit_learns_from_the_same_weights():
    labels, shared = np.digitize(NOISY, [-1, 1]), {"batch_size": 120, "momentum": 0}
    start = MLPClassifier(8, learning_rate=1e-20, epochs=1).fit(X, labels).network_
    theirs = neural_network.MLPClassifier(8, solver="sgd", learning_rate_init=0.1, alpha=0, max_iter=1, **shared)
    theirs.fit(X, labels).set_params(warm_start=True, max_iter=5)
    theirs.coefs_, theirs.intercepts_ = [w.T.astype(float) for w in start.weights], [b + 0.0 for b in start.biases]
    ours = MLPClassifier(8, optimizer="sgd", learning_rate=0.1, epochs=5, **shared).fit(X, labels)
    assert ours.loss_curve_ == pytest.approx(theirs.fit(X, labels).loss_curve_[1:], rel=1e-5)


@pytest.mark.parametrize(("estimator", "labels"), TASKS)
def test_early_stopping_keeps_the_best_epochs_weights(estimator, labels):
    model = estimator(50, learning_rate=0.003, epochs=200, early_stopping=True, patience=7).fit(X, labels)
    best, kept = model.best_epoch_, answers(model)
    assert 1 < best == len(model.loss_curve_) - 7
    np.testing.assert_array_equal(answers(model.set_params(epochs=best).fit(X, labels)), kept)


def test_held_out_rows_keep_their_groups_and_teach_nothing():
    groups = np.arange(120) // 24
    model = MLPRegressor(4, epochs=1, early_stopping=True).fit(X, 10.0**groups, groups=groups)
    assert model.mean_ in [(11111 - 10**held_out) / 4 for held_out in range(5)]
