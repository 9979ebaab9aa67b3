import shlex
from dataclasses import replace

import pytest

from nnlib.analysis import analyse
from nnlib.common.records import Axis
from tests.analysis.synthetic import RATES, by_shape, study


def advice(record):
    """Each diagnosis's kind, and the options that it adds to the study's command."""
    return {found.kind: " ".join(shlex.split(found.command)[3:]) for found in analyse(record).diagnoses}


def test_a_sound_study_has_no_diagnoses():
    assert advice(study()) == {}


@pytest.mark.parametrize(
    ("compare", "tune", "skill", "expected"),
    [
        ({}, RATES, lambda s: 0.8 + s["learning_rate"], "--tune learning_rate=0.1..1:5"),
        ({}, RATES, lambda s: 0.8 - s["learning_rate"], "--tune learning_rate=0.001..0.01:5"),
        (RATES, {}, lambda s: 0.8 + s["learning_rate"], "--compare learning_rate=0.1..1:5"),
        ({}, {"batch_size": Axis([2, 8, 32])}, lambda s: 0.9 - s["batch_size"] / 500, "--tune batch_size=1,2"),
        ({}, {"momentum": Axis([0.0, 0.5, 0.9])}, lambda s: 0.8 + s["momentum"] / 9, "--tune momentum=0.9..0.99:5"),
        ({}, {"dropout": Axis([0.0, 0.1, 0.2])}, lambda s: 0.9 - s["dropout"], None),
        ({}, {"depth": Axis([1, 2, 3])}, lambda s: 0.9 - s["depth"] / 50, None),
        ({}, RATES, lambda s: 0.9, None),
    ],
)
def test_a_best_value_at_an_edge_is_followed_unless_nothing_lies_beyond(compare, tune, skill, expected):
    assert advice(study(compare, tune, skill)).get("Best at the edge") == expected


def test_a_wider_range_keeps_the_best_of_the_other_options():
    record = study(skill=lambda s: 0.6 + s["learning_rate"] if s["hidden"] == "4x5" else by_shape(s))
    assert advice(record)["Best at the edge"] == "--tune learning_rate=0.03..1:8"


def test_divergence_asks_for_lower_rates():
    record = study(skill=lambda s: 0.0 if s["learning_rate"] == 0.1 else by_shape(s))
    assert advice(record) == {"Diverged": "--tune learning_rate=0.0003..0.03:5"}


def test_a_deep_sigmoid_network_at_chance_is_told_why():
    record = study(skill=lambda s: 0.11 if s["hidden"] == "4x5" else by_shape(s), fixed={"activation": "sigmoid"})
    assert advice(record) == {"Never left chance": "--set activation=tanh"}


def test_slow_learning_asks_for_more_epochs():
    assert advice(study(pace=15)) == {"Still improving": "--set epochs=40"}


def test_rising_validation_loss_is_overfitting():
    record = study()
    curves = record.tuning_curves
    record = replace(record, tuning_curves=curves.assign(val_loss=curves["val_loss"] + 0.03 * curves["epoch"]))
    assert advice(record) == {"Overfitting": "--tune dropout=0,0.1,0.3"}


def test_test_scores_change_no_advice_on_settings():
    record = study(skill=lambda s: by_shape(s) + 0.6 * s["learning_rate"], pace=15)
    reversed_scores = dict(zip(record.correct, reversed(record.correct.values()), strict=True))
    flat = record.final_curves.assign(test_accuracy=0.1)
    changed = replace(record, correct=reversed_scores, final_curves=flat)
    assert advice(record).keys() == {"Best at the edge", "Still improving"}
    assert advice(changed) == advice(record) | {"Validation and test far apart": "--seeds 10"}


def test_a_search_that_still_gains_asks_for_more_trials():
    scores = iter(range(100))
    record = study({}, {"learning_rate": Axis([], 0.01, 1)}, lambda s: 0.5 + next(scores) / 100, sampled=20)
    assert advice(record)["Search not settled"] == "--trials 40"


@pytest.mark.parametrize("earlier", ["--set epochs=20", "--tune epochs=10,20"])
def test_advice_takes_the_place_of_the_option_that_it_changes(earlier):
    record = study(pace=15)
    about = replace(record.about, command=f"nnlib run shape {earlier} --data 'my wine.csv' --set dropout=0")
    [found] = analyse(replace(record, about=about)).diagnoses
    assert found.command == "nnlib run shape --data 'my wine.csv' --set dropout=0 --set epochs=40"
