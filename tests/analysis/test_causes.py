from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nnlib.analysis import analyse
from nnlib.analysis.causes import cause_of, network_cause, study_causes
from nnlib.common.records import Vitals
from nnlib.core.layers import MLP
from nnlib.execution.vitals import measure
from nnlib.search.plan import Plan
from tests.analysis.statements import check_statements
from tests.analysis.synthetic import study
from tests.report.test_network import record_of
from tests.search.helpers import search, small

QUICK = {"optimizer": "sgd", "epochs": 6, "hidden": "20"}


@pytest.mark.parametrize(("activation", "rate"), [("relu", 1.5), ("tanh", 2.0)])
def test_the_measures_are_those_of_the_trained_network(activation, rate):
    plan = Plan(small(fixed=QUICK | {"activation": activation, "learning_rate": rate}))
    fold, settings = plan.data.fold("final"), plan.settings({})
    (training := fold.training(settings, 3)).advance(settings.epochs)
    vitals, network, start = measure(training, fold, 3), training.network(), MLP(settings, 64, 10, 3).network()
    inputs, labels = fold.examples.inputs[fold.split.train], fold.examples.labels[fold.split.train]
    outputs = network.features(inputs)
    assert vitals.dead == pytest.approx((outputs == 0).all(axis=0).mean(), abs=0.11)
    assert vitals.saturated == pytest.approx((1 - outputs**2 < 0.01).mean() * (activation == "tanh"), abs=0.03)
    assert max(vitals.dead, vitals.saturated) > 0.1
    moved = np.linalg.norm(network.weights[0] - start.weights[0]) / np.linalg.norm(start.weights[0])
    assert vitals.moved == pytest.approx(moved, rel=0.01)
    end, beginning = (-np.log(one.probabilities(inputs)[range(len(labels)), labels]).mean() for one in (network, start))
    assert vitals.loss == pytest.approx(end / beginning, rel=0.3)


@pytest.mark.parametrize(
    ("compare", "fixed", "expected"),
    [
        ({"activation": ["sigmoid", "relu"]}, {"learning_rate": 3}, {"relu": "Dead units"}),
        ({"learning_rate": [0.0001, 0.3, 10]}, {}, {"0.0001": "Rate too low", "10": "Saturation"}),
        ({"hidden": ["20", "8x5"]}, {"activation": "sigmoid", "learning_rate": 1}, {"8x5": "Fading gradients"}),
        ({"hidden": ["20"]}, {"activation": "sigmoid", "learning_rate": 0.0001}, {"20": "Rate too low"}),
        ({"hidden": ["none"]}, {"optimizer": "adam", "learning_rate": 100}, {"none": "Rate too high"}),
        ({"activation": ["relu", "tanh", "hardtanh", "gelu"]}, {"learning_rate": 0.3}, {}),
        ({"hidden": ["2", "20"]}, {"learning_rate": 0.1}, {}),  # too small is none of these
    ],
)
def test_failures_are_told_apart(tmp_path, compare, fixed, expected):
    fixed = {name: value for name, value in (QUICK | {"learning_rate": 1} | fixed).items() if name not in compare}
    study = small(fixed=QUICK).changed(compare=compare, fixed=fixed, seeds=1, final_seeds=2)
    record = search(study, tmp_path).record
    assert {option: cause.kind for option, cause in study_causes(record).items()} == expected
    check_statements(record)
    record.vitals.clear()  # as in a record from before they were measured
    assert not study_causes(record)


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_a_fixed_rate_that_kills_relu_is_named_and_tuning_it_revives_relu(tmp_path, optimizer):
    study = small(fixed=QUICK | {"optimizer": optimizer, "learning_rate": 3}, seeds=1, final_seeds=2)
    study = study.changed(compare={"activation": ["sigmoid", "relu"]})
    note = analyse(search(study, tmp_path).record).diagnoses[0]
    assert "With relu, the units died" in note.text
    assert "Nothing was tuned" in note.text
    rates = note.command.removeprefix("nnlib run --tune learning_rate=").split(",")
    assert "3.0" in rates
    tuned = analyse(search(study.changed(tune={"learning_rate": rates}), tmp_path).record)
    assert not study_causes(tuned.record)
    assert tuned.verdict.scores["relu"].mean > 0.5  # from 0.1


def test_one_network_is_told_the_same_causes():
    assert network_cause(record_of(vitals=Vitals(0.9, 0, 1, 5, 0.4))).startswith("The units died: 90% of")
    assert not network_cause(record_of(vitals=Vitals(0.3, 0, 1, 2, 0.05)))
    assert not network_cause(record_of(np.full(20, 0.1)))


@pytest.mark.parametrize(
    ("hidden", "loss", "lags", "is_dead"),
    [("100", 0.4, False, True), ("100", 0.02, False, False), ("1000", 0.4, False, False), ("1000", 0.4, True, True)],
)
def test_a_sound_network_may_have_many_silent_units(hidden, loss, lags, is_dead):
    cause = cause_of(Vitals(0.8, 0, 1, 2, loss), pd.Series([1, loss]), {"hidden": hidden}, lags=lags)
    assert (cause and cause.kind) == ("Dead units" if is_dead else None)


def test_silent_units_are_no_failure_where_a_lower_rate_did_worse():
    record = replace(study(), vitals={option: [Vitals(0.8, 0, 1, 2, 0.4)] for option in ("20x1", "4x5")})
    assert list(study_causes(record)) == ["4x5"]  # which lags
