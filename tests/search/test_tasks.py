"""Regression, metrics and cross-fitting, against scikit-learn's scores and the saved models' own answers."""

from dataclasses import replace

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn import metrics

from nnlib import Range, Study, load_model
from nnlib.analysis import analyse
from nnlib.common.errors import InputError
from nnlib.data import Dataset, load_dataset
from nnlib.execution.folds import Data
from nnlib.search.description import describe
from nnlib.search.forecast import estimate
from nnlib.search.plan import Plan
from nnlib.store.runs import stored_runs
from tests.search.helpers import Inline, StopsAfter, search

X = np.random.default_rng(0).normal(size=(300, 3))
SIGNAL = X @ [1, -1, 0.5] + 0.3 * np.random.default_rng(1).normal(size=300)
PRICES, RARE, EVEN = 200_000 + 50_000 * SIGNAL, (SIGNAL > 1.8).astype(int), (SIGNAL > 0).astype(int)
SCORES = {
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
    "balanced_accuracy": lambda truth, shares: metrics.balanced_accuracy_score(truth, shares.argmax(axis=1)),
    "auc": lambda truth, shares: metrics.roc_auc_score(truth, shares[:, 1]),
    "log_loss": metrics.log_loss,
}


def table(labels):
    return pd.DataFrame(X, columns=list("abc")).assign(target=labels)


def study_of(labels, **changes):
    tune, fixed = {"learning_rate": [1e-5, 0.03]}, {"epochs": 9}
    study = Study("s", data=table(labels), compare={"hidden": [4, 8]}, tune=tune, fixed=fixed, seeds=2, final_seeds=2)
    return study.changed(**changes)


@pytest.mark.parametrize("metric", SCORES)
def test_a_metric_is_tuned_for_and_is_what_the_saved_model_scores(metric, tmp_path):
    is_number = metric in ("rmse", "mae", "r2")
    study = study_of(PRICES if is_number else RARE, metric=metric, folds=1)
    record, dataset = search(study, tmp_path).record, Plan(study).dataset
    model, rows = load_model("s", tmp_path), study.data.iloc[dataset.positions[dataset.train_count :]]
    score = SCORES[metric](rows["target"], (model.predict if is_number else model.probabilities)(rows[list("abc")]))
    assert list(record.finals["learning_rate"]) == [0.03, 0.03]
    assert analyse(record).model_score == pytest.approx(score, rel=1e-3)
    curve = record.final_curves.query("option == @record.winner and seed == 0")[f"test_{metric}"]
    assert curve.iloc[-1] == pytest.approx(score, rel=1e-3)
    assert record.about.scoring.sign * (score - record.about.data.chance) > 0


def test_the_objective_serves_either_direction_in_the_labels_units():
    study, values = study_of(PRICES), []
    for direction in ("minimize", "maximize"):
        (own := optuna.create_study(direction=direction)).enqueue_trial({"hidden": "8", "learning_rate": 0.03})
        own.optimize(study.objective, n_trials=1)
        values.append(own.best_value)
    assert 0.3 * 50_000 < values[0] == -values[1] < PRICES.std() / 2  # from the noise alone


def test_plain_accuracy_stays_beside_another_metric_at_every_epoch(tmp_path):
    weighted = {"fixed": {"epochs": 9, "class_weight": "balanced"}, "tune": {"learning_rate": [0.03]}}
    beside, alone = (search(study_of(RARE, metric=name, **weighted), tmp_path) for name in (None, "accuracy"))
    for name, column in (("final_curves", "test_accuracy"), ("trials", "val_accuracy")):
        assert list(getattr(beside.record, name)[column]) == pytest.approx(list(getattr(alone.record, name)[column]))
    for run, plain in zip(stored_runs(beside.revision), stored_runs(alone.revision), strict=True):
        name = "val_accuracy" if run.kind == "trial" else "test_accuracy"
        assert run.curves[name] == pytest.approx(plain.curves[name])
        assert run.curves[name] != run.curves[name.replace("_", "_balanced_")]


