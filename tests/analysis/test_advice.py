import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from nnlib.analysis import analyse
from nnlib.analysis.advice import conclusion, diagnose
from nnlib.analysis.trends import late_search_gains
from nnlib.analysis.verdict import judge
from nnlib.common.records import Axis, Vitals
from nnlib.store.backends import Store
from tests.analysis.statements import check_statements
from tests.analysis.synthetic import RATES, by_shape, study

LISTED = {"learning_rate": Axis([0.01, 0.03, 0.1])}


def advice(record):
    """Each note's kind, and the options that it adds to the study's command."""
    notes = diagnose(record, judge(record, record.finals["option"]))
    return {note.kind: " ".join(shlex.split(note.command)[3:]) for note in notes}


def test_a_sound_study_has_no_notes():
    assert advice(study()) == {}
    assert conclusion(study()).startswith("This study is done")


def test_a_study_that_learnt_nothing_says_why_or_where_to_look():
    record = study(skill=lambda s: 0.1)
    assert advice(record) == {}
    assert re.match("No network got clearly beyond chance.*nnlib data.*--baselines", conclusion(record))
    assert "With 4x5, the units died" in conclusion(replace(record, vitals={"4x5": [Vitals(1, 0, 1, 9, 1)]}))


@pytest.mark.parametrize(
    ("compare", "tune", "skill", "expected"),
    [
        ({}, RATES, lambda s: 0.6 + 2 * s["learning_rate"], "--widen 1"),
        ({}, RATES, lambda s: 0.8 + s["learning_rate"] / 5, None),
        (LISTED, {}, lambda s: 0.6 + 2 * s["learning_rate"], "--compare learning_rate=0.01,0.03,0.1,0.3,1.0"),
        ({}, LISTED, lambda s: 0.9 - 5 * s["learning_rate"], "--tune learning_rate=0.001,0.003,0.01,0.03,0.1"),
        ({}, {"batch_size": Axis([4, 8])}, lambda s: 0.9 - s["batch_size"] / 50, "--tune batch_size=2,4,8"),
        (
            {},
            {"momentum": Axis([0.0, 0.5, 0.9])},
            lambda s: 0.5 + s["momentum"] / 3,
            "--tune momentum=0.0,0.5,0.9,0.99",
        ),
        ({}, {"dropout": Axis([0.0, 0.1, 0.2])}, lambda s: 0.9 - s["dropout"], None),
        ({}, {"depth": Axis([1, 2, 3])}, lambda s: 0.9 - s["depth"] / 9, None),
    ],
)
def test_a_steep_edge_is_followed_and_the_stated_values_stay(compare, tune, skill, expected):
    assert advice(study(compare, tune, skill)).get("Best at the edge") == expected


def test_following_an_edge_ends_even_if_the_score_climbs_for_ever():
    rates = [0.01, 0.1]
    for _ in range(5):
        record = study({}, {"learning_rate": Axis(rates)}, lambda s, top=rates[-1]: 0.9 * s["learning_rate"] / top)
        if command := advice(record).get("Best at the edge"):
            rates = list(map(float, command.partition("=")[2].split(",")))
    assert (rates[-1], command) == (100, None)


def test_a_gain_that_would_leave_an_option_far_behind_is_no_note():
    assert advice(study(skill=lambda s: 0.2 + 1.2 * s["learning_rate"] if s["hidden"] == "4x5" else by_shape(s))) == {}


def test_failures_that_tuning_got_past_are_only_explained():
    findings = analyse(study(skill=lambda s: {0.1: 0.0, 0.01: 0.1}.get(s["learning_rate"], by_shape(s))))
    assert "The loss blew up in 4 of 12 trials, at learning rates from 0.1." in findings.explanations[0]
    assert findings.explanations[1].endswith("chance (10.0%), all with learning rate 0.01.")
    assert "Diverged" not in [note.kind for note in findings.diagnoses]


def test_a_cause_is_claimed_only_where_it_was_measured():
    record = study(skill=lambda s: 0.1 if s["hidden"] == "4x5" else by_shape(s), fixed={"activation": "sigmoid"})
    assert advice(record) == {}
    faded = [Vitals(dead=0, saturated=0, gradient=0.004, moved=0.01, loss=0.97)]
    assert advice(replace(record, vitals={"4x5": faded})) == {"Fading gradients": "--tune activation=sigmoid,tanh"}


def test_slow_learning_asks_for_more_epochs_up_to_a_limit():
    assert advice(study(pace=15)) == {"Still improving": "--set epochs=80"}
    assert advice(study({}, {}, pace=300, fixed={"epochs": 320}, seeds=1, final_seeds=2)) == {}


