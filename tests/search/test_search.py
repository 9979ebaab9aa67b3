from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from nnlib import Activation, InputError, Range, Study, load_dataset
from nnlib.core import ACTIVATIONS
from nnlib.models import Model
from nnlib.search.plan import Plan
from tests.data.helpers import shop_frame
from tests.search.helpers import Inline, search, small


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("unbroken")
    return workspace, search(small(), workspace)


def test_each_option_is_tuned_alike_and_its_best_becomes_the_final(unbroken):
    _, searched = unbroken
    record = searched.record
    assert searched.networks == 6 * 2 + 2 * 3
    assert record.trials.groupby("option").size().to_dict() == {"8": 3, "4x2": 3}
    best = record.trials.loc[record.trials.groupby("option")["val_accuracy"].idxmax()]
    assert set(record.finals["trial"]) == set(best["trial"])
    assert record.correct["8"].shape == (3, 597)
    assert record.correct["8"].mean() > 0.7


def test_the_saved_model_is_the_winners_first_seed(unbroken):
    workspace, searched = unbroken
    test = load_dataset("digits").test
    model = Model.load(workspace / searched.revision.get("model")["path"])
    right = model.network.predict(test.inputs) == test.labels
    assert (right == searched.record.correct[searched.record.winner][0]).all()


def test_the_same_study_again_trains_nothing(unbroken):
    workspace, searched = unbroken
    again = search(small(title="Other words"), workspace)
    assert (again.networks, again.revision.reference, again.bits) == (0, "small@1", searched.bits)


def test_test_rows_choose_no_setting(unbroken, tmp_path):
    digits = load_dataset("digits")
    spoilt = replace(digits, labels=np.concatenate([digits.train.labels, (digits.test.labels + 1) % 10]))
    record, honest = search(small(data=spoilt), tmp_path).record, unbroken[1].record
    assert record.trial_seeds.equals(honest.trial_seeds)
    assert list(record.finals["trial"]) == list(honest.finals["trial"])
    assert record.correct["8"].mean() < 0.1


def test_a_trial_on_a_table_is_prepared_without_its_validation_rows():
    study = Study("shop", data=shop_frame(), label="bought", drop=["day"], category=["OrderId"], split="ordered")
    plan = Plan(study)
    assert plan.dataset.raw.schema.kinds == ("category",) * 4 + ("number",)
    folds = [((fold := plan.data.fold("trial", seed)).examples, fold.split) for seed in (0, 1)]
    assert [split.scored[0] for _, split in folds] == [0, 19]
    for examples, split in folds:
        np.testing.assert_array_equal(examples.inputs, plan.dataset.prepared(split.train).inputs)
    assert not np.array_equal(folds[0][0].inputs, folds[1][0].inputs)


def test_a_diverged_seed_counts_as_all_wrong(tmp_path):
    study = Study("d", compare={"learning_rate": [0.1, 1e30]}, fixed={"optimizer": "sgd", "epochs": 2}, seeds=2)
    record = search(study, tmp_path).record
    assert list(record.trials["status"]) == ["complete", "diverged"]
    assert list(record.finals["diverged_seeds"]) == [0, 10]
    assert not record.correct["1e+30"].any()
    assert record.winner == "0.1"


def test_a_study_in_which_everything_diverges_has_no_model(tmp_path):
    searched = search(small(fixed={"learning_rate": 1e30, "activation": "relu"}), tmp_path)
    assert searched.record.finished
    assert (searched.record.winner, list(tmp_path.glob("models/*"))) == (None, [])


def test_a_budget_below_the_grid_gives_each_option_the_same_cells(tmp_path):
    trials = search(small(trials=4), tmp_path).record.trials
    cells = trials.groupby("option")["learning_rate"].agg(frozenset)
    assert len(trials) == 4
    assert cells.nunique() == 1
    assert len(search(small(), tmp_path).revision.trials) == 6


def test_halving_prunes_within_each_option_and_keeps_the_curves_true(tmp_path):
    study = small(tune={"learning_rate": Range(0.001, 0.3, points=9)}, fixed={"epochs": 9})
    halved = search(study.changed(halving=True), tmp_path / "halved", workers := Inline())
    assert workers.epochs == 2 * 2 * (6 * 1 + 2 * 3 + 9) + 2 * 3 * 9
    whole = search(study, tmp_path / "whole").revision.trials
    for _, trials in halved.record.trials.groupby("option"):
        assert sorted(trials["epochs_trained"]) == [1] * 6 + [3] * 2 + [9]
        assert list(trials["status"]).count("pruned") == 8
    for trial, full in zip(halved.revision.trials.values(), whole.values(), strict=True):
        assert (trial.curves.train_loss == full.curves.train_loss[:, : trial.epochs]).all()


def test_a_range_widens_for_every_option_a_bounded_number_of_times(tmp_path):
    trials = search(small(tune={"learning_rate": Range(1e-4, 1e-3, points=2)}, widen=2), tmp_path).record.trials
    assert trials["learning_rate"].max() == 0.1
    assert set(trials["widening"]) == {0, 1, 2}
    assert trials.groupby("option")["learning_rate"].agg(frozenset).nunique() == 1


def test_a_trade_off_search_recommends_from_its_front(tmp_path):
    tune = {"depth": [1, 2], "width": [2, 8, 32], "learning_rate": Range(0.003, 0.03)}
    record = search(Study("e", tune=tune, fixed={"epochs": 3}, seeds=1, trials=24, trade_off=True), tmp_path).record
    roles = [role for option in record.finals["option"] for role in option.split(", ")]
    assert sorted(roles) == ["best balance", "fastest within a point", "most accurate"]
    assert record.finals["on_front"].all()
    assert (record.trials.loc[record.trials["on_front"], "epoch_seconds"] > 0).all()


def test_every_built_in_activation_learns_in_workers_that_share_compiled_loops(tmp_path):
    finals = search(small(compare={"activation": list(ACTIVATIONS)}, fixed={"hidden": 20, "epochs": 10}), tmp_path)
    assert {name: right.mean() > 0.8 for name, right in finals.record.correct.items()} == dict.fromkeys(
        ACTIVATIONS, True
    )


def test_the_authors_activation_trains_in_the_workers(tmp_path):
    my_tanh = Activation("my tanh", lambda x: np.tanh(x), lambda x, y: 1 - y * y)
    trials = search(small(compare={"activation": ["tanh", my_tanh]}, fixed={"hidden": 8}), tmp_path).record.trials
    accuracy = trials.pivot(index="learning_rate", columns="option", values="val_accuracy")
    np.testing.assert_allclose(accuracy["my tanh"], accuracy["tanh"], atol=0.01)


def test_an_activation_that_raises_in_training_is_named(tmp_path):
    def fussy(x):
        if x.size > 100 and abs(x).max() > 1000:
            raise OverflowError("too large")
        return x

    activation = Activation("fussy", fussy, lambda x, y: np.ones_like(x))
    with pytest.raises(InputError, match=r"fussy.*too large"):
        search(small(fixed={"activation": activation, "learning_rate": 100}), tmp_path)


def test_progress_does_not_end_with_the_first_of_the_folds(tmp_path):
    search(small(folds=3).changed(seeds=1, final_seeds=1), tmp_path, progress=(progress := Mock()))
    done, expected = 0, []
    for name, (work, *_), _ in progress.method_calls:
        done += work if name == "advance" else 0
        expected += [done + work] if name == "expect" else []
    assert min(expected) > done / 2