@pytest.mark.parametrize("metric", ["rmse", "r2"])
def test_a_cross_fitted_curve_scores_all_rows_together_at_every_epoch(metric, tmp_path):
    study = study_of(PRICES, data=table(PRICES).sort_values("target"), tune={}, metric=metric, split="ordered", folds=3)
    short, long = (search(study.changed(fixed={"epochs": epochs}), tmp_path).record for epochs in (2, 4))
    scores = [SCORES[metric](short.scored.labels, seed) for seeds in short.predictions.values() for seed in seeds]
    assert list(long.final_curves.query("epoch == 2")[f"test_{metric}"]) == pytest.approx(scores, rel=1e-5)


def test_one_diverged_seed_does_not_make_a_tie_of_a_vast_error(tmp_path):
    record = search(study_of(PRICES, tune={}, folds=1, final_seeds=10), tmp_path).record
    (top, other), finals = analyse(record).options.sort_values("test_rmse")["option"], record.finals
    predictions = record.predictions | {other: record.predictions[other].copy()}
    predictions[other][3] = np.nan
    finals = finals.assign(diverged_seeds=(finals["option"] == other).astype(int))
    findings = analyse(replace(record, predictions=predictions, finals=finals))
    assert findings.best == [top]
    assert findings.answer.startswith(f"Use {top} neurons: it wins")


def test_a_labels_units_change_no_choice(tmp_path):
    changes = {"compare": {}, "tune": {"hidden": [1, 4, 64]}, "trade_off": True, "folds": 1}
    large, tiny = (search(study_of(PRICES * unit, **changes), tmp_path).record for unit in (1, 2.0**-60))
    assert list(tiny.finals["option"]) == list(large.finals["option"])
    assert list(tiny.finals["trial"]) == list(large.finals["trial"])
    assert list(tiny.trials["val_rmse"] * 2.0**60) == pytest.approx(list(large.trials["val_rmse"]), rel=1e-5)


def test_defaults_follow_the_labels_and_stay_out_of_the_key():
    def taken(labels, **changes):
        about = describe(Plan(study_of(labels, **changes)))
        return about.metric, about.fixed["loss"], about.fixed.get("class_weight"), about.key

    assert taken(EVEN)[:3] == ("accuracy", "cross_entropy", "none")
    assert taken(PRICES)[:3] == ("rmse", "mse", None)
    assert taken(RARE)[:3] == ("balanced_accuracy", "cross_entropy", "balanced")
    assert taken(RARE, metric="accuracy")[2] == taken(RARE, fixed={"class_weight": "none"})[2] == "none"
    assert taken(PRICES, metric="RMSE", fixed={"loss": "mse"}) == taken(PRICES)
    assert taken(PRICES, metric="mae")[3] != taken(PRICES)[3]
    assert taken(RARE, fixed={"class_weight": "none"})[3] != taken(RARE)[3]


@pytest.mark.parametrize(
    ("labels", "changes", "message"),
    [
        (PRICES, {"compare": {"loss": ["mse", "cross_entropy"]}}, "cross_entropy does not suit regression"),
        (EVEN, {"fixed": {"loss": "mse"}}, "mse does not suit classification"),
        (PRICES, {"tune": {"class_weight": ["none", "balanced"]}}, "class_weight weighs classes"),
        (PRICES, {"metric": "auc"}, "auc scores classification"),
        (PRICES, {"target": -1}, "RMSE to reach, a number above 0"),
        (EVEN, {"target": 90}, "between 0 and 1"),
    ],
)
def test_what_does_not_suit_the_task_is_refused(labels, changes, message):
    with pytest.raises(InputError, match=message):
        describe(Plan(study_of(labels, **changes)))


@pytest.mark.parametrize(
    "changes",
    [
        {"tune": {"learning_rate": Range(0.001, 0.01)}, "trials": 24, "halving": True, "widen": 1},
        {"tune": {"epochs": [2, 5, 9]}},
    ],
)
def test_a_folds_labels_reach_neither_its_search_nor_its_predictions(changes, tmp_path):
    dataset = load_dataset(table(PRICES), folds=3, split="ordered")  # whose folds do not depend on the labels
    rows, labels = dataset.outer_splits()[0].scored, dataset.labels.copy()
    labels[rows] = 400_000 - labels[rows]
    spoilt = replace(dataset, labels=labels, split_key="other")
    one, other = (search(study_of(PRICES, data=data, **changes), tmp_path) for data in (dataset, spoilt))

    def tried(searched):
        return [(trial.params, trial.score) for trial in searched.revision.recorded() if trial.fold == 0][:-2]

    assert tried(one) == tried(other) != []
    for option, predictions in one.record.predictions.items():
        assert np.array_equal(predictions[:, rows], other.record.predictions[option][:, rows])
        assert not np.allclose(predictions[:, -1], other.record.predictions[option][:, -1])