def test_a_saturated_network_is_not_given_more_epochs():
    record = study({}, {"dropout": Axis([0.0])}, pace=15, fixed={"learning_rate": 0.03})
    about = replace(
        record.about, fixed={name: one for name, one in record.about.fixed.items() if name != "learning_rate"}
    )
    record = replace(record, about=about)
    assert "Still improving" in advice(record)
    assert advice(replace(record, vitals={"most accurate": [Vitals(0, 0.99, 1, 30, 0.4)]})) == {}


def test_overfitting_is_said_only_where_the_score_fell():
    record = study()
    curves = record.tuning_curves.assign(val_loss=lambda curves: curves["val_loss"] + 0.1 * curves["epoch"])
    assert not analyse(replace(record, tuning_curves=curves)).explanations
    curves["val_accuracy"] -= 0.01 * curves["epoch"]
    assert "overfitting with" in analyse(replace(record, tuning_curves=curves)).explanations[0]


def test_test_scores_change_no_advice_on_settings():
    record = study(skill=lambda s: by_shape(s) - 0.2 + 2 * s["learning_rate"], pace=15)
    reversed_scores = dict(zip(record.correct, reversed(record.correct.values()), strict=True))
    changed = replace(record, correct=reversed_scores, final_curves=record.final_curves.assign(test_accuracy=0.1))
    assert advice(record).keys() == {"Best at the edge", "Still improving"}
    assert advice(changed) == advice(record)


def test_a_search_is_read_in_each_options_own_order():
    scores = iter([0.5] * 7 + [0.6] + [0.9] * 8)  # the better option's trials all come later
    record = study(
        {"hidden": Axis(["8", "16"])}, {"learning_rate": Axis([], 0.01, 1)}, lambda s: next(scores), sampled=8
    )
    assert late_search_gains(record) == pytest.approx({"8": 0.1, "16": 0})


def tie(first, second, **about):
    record = study({"hidden": Axis(["8", "16"])}, {}, lambda s: {"8": 0.9, "16": 0.84}[s["hidden"]], **about)
    return replace(record, correct={"8": first, "16": second})


def test_a_tie_from_noisy_seeds_asks_for_more_of_them_once():
    draws = np.random.default_rng(0).random((2, 10, 600))
    steady, noisy = draws[0] < 0.92, draws[1] < np.array([0.77, 0.97] * 5)[:, None]
    assert advice(tie(steady, noisy)) == {"Close call": "--final-seeds 50"}
    assert advice(tie(np.tile(steady, (2, 1))[:12], np.tile(noisy, (2, 1))[:12], final_seeds=12)) == {}


def test_a_tie_from_few_rows_offers_folds_where_nnlib_made_the_split():
    right = np.tile(np.arange(600), (10, 1))
    record = tie(right < 540, right[:, ::-1] < 522)
    assert advice(record) == {}
    about = replace(record.about, data=replace(record.about.data, held_out=True))
    assert advice(replace(record, about=about)) == {"Too few rows": "--folds 5"}
    assert advice(replace(record, about=replace(about, folds=5))) == {}


@pytest.mark.parametrize("earlier", ["--set epochs=20", "--tune epochs=10,20"])
def test_advice_takes_the_place_of_the_option_that_it_changes(earlier):
    record = study(pace=15, command=f"nnlib run shape {earlier} --data 'my wine.csv'")
    assert [note.command for note in analyse(record).diagnoses] == [
        "nnlib run shape --data 'my wine.csv' --set epochs=80"
    ]


@pytest.mark.parametrize(
    ("folder", "url", "added"),
    [
        (".", None, ""),
        ("my work", None, " --workspace 'my work'"),
        (".", "postgresql://me:se@cret@db/x", " --storage postgresql://me@db/x"),
        (".", "postgresql://db/x?password=secret&user=me", " --storage 'postgresql://db/x?user=me'"),
    ],
)
def test_a_printed_command_finds_its_store_and_holds_no_password(folder, url, added):
    assert Store(Path(folder).resolve(), url).addressed("nnlib run shape") == f"nnlib run shape{added}"


@pytest.mark.parametrize("seed", range(8))
def test_each_sentence_is_true_of_a_random_study(seed):
    random = np.random.default_rng(seed)

    def skill(settings):
        return random.choice([0, 0.1, *random.uniform(0.6, 0.95, 6)])

    def vitals():
        return [Vitals(0, random.choice([0, 0.9]), 1, 10 ** random.uniform(-3, 1), random.uniform(0.4, 1.5))]

    record = study(tune=RATES if seed % 2 else {}, skill=skill, pace=random.choice([2, 15]), rows=100)
    check_statements(replace(record, vitals={option: vitals() for option in record.finals["option"]}))
