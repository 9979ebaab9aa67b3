"""The study `best`, and what suits it to its data."""

import numpy as np
import pandas as pd
import pytest

from nnlib import Study
from nnlib.cli.commands.run import _plans
from nnlib.common.errors import InputError
from nnlib.execution.costs import FLOPS_A_SECOND
from nnlib.search.definition.writing import run_command
from nnlib.search.plan import Plan
from nnlib.search.rounds import Rounds
from nnlib.store.backends import Store
from nnlib.studies.best import study as best
from tests.search.helpers import search


def steps(rows):
    """A price that jumps with x, beside two columns of noise."""
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-2, 2, (rows, 3)), columns=["x", "y", "z"])
    return frame.assign(price=np.floor(frame["x"]) ** 2 + 0.1 * frame["y"])


def counted_seconds(plan):
    jobs = [job for batch in Rounds(plan) for params in batch for job in plan.jobs(params, "trial")]
    return plan.searches * sum(job.cost for job in jobs) / FLOPS_A_SECOND / 2


def test_a_name_and_a_setting_leave_it_what_it_is(tmp_path):
    changes = {"compare": {}, "tune": {}, "fixed": {"epochs": 2}, "data": "digits", "name": "mine"}
    [plan] = _plans([], changes, Store(tmp_path), None)
    assert plan.study.name == "mine" and plan.study.baselines


def test_the_command_of_another_study_that_searches_nothing_is_not_taken_for_it():
    assert run_command(Study("one", data="a.csv", fixed={"epochs": 2}), {}).startswith("nnlib run one ")


@pytest.mark.parametrize(("changes", "names"), [({"data": "digits"}, ["best"]), ({}, ["shape", "width"])])
def test_it_is_what_data_alone_runs(changes, names, tmp_path):
    plans = _plans([], {"compare": {}, "tune": {}, "fixed": {}} | changes, Store(tmp_path), None)
    assert [plan.study.name for plan in plans][:2] == names


def test_only_images_are_distorted_and_only_tables_binned():
    table, images = Plan(best.changed(data=steps(300), label="price")), Plan(best)
    assert table.values_of("augment") == ["none"] and max(table.values_of("bins")) > 0
    assert "elastic" in images.values_of("augment") and images.values_of("bins") == [0]
    assert ["for this data," in table.study.question, "for digits," in images.study.question] == [True, True]


def test_labels_are_not_smoothed_where_probabilities_are_scored():
    assert [Plan(best.changed(metric=one)).values_of("label_smoothing") for one in (None, "log_loss")] == [[0.02], [0]]


@pytest.mark.parametrize("rows", [1500, 60_000])
@pytest.mark.parametrize("seconds", [10, 100])
def test_the_search_shrinks_to_the_time_given(rows, seconds):
    plan = Plan(best.changed(data=steps(rows), label="price", time=seconds))
    assert seconds / 10 < counted_seconds(plan) < seconds


@pytest.mark.parametrize("changes", [{"time": 0.1}, {"fixed": {"epochs": "18"}}, {"fixed": {"batch_size": 320}}])
def test_a_short_training_keeps_no_untrained_weights_in_its_average(changes):
    study = best.changed(data=steps(400), label="price")
    short = Plan(study.changed(**changes)).settings({})
    assert short.ema_decay ** (short.epochs * 320 / short.batch_size) < 0.01
    assert Plan(study).settings({}).ema_decay == 0.99


def test_what_the_user_says_overrides_what_suits_the_data():
    plan = Plan(best.changed(seeds=5, time=1).changed(final_seeds=10, fixed={"hidden": 7, "epochs": 2}))
    assert (plan.study.seeds, plan.study.final_seeds) == (5, 10) != (Plan(best.changed(time=1)).study.seeds, 10)
    assert plan.values_of("hidden") == ["7x1"] and plan.values_of("epochs") == [2]


def test_what_a_script_states_overrides_it_too():
    assert Plan(Study("mine", for_data=best.for_data, final_seeds=2)).study.final_seeds == 2


@pytest.mark.parametrize("time", ["60", -1, np.nan])
def test_a_bad_time_is_refused_before_the_data_is_read(time):
    with pytest.raises(InputError, match="time is a number of seconds"):
        Plan(best.changed(data="missing.csv", time=time))


def test_a_budget_takes_the_recipes_in_their_order():
    plan = Plan(best.changed(data=steps(300), label="price", trials=3))
    assert [params["recipe"] for batch in Rounds(plan) for params in batch] == list(plan.study.tune["recipe"])[:3]


def test_the_recipes_asked_for_are_tried_however_short_the_time():
    assert len(Plan(best.changed(data=steps(300), label="price", trials=7, time=0.1)).study.tune["recipe"]) == 7


def test_its_ensemble_learns_steps_that_a_linear_model_cannot(tmp_path):
    record = search(best.changed(data=steps(400), label="price", folds=1, time=1, final_seeds=2), tmp_path).record
    errors = {name: np.std(one.predictions - record.scored.labels) for name, one in record.baselines.items()}
    assert np.std(record.model_predictions - record.scored.labels) < errors["linear"] / 3
