"""Early stopping and shares of the rows, in studies and for one network."""

import numpy as np
import optuna
import pytest
from sklearn.metrics import root_mean_squared_error

from nnlib import InputError, load_model
from nnlib.common.progress import Progress
from nnlib.core import Settings
from nnlib.engine import EarlyStopping
from nnlib.execution.alone import train_alone
from nnlib.search import objective
from nnlib.search.plan import Plan
from nnlib.store.backends import Store
from nnlib.store.revisions import find
from nnlib.store.tables import read_record
from tests.search.helpers import Inline, StopsAfter, search, small

X = np.random.default_rng(0).normal(3, 2, size=(200, 8))
NOISY = X[:, 0] + 2 * np.random.default_rng(1).normal(size=200)
FIXED = {"hidden": 60, "epochs": 45, "schedule": "cosine", "early_stopping": True}


def stopped(labels=NOISY, **fixed):
    """It overfits well within its epochs."""
    data = {"data": (X[:150], labels[:150]), "test": (X[150:], labels[150:]), "folds": 1, "final_seeds": 2}
    study = small(**data)
    return type(study)(**vars(study) | {"compare": {}, "tune": {"learning_rate": [0.01, 0.03]}, "fixed": FIXED | fixed})


def saved_score(workspace):
    return root_mean_squared_error(NOISY[150:], load_model("small", workspace).predict(X[150:]))


@pytest.fixture(autouse=True)
def _short_stints(monkeypatch):
    monkeypatch.setattr(objective, "_WORTH_A_STOP", 1)


@pytest.mark.parametrize(
    ("scores", "losses", "patience", "best", "end"),
    [
        ([1, 3, 2, 2, 4], [1] * 5, "none", 5, 5),
        ([1, 3, 2, 2, 4], [1] * 5, 3, 5, 5),
        ([1, 3, 2, 2, 4], [1] * 5, 2, 2, 4),
        ([0.9, 0.9, 0.9 - 3e-8, 0.9, 0.8], [3, 2, 1, 1, 0], "none", 3, 5),
        ([0.2, 0.1, 0.5, 0.5, 0.5], [1, 1, *[np.nan] * 3], "none", 1, 5),
        ([0] * 5, [np.nan] * 5, 1, 1, 2),
    ],
)
def test_the_rule(scores, losses, patience, best, end):
    stopping = EarlyStopping(Settings.of(epochs=5, patience=patience), 1)
    stopping.watch(scores, losses)
    assert (stopping.best_epoch, stopping.epoch, stopping.is_over) == (best, end, True)


def test_a_trial_is_scored_at_its_best_epoch_and_its_final_ends_there(tmp_path):
    search(stopped(), tmp_path)
    record = read_record(find(Store(tmp_path), "small"))
    [final] = record.finals.to_dict("records")
    plain = search(stopped(early_stopping=False), tmp_path / "plain").revision
    means = plain.trials[final["trial"]].curves.score.mean(axis=0)
    epoch = means.argmin() + 1
    assert 1 < epoch == final["stop_epoch"] == record.final_curves["epoch"].max() < 30
    assert final["val_rmse"] == pytest.approx(means.min())
    assert record.tuning_curves["epoch"].max() == 45
    assert saved_score(tmp_path) == pytest.approx(record.final_curves["test_rmse"].iloc[epoch - 1], rel=1e-5)

    settings = record.final_settings[record.winner]
    plan = Plan(stopped(**{name: settings[name] for name in settings if name != "learning_rate"}))
    job = plan.jobs({"learning_rate": settings["learning_rate"]}, "final")[0]
    whole = plan.data.fold("final").training(plan.settings({**settings, "stop_epoch": "none"}), job.seed)
    whole.advance(45)
    alone = train_alone(plan.data, job.settings, job.seed, "final", Progress())
    assert alone.curves["test_rmse"].tolist() == whole.curves.score[:epoch].tolist()
    np.testing.assert_array_equal(alone.predictions, record.predictions[record.winner][0])


def test_patience_trains_no_epoch_too_many_and_longer_stints_change_nothing(tmp_path, monkeypatch):
    study = stopped(patience=3).changed(tune={"learning_rate": [0.01, 0.03], "batch_size": [32, 33]})
    searched = search(study, tmp_path, workers := Inline())
    epochs = searched.record.trials["stop_epoch"]
    assert workers.epochs == 2 * (epochs + 3).sum() + 2 * searched.record.finals["stop_epoch"].sum() < 4 * 45
    monkeypatch.undo()
    assert search(study, tmp_path / "long").bits == searched.bits
    assert search(study, tmp_path).networks == 0


