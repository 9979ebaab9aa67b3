import numpy as np
import optuna
import pytest

from nnlib import InputError, Range, Study
from nnlib.analysis import analyse
from nnlib.search.forecast import check_feasible
from nnlib.search.plan import Plan
from nnlib.search.rounds import Rounds
from nnlib.store.runs import stored_runs
from nnlib.tracking.run_specs import study_spec
from tests.search.helpers import made_up, search

OPTIMIZERS = {"optimizer": ["sgd", "adam"]}
MOMENTA = {"momentum": [0.0, 0.5, 0.9]}
GRID = optuna.samplers.GridSampler(OPTIMIZERS | MOMENTA, seed=0)
MEASURED = (np.random.default_rng(0).normal(size=(60, 3)), np.linspace(0, 1, 60))


def asked(**fields):
    """What a search would train, with made-up scores."""
    rounds = Rounds(plan := Plan(Study("s", **fields)))
    for batch in rounds:
        rounds.trials += [made_up([one.get("momentum", 0.3)], plan.space.option_of(one), **one) for one in batch]
    return [trial.params for trial in rounds.trials], rounds.expected


@pytest.mark.parametrize(
    "sampler",
    ["grid", "quasi-random", "tpe", optuna.samplers.RandomSampler(0), GRID],
    ids=lambda one: one if isinstance(one, str) else type(one).__name__,
)
@pytest.mark.parametrize("fields", [{"tune": MOMENTA | OPTIMIZERS}, {"compare": OPTIMIZERS, "tune": MOMENTA}])
def test_momentum_is_searched_under_sgd_alone(sampler, fields):
    trials, expected = asked(**fields, sampler=sampler)
    assert sorted((one["optimizer"], one.get("momentum")) for one in trials) == [
        ("adam", None),
        *(("sgd", momentum) for momentum in MOMENTA["momentum"]),
    ]
    assert expected == 4


@pytest.mark.parametrize(("sampler", "points"), [("grid", 12), ("tpe", None)])
def test_a_budget_goes_on_different_networks(sampler, points):
    tune = {"learning_rate": Range(0.01, 0.1, points=points), "momentum": Range(0, 0.9, points=points)}
    trials, _ = asked(compare=OPTIMIZERS, tune=tune, sampler=sampler, trials=2 * (points or 20))
    assert len({one["learning_rate"] for one in trials if one["optimizer"] == "adam"}) == (points or 20)
    assert all(("momentum" in one) == (one["optimizer"] == "sgd") for one in trials)


def test_a_range_widens_only_where_it_applies():
    trials, _ = asked(compare=OPTIMIZERS, tune={"momentum": Range(0.01, 0.05, points=2)}, widen=1)
    assert [one.get("momentum") for one in trials] == [0.01, 0.05, None, 0.1, 0.25, 0.5]


def test_a_bundle_decides_what_applies_and_is_not_tried_where_it_changes_nothing():
    trials, _ = asked(compare={"a": {}, "b": {"optimizer": "sgd"}}, tune=MOMENTA)
    assert [one.get("momentum") for one in trials] == [None, 0.0, 0.5, 0.9]
    trials, _ = asked(compare=OPTIMIZERS, tune={"still": {}, "rolling": {"momentum": 0.9}})
    assert [tuple(one.values()) for one in trials] == [("sgd", "still"), ("sgd", "rolling"), ("adam", "still")]


def test_options_that_differ_in_nothing_are_one():
    options = Plan(Study("s", compare=OPTIMIZERS | {"momentum": [0, 0.9]})).space.options
    assert list(options) == ["optimizer=sgd, momentum=0", "optimizer=sgd, momentum=0.9", "optimizer=adam"]


def test_an_optuna_study_of_ones_own_is_asked_only_for_what_applies():
    space = Plan(Study("s", tune={"patience": [2, 4], "early_stopping": [False, True]})).space
    own = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    own.optimize(lambda trial: len(space.suggest(trial)), n_trials=8)
    assert {(one.params["early_stopping"], "patience" in one.params) for one in own.trials} == {
        (False,) * 2,
        (True,) * 2,
    }


def test_what_a_measurement_has_no_use_for_is_refused():
    with pytest.raises(InputError, match="label_smoothing has no effect here"):
        check_feasible(Plan(Study("s", data=MEASURED, tune={"label_smoothing": [0, 0.1]})), memory=10**9)


def test_what_does_not_apply_is_not_shown_and_does_not_dilute_an_effect(tmp_path):
    fixed = {"hidden": 8, "epochs": 1, "learning_rate": 0.01}
    study = Study("s", compare=OPTIMIZERS, tune={"momentum": [0, 0.9]}, fixed=fixed, seeds=1, final_seeds=2)
    found = search(study, tmp_path)
    findings = analyse(found.record)
    assert list(findings.options["settings"]) == ["momentum 0.9", ""]
    scores = found.record.trials.query("option == 'sgd'")["val_accuracy"]
    assert findings.effects.set_index("setting")["effect"]["momentum"] == pytest.approx(np.ptp(scores))
    for run in stored_runs(found.revision):
        assert ("momentum" in run.params, "beta1" in run.params) == (run.option == "sgd", run.option == "adam")
        assert "momentum" not in run.name or run.option == "sgd"
    assert "rms_decay" not in study_spec(found.record.about).params
    assert search(study, tmp_path).networks == 0
