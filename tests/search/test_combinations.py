"""Features that each work alone, used together."""

import importlib
import itertools

import numpy as np
import optuna
import pytest

from nnlib import Activation, InputError, Range, Study, load_dataset
from nnlib.models import Model
from nnlib.search import coordinator
from nnlib.store.runs import stored_runs
from tests.search.helpers import search, small

QUICK = {"optimizer": "sgd", "hidden": 4, "epochs": 1}


def test_widening_keeps_within_the_trials(tmp_path):
    study = Study("w", compare={"learning_rate": Range(1e-4, 1e-3, 2)}, fixed=QUICK, seeds=1, final_seeds=1, widen=2)
    assert len(search(study.changed(trials=4), tmp_path).record.trials) <= 4


def test_time_never_runs_out_on_an_option_that_widening_added(tmp_path, monkeypatch):
    class SecondARound:
        ticks = itertools.count()

        def monotonic(self):
            return next(self.ticks)

    monkeypatch.setattr(coordinator, "time", SecondARound())
    compare, tune = {"learning_rate": Range(1e-4, 1e-3, 2)}, {"weight_decay": np.linspace(0, 0.01, 17)}
    study = Study("w", compare=compare, tune=tune, fixed=QUICK, seeds=1, final_seeds=1, widen=1, time=3)
    budgets = search(study, tmp_path).record.trials.groupby("option").size()
    assert len(budgets) > 2
    assert set(budgets) == {17}


def test_widening_stops_short_of_a_batch_that_batch_norm_cannot_take(tmp_path):
    fixed = {**QUICK, "batch_norm": True}
    study = Study("w", tune={"batch_size": Range(2, 600, 2)}, fixed=fixed, seeds=1, final_seeds=1, widen=1)
    assert search(study, tmp_path).record.trials["batch_size"].min() == 2


def test_an_optuna_sampler_cannot_follow_a_grid_that_widens(tmp_path):
    study = small(tune={"learning_rate": Range(1e-4, 1e-3, 2)}, sampler=optuna.samplers.RandomSampler(0), widen=1)
    with pytest.raises(InputError, match="widen"):
        search(study, tmp_path)


def test_the_model_of_a_reused_final_is_the_network_that_was_scored(tmp_path):
    search(small(), tmp_path)
    searched = search(small(compare={"hidden": ["4x2"]}), tmp_path)
    assert searched.networks == 0  # every option's model was saved
    test, model = load_dataset("digits").test, Model.load(tmp_path / searched.revision.get("model")["path"])
    assert ((model.network.predict(test.inputs) == test.labels) == searched.record.correct["4x2"][0]).all()


def test_a_damaged_model_is_made_again(tmp_path):
    path = tmp_path / search(small(), tmp_path).revision.get("model")["path"]
    weights = Model.load(path).network.weights[0]
    path.write_bytes(path.read_bytes()[:100])
    search(small(), tmp_path)
    assert (Model.load(path).network.weights[0] == weights).all()


def test_an_option_called_all_is_named_in_its_runs(tmp_path):
    study = Study("b", compare={"batch_size": [600, "all"]}, fixed=QUICK, seeds=1, final_seeds=1)
    assert {run.name.split()[-1] for run in stored_runs(search(study, tmp_path).revision)} == {"600", "all"}


def test_numpy_numbers_can_be_stored(tmp_path):
    span = Range(np.float32(0.01), np.float32(0.1), np.int64(2))
    study = small(tune={"learning_rate": span}, target=np.float32(0.5), seeds=np.int64(1))
    assert set(search(study, tmp_path).record.trials["learning_rate"]) == {0.01, 0.1}


def test_an_activation_edited_and_reloaded_is_the_one_that_trains(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    accuracies = []
    for slope in ("1", "0.0"):
        (tmp_path / "edited.py").write_text(f"def f(x): return {slope} * x\ndef slope(x, y): return {slope}")
        importlib.invalidate_caches()
        module = importlib.reload(importlib.import_module("edited"))
        study = small(fixed={"activation": Activation("linear", module.f, module.slope)})
        accuracies.append(search(study, tmp_path).record.trials["val_accuracy"].max())
    assert accuracies[0] > 0.8
    assert accuracies[1] < 0.2


def test_an_activation_that_raises_far_from_zero_is_named(tmp_path):
    def near_zero(x):
        assert abs(x).max() < 50, "too large"
        return x

    with pytest.raises(InputError, match=r"near.*too large"):
        search(small(fixed={"activation": Activation("near", near_zero, lambda x, y: 1)}), tmp_path)
