"""An ensemble's score, mistakes and submission, against what its saved file predicts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from nnlib import Study, load_model
from nnlib.analysis import analyse
from nnlib.common.errors import InputError
from nnlib.results.saving import Models
from nnlib.search.forecast import estimate
from nnlib.search.plan import Plan
from tests.search.helpers import Inline, search

X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
SIGNAL = X @ [1, -1, 0.5] + 0.3 * np.random.default_rng(1).normal(size=300)
NUMBERS, CLASSES = X.assign(target=1000 * SIGNAL), X.assign(target=np.digitize(SIGNAL, [-1, 1]))


def study_of(table, **changes):
    fixed = {"hidden": 6, "epochs": 4, "learning_rate": 0.01}
    study = Study("s", data=table[:200], test=table[200:], fixed=fixed, seeds=1, final_seeds=3, ensemble=True)
    return study.changed(**changes)


@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
def test_the_score_and_the_confusions_are_those_of_the_saved_ensemble(loss, tmp_path):
    workers = Inline()
    record = search(study_of(CLASSES, metric="log_loss", fixed={"loss": loss}), tmp_path, workers).record
    model, findings, truth = load_model("s", tmp_path), analyse(record), CLASSES["target"][200:]
    assert len(model.networks) == findings.model.networks == 3
    assert workers.epochs == (1 + 3) * 4  # the trial and the finals, each once
    assert findings.model_score == pytest.approx(metrics.log_loss(truth, model.probabilities(X[200:])), rel=2e-4)
    assert findings.model_score < findings.verdict.score.mean  # by Jensen's inequality
    assert record.errors.confusion == metrics.confusion_matrix(truth, model.predict(X[200:])).tolist()


def test_a_finished_study_trains_only_the_networks_that_its_model_lacks(tmp_path):
    search(study_of(NUMBERS, ensemble=False), tmp_path)
    after = search(study_of(NUMBERS), tmp_path)
    assert (after.revision.about.revision, after.networks) == (1, 2)
    score = metrics.root_mean_squared_error(NUMBERS["target"][200:], load_model("s", tmp_path).predict(X[200:]))
    assert analyse(after.record).model_score == pytest.approx(score)
    assert search(study_of(NUMBERS), tmp_path).networks == 0
    assert search(study_of(NUMBERS, final_seeds=4), tmp_path).networks == 1
    search(study_of(NUMBERS, ensemble=False), tmp_path)
    assert len(load_model("s", tmp_path).networks) == 1


def test_cross_fitted_it_learns_from_all_rows_and_makes_the_submission(tmp_path):
    study = study_of(NUMBERS, test=X[200:], folds=2)
    searched = search(study, tmp_path)
    model, record = load_model("s", tmp_path), searched.record
    assert len(model.networks) == 3
    assert searched.networks == estimate(Plan(study), 1).networks == 1 + 2 * 3 + 3
    score = metrics.root_mean_squared_error(NUMBERS["target"][:200], record.predictions[record.winner].mean(axis=0))
    assert analyse(record).model_score == pytest.approx(score)
    submission = pd.read_csv(tmp_path / searched.revision.get("model")["submission"])
    assert submission["target"].to_numpy() == pytest.approx(model.predict(X[200:]))


def test_networks_with_rows_and_a_preparation_of_their_own_make_no_ensemble():
    with pytest.raises(InputError, match="train_share"):
        Plan(study_of(NUMBERS, compare={"train_share": [0.5, 1]}))


def test_a_diverged_seed_is_left_out(tmp_path):
    searched = search(study := study_of(NUMBERS), tmp_path)
    revision, whole = searched.revision, load_model("s", tmp_path)
    _, final = revision.chosen()[searched.record.winner]
    curves, predictions = np.array(final.curves), final.predictions.copy()
    curves[:2, 0], predictions[0] = np.nan, np.nan
    final = revision.finals[final.number] = replace(final, curves=final.curves._make(curves), predictions=predictions)
    by_seed = dict(zip(final.seeds, whole.networks, strict=True))
    Models(Plan(study), tmp_path, lambda _, seeds, __: [by_seed[one] for one in seeds]).save(revision)

    model, findings = load_model("s", tmp_path), analyse(searched.record)
    assert len(model.networks) == findings.model.networks == 2
    score = metrics.root_mean_squared_error(NUMBERS["target"][200:], model.predict(X[200:]))
    assert findings.model_score == pytest.approx(score)
