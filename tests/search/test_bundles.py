import re
import shlex
from dataclasses import replace

import pytest

from nnlib import Activation, InputError, Study
from nnlib.analysis import analyse
from nnlib.cli.catalog import from_script, named, planned
from nnlib.cli.commands.run import _searched
from nnlib.cli.scripts import write_script
from nnlib.report.method import method
from nnlib.search.description import describe
from nnlib.search.forecast import check_feasible
from nnlib.search.plan import Plan
from nnlib.store.backends import Store
from nnlib.store.runs import stored_runs
from nnlib.tracking.run_specs import study_spec
from tests.search.helpers import search

RECIPES = {"plain": {}, "regularised": {"dropout": 0.2, "weight_decay": 1e-4}}


def bundled(**fields):
    return Study("s", **{"fixed": {"hidden": 4, "epochs": 1}, "seeds": 1, "final_seeds": 2, **fields})


def networks(plan, *names):
    settings = {option: plan.settings(params).written() for option, params in plan.space.options.items()}
    return {option: [own[name] for name in names] for option, own in settings.items()}


def test_bare_bundles_are_the_same_study_as_named_ones():
    bare, under_a_name = Plan(bundled(compare=RECIPES)), Plan(bundled(compare={"recipe": RECIPES}))
    assert describe(bare) == describe(under_a_name)
    assert networks(bare, "dropout", "weight_decay") == {"plain": [0, 0], "regularised": [0.2, 1e-4]}
    both = Plan(bundled(compare={**RECIPES, "activation": ["tanh", "relu"]}))
    assert networks(both, "dropout", "activation")["recipe=regularised, activation=tanh"] == [0.2, "tanh"]


def test_a_bundle_trains_what_its_settings_would_and_the_record_says_what_it_stands_for(tmp_path):
    rates = {"slow": {"learning_rate": 1e-5}, "fast": {"learning_rate": 0.05, "optimizer": "rmsprop"}}
    found = search(bundled(compare=RECIPES, tune={"pace": rates}), tmp_path)
    record = found.record
    assert list(record.finals["pace"]) == ["fast", "fast"]
    assert list(analyse(record).options["settings"]) == ["pace “fast”"] * 2
    spelt_out = search(bundled(fixed=record.final_settings["regularised"]), tmp_path / "other").record
    assert (spelt_out.predictions["all"] == record.predictions["regularised"]).all()
    assert record.final_settings["regularised"].items() >= {"dropout": 0.2, "optimizer": "rmsprop"}.items()
    assert not record.about.fixed.keys() & {"dropout", "learning_rate"}

    assert method(record)[2].rows == [("plain", "0", "0"), ("regularised", "0.2", "0.0001")]
    cut_short = replace(record, trials=record.trials[record.trials["recipe"] == "plain"])
    assert method(cut_short)[2].caption.startswith("The search ended before it tried “regularised”.")
    assert (
        '"regularised": {"dropout": 0.2, "weight_decay": 0.0001}' in study_spec(record.about).params["compare.recipe"]
    )
    assert stored_runs(found.revision)[-1].params.items() >= {"recipe": "regularised", "dropout": 0.2}.items()


def test_bundles_resume_run_from_the_store_and_make_a_revision_when_they_change(tmp_path):
    assert search(bundled(compare=RECIPES), tmp_path).networks == 6
    stored = named("s", {}, Store(tmp_path)).study
    again = search(stored, tmp_path)
    assert (again.revision.reference, again.networks) == ("s@1", 0)
    assert from_script(write_script(stored, tmp_path)).compare == {"recipe": RECIPES}
    changed = search(bundled(compare=RECIPES | {"regularised": {"dropout": 0.3}}), tmp_path)
    assert (changed.revision.reference, changed.networks) == ("s@2", 3)  # "plain" is reused


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"fixed": {"dropout": "0.5"}}, {"plain": [0.5, 0], "regularised": [0.5, 1e-4]}),
        ({"fixed": {"dropout": "0.5", "weight_decay": "0"}}, {"plain": [0.5, 0]}),
        ({"tune": {"dropout": ["0.1", "0.3"]}}, {"plain": [0, 0], "regularised": [0, 1e-4]}),
        (
            {"compare": {"dropout": ["0.1"]}},
            {"recipe=plain, dropout=0.1": [0.1, 0], "recipe=regularised, dropout=0.1": [0.1, 1e-4]},
        ),
        ({"compare": {"recipe": ["regularised"]}, "fixed": {"dropout": "0.5"}}, {"regularised": [0.5, 1e-4]}),
        ({"fixed": {"recipe": "regularised", "dropout": "0.5"}}, {"all": [0.5, 1e-4]}),
        ({"tune": {"recipe": ["regularised", "plain"]}}, {"all": [0, 0]}),
    ],
)
def test_the_command_line_overrides_a_setting_in_bundles_or_picks_among_them(changes, expected):
    assert networks(planned(bundled(compare=RECIPES), changes), "dropout", "weight_decay") == expected


