from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from nnlib.core import SETTING_NAMES, Settings
from nnlib.models.estimator import MLPClassifier


def test_it_passes_scikit_learns_checks():
    results = check_estimator(MLPClassifier(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_learns_text_labels_in_a_pipeline():
    wine = load_wine()
    pipeline = make_pipeline(StandardScaler(), MLPClassifier("20", learning_rate=0.01))
    assert cross_val_score(pipeline, wine.data, wine.target_names[wine.target], cv=3).mean() > 0.9


def test_its_settings_and_defaults_are_the_cores():
    settings = MLPClassifier().get_params()
    del settings["random_state"]
    assert set(SETTING_NAMES) - set(settings) == {"augment"}  # rows in a pipeline have no image shape
    assert Settings.of(**settings) == Settings()