def test_with_halving_an_interrupted_study_ends_as_an_unbroken_one(tmp_path):
    study = stopped(patience=4).changed(tune={"learning_rate": [0.0003, 0.001, 0.003, 0.01]}, halving=True)
    unbroken = search(study, tmp_path / "unbroken")
    assert set(unbroken.record.trials["status"]) == {"pruned", "complete"}
    with pytest.raises(KeyboardInterrupt):
        search(study, tmp_path, Inline(), StopsAfter(11))
    assert search(study, tmp_path).bits == unbroken.bits
    assert search(study, tmp_path).networks == 0


def test_the_objective_gives_a_runs_score_and_stops_with_it(tmp_path):
    own, study = optuna.create_study(pruner=optuna.pruners.NopPruner()), stopped(patience=3)
    own.enqueue_trial({"learning_rate": 0.01})
    own.optimize(study.objective, n_trials=1)
    trial = search(study, tmp_path).record.trials.set_index("learning_rate").loc[0.01]
    assert (own.best_value, own.best_trial.last_step) == (trial["val_rmse"], trial["stop_epoch"] + 3)


def test_each_fold_chooses_its_epoch_without_its_own_rows(tmp_path):
    def cross_fitted(labels):
        return type(study := stopped(labels, learning_rate=0.01))(
            **vars(study) | {"tune": {}, "folds": 2, "split": "ordered"}
        )

    scored = (dataset := Plan(cross_fitted(NOISY)).dataset).positions[dataset.outer_splits()[0].scored]
    spoilt = NOISY.copy()
    spoilt[scored] = np.random.default_rng(2).normal(size=len(scored))
    one, other = (search(cross_fitted(y), tmp_path / name).record for name, y in (("a", NOISY), ("b", spoilt)))
    (first, second), (same, changed) = one.fold_params["all"], other.fold_params["all"]
    assert first == same
    assert second["stop_epoch"] != changed["stop_epoch"]
    np.testing.assert_array_equal(one.predictions["all"][:, scored], other.predictions["all"][:, scored])


def test_one_network_keeps_its_best_weights_whatever_the_test_rows():
    def fitted(labels):
        plan = Plan(stopped(labels, patience=5).changed(split="ordered"))
        return plan, train_alone(plan.data, plan.settings({"learning_rate": 0.01}), 0, "final", Progress())

    (plan, one), (_, other) = fitted(NOISY), fitted(np.r_[NOISY[:150], -NOISY[150:]])
    assert one.best_epoch == one.curves["val_rmse"].argmin() + 1 == len(one.curves["val_rmse"]) - 5
    assert one.fold.split.scored.tolist() == list(range(120, 150))
    np.testing.assert_allclose(one.fold.prepared.target.mean, NOISY[:120].mean())
    kept = one.fold.predictions(one.network.scores(one.fold.examples.inputs[120:150]), plan.settings({}))
    assert root_mean_squared_error(NOISY[120:150], kept) == pytest.approx(one.curves["val_rmse"].min(), rel=1e-5)
    assert np.nanmax(one.curves["test_rmse"]) == pytest.approx(root_mean_squared_error(NOISY[150:], one.predictions))
    np.testing.assert_array_equal(one.predictions, other.predictions)


def test_one_network_that_stops_early_is_measured_for_a_cause_of_failure():
    plan = Plan(stopped(patience=5))
    fitted = train_alone(plan.data, plan.settings({"learning_rate": 1e-7}), 0, "final", Progress())
    assert fitted.vitals.moved < 0.001


def test_a_share_has_its_own_rows_preparation_and_cost(tmp_path):
    study = stopped(early_stopping=False, epochs=3, train_share=0.2)
    plan, record = Plan(study), search(study, tmp_path).record
    assert saved_score(tmp_path) == pytest.approx(record.final_curves["test_rmse"].iloc[2], rel=1e-5)
    for purpose, rows in (("trial", 24), ("final", 30)):
        one, other = (plan.data.fold(*job.rows) for job in plan.jobs({}, purpose))
        assert len(one.split.train) == pytest.approx(rows, abs=4)
        assert set(one.split.train) != set(other.split.train)
        assert set(one.split.scored) == set(plan.data.split(purpose, plan.jobs({}, purpose)[0].seed).scored)
        assert one.prepared.target.mean == pytest.approx(NOISY[one.split.train].mean())
    assert record.trials["flops"][0] == 3 * 30 * plan.settings({}).flops(8, 1)
    with pytest.raises(InputError, match="gives each its own"):
        Plan(study.changed(baselines=True))
