import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from nnlib.core import SETTING_NAMES, Settings
from nnlib.models.estimator import MLPClassifier, MLPRegressor


@pytest.mark.parametrize("estimator", [MLPClassifier, MLPRegressor])
def test_it_passes_scikit_learns_checks(estimator):
    results = check_estimator(estimator(), on_skip=None)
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
    assert set(SETTING_NAMES) - set(settings) <= {"augment", "train_share", "early_stopping", "patience", "stop_epoch"}
    assert Settings.of(**settings) == Settings()
    shared = MLPRegressor().get_params()
    assert shared.items() <= MLPClassifier().get_params().items()
    assert set(settings) - set(shared) == {"loss", "class_weight"}