def test_a_bundle_that_has_become_like_another_is_left_out_and_that_is_said():
    plan = planned(bundled(compare={"plain": {}, "dropout": {"dropout": 0.2}}), {"fixed": {"dropout": "0.1"}})
    assert plan.notes()[-1] == "The recipe “dropout” is left out: here it is the same as “plain”."


def test_new_bundles_keep_what_was_fixed_where_they_are_silent():
    study = bundled().changed(compare={"short": {}, "long": {"epochs": 9}})
    assert networks(Plan(study), "epochs") == {"short": [1], "long": [9]}


def test_a_reports_command_spells_bundles_out_and_takes_more_options():
    plan = planned(bundled(compare={"it's plain": {}, "a, b": {"dropout": 0.2, "learning_rate": 0.1}}), {})
    words = shlex.split(plan.command)
    compare = _searched("--compare", [words[words.index("--compare") + 1]])
    assert describe(planned(bundled(), {"compare": compare})).key == describe(plan).key
    more = planned(bundled(), {"compare": compare, "fixed": {"dropout": "0.5"}})
    assert networks(more, "dropout", "learning_rate") == {"it's plain": [0.5, 0.001], "a, b": [0.5, 0.1]}


def test_a_bundle_can_hold_an_activation_of_ones_own_which_is_part_of_the_study():
    def key(slope):
        own = Activation("own", lambda x: slope * x, lambda x, y: slope + 0 * x)
        return describe(Plan(bundled(compare={"usual": {}, "mine": {"activation": own}}))).key

    assert key(0.5) == key(0.5) != key(0.6)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"compare": RECIPES, "fixed": {"dropout": 0.1}}, "dropout is both in the bundles of recipe and in fixed"),
        ({"compare": RECIPES, "tune": {"dropout": [0.1]}}, "dropout is both in the bundles of recipe and in tune"),
        ({"compare": RECIPES, "tune": RECIPES}, "both in the bundles of recipe and in the bundles of variant"),
        ({"compare": {"recipe": RECIPES}, "tune": {"recipe": {"a": {}}}}, "only one of these"),
        ({"compare": {"a": {"width": 8}}}, "either hidden"),
        ({"compare": {"a": {"width": 8, "hidden": 3}}, "fixed": {}}, "In the recipe 'a': Give either hidden"),
        ({"compare": {"a": {"dropuot": 0.1}}}, "Did you mean 'dropout'"),
        ({"compare": {"a": {"dropout": [0.1, 0.2]}}}, "In the recipe 'a': dropout must be"),
        ({"compare": {"recipe": {"a": {}, "b": 0.2}}}, "The recipe 'b' is a dict of settings"),
        ({"compare": {"recipe": RECIPES, "third": {}}}, "both under 'recipe' and beside it"),
        ({"compare": {"recipe": {1: {}}}}, "A bundle's name"),
        ({"compare": {"optimizer": RECIPES}}, "already names a setting"),
        ({"compare": {"option": RECIPES}}, "already names a setting or a result"),
        ({"compare": {"My recipe!": RECIPES}}, "one word in lower case"),
        ({"compare": {"a": {"batch_size": 1}}, "tune": {"batch_norm": [False, True]}}, "batch_norm needs"),
        ({"compare": {"a": {}, "b": {"hidden": "30000x3"}}, "fixed": {}}, "30000x3 needs"),
        ({"compare": {"a": {}, "b": {"loss": "mse"}}}, "does not suit classification"),
    ],
)
def test_bad_bundles_are_refused_before_training(fields, message):
    with pytest.raises(InputError, match=re.escape(message)):
        check_feasible(Plan(bundled(**fields)), memory=10**9)
