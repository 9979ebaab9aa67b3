"""One option is named everywhere and saved, and any other's model can be had by name."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from nnlib import InputError, Study, load_model, load_study
from nnlib.cli.app import app
from tests.analysis.claims import check
from tests.search.helpers import search


def shifted(agrees):
    """p times q gives the label, or its opposite: a hidden layer learns that, and a linear model only r."""
    random = np.random.default_rng(agrees + 1)
    label, sign = random.integers(0, 2, 300), random.choice([-1, 1], 300)
    r = 2 * label - 1 + random.normal(size=300)
    return pd.DataFrame({"p": 1.0 * sign, "q": 1.0 * agrees * sign * (2 * label - 1), "r": r, "label": label})


TRAIN, TEST = shifted(1), shifted(-1)
STUDY = Study(
    "a:b",
    data=TRAIN,
    compare={"hidden": [16, "none"]},
    fixed={"epochs": 10, "learning_rate": 0.03},
    seeds=2,
    final_seeds=3,
)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    search(STUDY.changed(test=TEST), folder := tmp_path_factory.mktemp("shifted"))
    return folder


def test_the_saved_model_is_the_winner_where_validation_misleads(workspace):
    result = load_study("a:b", workspace)
    assert list(result.trials["option"]) == ["16", "none"]
    assert result.recommended == result.summary()["recommended"] == result.findings.record.winner == "none"
    assert result.answer.startswith("Use no hidden layer: it wins")
    assert "overruled" in check(result.findings)
    assert "failed to learn" not in " ".join([result.answer, *result.details])
    accuracy = (load_model("a:b", workspace).predict(TEST) == TEST["label"]).mean()
    assert result.summary()["model_score"] == accuracy > 0.7


@pytest.mark.parametrize(("reference", "option"), [("a:b:16", "16"), ("a:b@1:16.0", "16"), ("a:b:None", "none")])
def test_an_options_model_is_its_finals_first_seed(reference, option, workspace):
    final = load_study("a:b", workspace).findings.record.predictions[option][0]
    np.testing.assert_allclose(load_model(reference, workspace).probabilities(TEST), np.exp(final), atol=2e-3)


def test_an_unknown_option_is_refused_with_the_known_ones(workspace):
    with pytest.raises(InputError, match=r"Unknown option '17'.*16, none"):
        load_model("a:b:17", workspace)
    with pytest.raises(InputError, match="Unknown study 'c'"):
        load_model("c:16", workspace)


def test_a_lost_model_is_trained_again_to_the_same_bits(workspace):
    before = load_model("a:b:16", workspace).probabilities(TEST)
    for path in set(workspace.glob("models/*")) - {load_study("a:b", workspace).model}:
        path.unlink()
    assert search(STUDY.changed(test=TEST), workspace).networks == 1
    assert load_model("a:b:16", workspace).probabilities(TEST).tobytes() == before.tobytes()


def test_cross_fitted_with_nothing_tuned_each_model_is_of_its_own_option(tmp_path):
    record = search(STUDY.changed(folds=2), tmp_path).record
    result = load_study("a:b", tmp_path)
    assert result.recommended == record.winner == "16"
    assert result.best == ["16"]
    check(result.findings)
    assert [load_model(name, tmp_path).settings["hidden"] for name in ("a:b", "a:b:none")] == ["16x1", "none"]


def test_a_winner_at_one_fixed_rate_comes_with_the_words_that_its_rival_failed(tmp_path):
    fixed = {"learning_rate": 3, "optimizer": "sgd", "epochs": 5}
    search(Study("r", compare={"activation": ["sigmoid", "relu"]}, fixed=fixed, seeds=2, final_seeds=4), tmp_path)
    result = load_study("r", tmp_path)
    assert result.answer.startswith("Use sigmoid: it wins")
    assert "Nothing was tuned, and relu failed to learn (the units died)" in result.answer
    check(result.findings)


def test_of_trials_that_tie_the_chosen_one_has_the_lower_loss_and_comes_first(tmp_path):
    study = Study(
        "t", data=TRAIN, test=TEST, tune={"epochs": [20, 40, 30]}, fixed={"hidden": 16, "learning_rate": 0.05}
    )
    search(study.changed(seeds=1, final_seeds=1), tmp_path)
    trials = load_study("t", tmp_path).trials
    assert list(trials["val_accuracy"]) == [1, 1, 1]
    assert trials[["rank", "epochs", "chosen"]].to_numpy().tolist() == [[1, 40, True], [2, 30, False], [3, 20, False]]


def test_a_name_that_has_served_two_data_sets_says_which_it_means(tmp_path):
    for name, table in {"one.csv": TRAIN, "two.csv": TEST.rename(columns={"p": "x"})}.items():
        table.to_csv(path := tmp_path / name, index=False)
        search(Study("s", data=path, fixed={"hidden": 2, "epochs": 1}, folds=1, seeds=1, final_seeds=1), tmp_path)
    command = ["predict", "s", str(tmp_path / "one.csv"), "--workspace", str(tmp_path)]
    with pytest.raises(InputError, match=r"lacks .* s means s@2, .* s@1 of one\.csv, s@2 of two\.csv"):
        CliRunner().invoke(app, command, catch_exceptions=False)
