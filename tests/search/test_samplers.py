import os
import subprocess
import sys
from types import SimpleNamespace

import optuna
import pytest
from optuna.samplers import BruteForceSampler, GridSampler, NSGAIISampler, RandomSampler, TPESampler

from nnlib import InputError, Range, Study, load_study
from tests.search.helpers import search, small

pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
SAMPLED = {"learning_rate": Range(0.01, 1), "activation": ["tanh", "relu"]}


def quick(**fields):
    return Study("q", **{"fixed": {"optimizer": "sgd", "epochs": 1}, "seeds": 1, "final_seeds": 1} | fields)


@pytest.mark.parametrize(
    "sampler", ["tpe", "quasi-random", TPESampler(seed=1), NSGAIISampler(population_size=4, seed=1)], ids=str
)
def test_a_larger_budget_continues_as_one_run_would_have(sampler, tmp_path):
    study = small(tune=SAMPLED, fixed={"epochs": 1}, sampler=sampler)
    search(study.changed(trials=36), tmp_path / "steps")
    continued = search(study.changed(trials=53), tmp_path / "steps")
    assert continued.record.trials.groupby("option").size().tolist() == [26, 26]
    assert 16 * 2 <= continued.networks <= 16 * 2 + 2 * 3
    assert continued.bits == search(study.changed(trials=53), tmp_path / "once").bits
    assert continued.record.trials["learning_rate"].between(0.01, 1).all()


def test_a_sampler_with_no_seed_resumes_too(tmp_path):
    study = quick(tune=SAMPLED, sampler=RandomSampler())
    first = search(study.changed(trials=10), tmp_path)
    assert search(study.changed(trials=10), tmp_path).networks == 0
    continued = search(study.changed(trials=20), tmp_path)
    assert (len(continued.revision.trials), continued.bits[:10]) == (20, first.bits[:10])


@pytest.mark.parametrize("sampler", ["tpe", RandomSampler(seed=0)], ids=["tpe", "random"])
def test_a_sampled_range_widens(sampler, tmp_path):
    study = quick(tune={"learning_rate": Range(1e-7, 5e-7)}, sampler=sampler, widen=1, trials=32)
    trials = search(study, tmp_path).record.trials
    assert len(trials) == 32
    assert set(trials["widening"]) == {0, 1}
    assert (trials["learning_rate"].between(1e-7, 5e-7) == (trials["widening"] == 0)).all()


def test_tpe_moves_towards_what_works(tmp_path):
    trials = search(quick(tune={"learning_rate": Range(1e-7, 1)}, trials=40), tmp_path).record.trials
    assert trials["val_accuracy"][8:].mean() > trials["val_accuracy"][:8].mean() + 0.2


@pytest.mark.parametrize("make", [lambda: "tpe", lambda: "quasi-random", TPESampler, BruteForceSampler])
def test_a_small_space_is_trained_once_and_ends_the_search(make, tmp_path):
    sampler = make(seed=0) if isinstance(make, type) else make()
    study = quick(tune={"width": Range(1, 10), "activation": ["tanh", "relu"]}, sampler=sampler, trials=100)
    searched = search(study, tmp_path)
    trials = searched.record.trials
    assert not trials.duplicated(["width", "activation"]).any()
    assert (len(trials), searched.networks) == (20, 20 + 1)


def test_widths_are_any_whole_numbers(tmp_path):
    widths = search(quick(tune={"width": Range(4, 64)}, trials=24), tmp_path).record.trials["width"]
    assert (widths.dtype.kind, widths.nunique()) == ("i", 24)
    assert widths.between(4, 64).all()


def test_a_grid_sampler_is_asked_once_a_cell_and_its_values_are_kept_exactly(tmp_path):
    class Counting(GridSampler):
        asks = 0

        def before_trial(self, study, trial):
            Counting.asks += 1
            super().before_trial(study, trial)

    rates = [0.01 * index + 1 / 300 for index in range(1, 12)]
    study = quick(tune={"learning_rate": Range(0.01, 1)}, sampler=Counting({"learning_rate": rates}), trials=100)
    assert sorted(search(study, tmp_path).record.trials["learning_rate"]) == rates
    assert Counting.asks == len(rates)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"learning_rate": [0.1, 5.0], "activation": ["tanh"]}, r"learning_rate=5.0, outside the range 0.01..1"),
        ({"learning_rate": [0.1], "activation": ["sigmoid"]}, "sigmoid"),
        ({"learning_rate": [0.1]}, "activation"),
    ],
)
def test_a_value_that_the_study_does_not_allow_is_refused(grid, message, tmp_path):
    with pytest.raises(InputError, match=message):
        search(quick(tune=SAMPLED, sampler=GridSampler(grid)), tmp_path)


def test_a_samplers_arguments_make_another_revision(tmp_path):
    first, second, again = (
        search(quick(tune=SAMPLED, sampler=RandomSampler(seed), trials=2), tmp_path) for seed in (1, 2, 1)
    )
    assert [one.revision.reference for one in (first, second, again)] == ["q@1", "q@2", "q@1"]
    assert first.bits == again.bits != second.bits


def test_samplers_are_told_apart_alike_in_every_process():
    code = """
from optuna.samplers import *
from nnlib.search.definition.fingerprints import sampler_digest
made = [RandomSampler(), RandomSampler(1), TPESampler(), TPESampler(n_startup_trials=3), NSGAIISampler(seed=1)]
made += [GridSampler({"a": [1, value]}) for value in (2, 3)] + [QMCSampler(seed=1), BruteForceSampler(1)]
made += [PartialFixedSampler({"a": 1}, TPESampler(seed=seed)) for seed in (1, 2)]
for held in ({"a", "b", "c"}, lambda count: count // 4, lambda count: count // 5):
    made.append(RandomSampler(1))
    made[-1].held = held
print(*map(sampler_digest, made))
"""
    one, other = (
        subprocess.check_output([sys.executable, "-Wignore", "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert one == other
    assert len(set(one.split())) == 14


def test_a_time_budget_ends_after_a_whole_round_and_is_not_spent_twice(tmp_path):
    study = small(tune=SAMPLED, time=1e-6)
    assert search(study, tmp_path).record.trials.groupby("option").size().tolist() == [8, 8]
    assert search(study, tmp_path).networks == 0


def test_compiling_takes_nothing_from_a_time_budget(tmp_path, monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr("nnlib.search.coordinator.time", clock)
    monkeypatch.setattr("nnlib.engine.prepare", lambda *_: setattr(clock, "now", 20))
    assert len(search(quick(tune=SAMPLED, trials=12, time=5), tmp_path).record.trials) == 12


def test_optunas_log_level_is_left_as_it_was(tmp_path):
    optuna.logging.set_verbosity(optuna.logging.INFO)
    search(quick(tune=SAMPLED, trials=24), tmp_path)
    load_study("q", tmp_path)
    assert optuna.logging.get_verbosity() == optuna.logging.INFO
