import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlib import InputError, Study
from nnlib.analysis import analyse
from nnlib.core import Settings
from nnlib.search.description import describe
from nnlib.search.forecast import check_feasible
from nnlib.search.plan import Plan
from tests.search.helpers import search


@given(st.integers(1, 5000), st.integers(1, 6), st.integers(1, 80), st.integers(1, 12), st.booleans())
def test_no_width_comes_nearer(parameters, depth, features, classes, batch_norm):
    def miss(width):
        weights = width * (features + (depth - 1) * width + classes)
        return abs(weights + classes + depth * width * (3 if batch_norm else 1) - parameters)

    hidden = Settings.of(depth=depth, batch_norm=batch_norm).sized(parameters, features, classes).hidden
    assert hidden == (min(range(1, parameters + 1), key=miss),) * depth


def test_the_widths_that_result_are_shown_beside_the_true_counts(tmp_path):
    compare = {"parameters": [700, 1510], "depth": [1, 4]}
    record = search(Study("s", compare=compare, fixed={"epochs": 1}, seeds=1, final_seeds=2), tmp_path).record
    options = analyse(record).options
    assert [text.split()[-1] for text in options["settings"]] == ["9x1", "7x4", "20x1", "13x4"]
    assert list(options["params"]) == [685, 703, 1510, 1531]
    assert list(record.trials["parameters"]) == [700, 700, 1510, 1510]


def test_a_number_that_changes_only_a_deep_networks_width_makes_another_study():
    plans = [Plan(Study("s", compare={"depth": [1, 2]}, fixed={"parameters": number})) for number in (1510, 1540)]
    assert [[plan.settings({"depth": depth}).hidden[0] for depth in (1, 2)] for plan in plans] == [[20, 16], [20, 17]]
    assert describe(plans[0]).key != describe(plans[1]).key


def test_bundles_that_agree_at_one_depth_are_still_two():
    plan = Plan(Study("s", compare={"as wide": {"width": 20}, "as large": {"parameters": 1510}, "depth": [2]}))
    assert [plan.settings(params).hidden for params in plan.space.options.values()] == [(20, 20), (16, 16)]


def test_parameters_and_a_width_take_each_others_place():
    study = Study("s", fixed={"width": 5, "depth": 2}).changed(fixed={"parameters": "1510"})
    assert Plan(study).settings({}).hidden == (16, 16)
    assert Plan(study.changed(fixed={"hidden": "7"})).settings({}).hidden == (7,)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"compare": {"hidden": [4, 8]}, "fixed": {"parameters": 1000}}, "parameters sets the width"),
        ({"compare": {"depth": [1, 9]}, "fixed": {"parameters": 90}}, "at depth 9, .* makes 101"),
        ({"fixed": {"parameters": 10**9}}, "too many for this data"),
        ({"fixed": {"parameters": 10**12, "depth": 2}}, "needs .* to train"),
    ],
)
def test_a_size_that_cannot_be_had_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        check_feasible(Plan(Study("s", **fields)), memory=10**12)