def test_a_cross_fitted_study_has_one_table_scores_every_row_and_resumes(tmp_path):
    whole = search(study := study_of(PRICES), tmp_path / "whole")
    record = whole.record
    assert (record.about.folds, len(record.trials), len(stored_runs(whole.revision))) == (5, 4, 6)
    assert whole.networks == 6 * 4 * 2 + 5 * 2 * 2 + 2 == estimate(Plan(study), 1).networks
    assert np.array_equal(record.scored.labels, PRICES)
    assert metrics.r2_score(PRICES, record.predictions["8"][0]) > 0.9
    assert record.fold_params["8"] == [{"hidden": "8", "learning_rate": 0.03}] * 5
    assert record.about.data.chance == pytest.approx(PRICES.std())
    assert load_model("s", tmp_path / "whole").target.mean == pytest.approx(PRICES.mean())

    with pytest.raises(KeyboardInterrupt):
        search(study, tmp_path, Inline(), StopsAfter(40))
    resumed = search(study, tmp_path)
    assert resumed.bits == whole.bits
    assert resumed.networks < whole.networks - 30
    assert search(study, tmp_path).networks == 0
    assert search(study.changed(compare={"hidden": [4, 8, 2]}), tmp_path).networks <= 6 * 2 * 2 + 5 * 2 + 1


def test_the_answer_says_when_the_folds_chose_other_settings_than_it_names(tmp_path):
    def says_so(rates):
        study = Study(
            "s", data=table(PRICES), tune={"learning_rate": rates}, fixed={"epochs": 3}, seeds=1, final_seeds=2
        )
        return "chose for itself" in " ".join(analyse(search(study, tmp_path).record).details)

    assert says_so([0.01, 0.011, 0.012, 0.013, 0.02, 0.03])
    assert not says_so([1e-6, 0.01])


def test_cross_fitting_tightens_the_margin(tmp_path):
    labels = (SIGNAL + np.random.default_rng(2).normal(size=300) > 0).astype(int)
    study = Study("s", data=table(labels), fixed={"hidden": 8, "learning_rate": 0.03, "epochs": 9}, seeds=1)

    def margin(folds):  # over several splits, as that of 60 test rows is itself uncertain
        studies = (study.changed(folds=folds, seed=seed, name=f"{folds}-{seed}") for seed in range(5))
        return np.mean([analyse(search(one, tmp_path).record).verdict.score.margin for one in studies])

    assert margin(1) > 1.4 * margin(5)


def test_repeated_noise_is_a_tie_at_chance(tmp_path):
    noise = pd.concat([table(np.random.default_rng(2).integers(2, size=300))[:150]] * 4)
    study = Study("s", data=noise, compare={"hidden": [2, 100]}, fixed={"learning_rate": 0.01}, seeds=1)
    findings = analyse(search(study, tmp_path).record)
    assert len(findings.best) == 2
    assert findings.options["test_accuracy"].between(0.4, 0.6).all()
    assert len(set(findings.record.scored.groups)) == 150


def test_folds_too_large_to_keep_are_still_prepared_once_a_round(tmp_path, monkeypatch):
    kept, prepare, calls = search(study_of(PRICES, folds=1), tmp_path / "kept"), Dataset.prepared, []
    monkeypatch.setattr(Dataset, "prepared", lambda self, rows: calls.append(len(rows)) or prepare(self, rows))
    monkeypatch.setattr(Data, "room", 1)
    assert search(study_of(PRICES, folds=1), tmp_path, Inline()).bits == kept.bits
    assert calls == [192, 192, 240]


def test_a_saved_model_spells_the_labels_as_the_data_now_does(tmp_path):
    for spelling in (["no", "yes"], ["'NO'", "'YES'"]):
        search(study_of(np.array(spelling)[EVEN], tune={}, folds=1), tmp_path)
        assert load_model("s", tmp_path).classes == spelling
