import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlib import Activation, InputError, Range, Study
from nnlib.search.definition.space import Dimension
from nnlib.search.description import identity
from nnlib.search.forecast import check_feasible
from nnlib.search.plan import Plan
from tests.search.helpers import small


def values(name, text):
    return Dimension.from_range(name, Range.parse(text)).values


def test_grids_are_even_within_a_decade_and_logarithmic_beyond():
    assert values("learning_rate", "0.01..0.1:10") == [0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1]
    assert values("learning_rate", "1e-4..1E-1:4") == [0.0001, 0.001, 0.01, 0.1]
    assert values("learning_rate", "0.01..0.04:3:log") == [0.01, 0.02, 0.04]
    assert values("learning_rate", "0.01..0.1") == []


def test_whole_numbers_with_no_count_make_a_short_grid_where_one_is_needed():
    space = Plan(Study("s", compare={"depth": Range(1, 3)}, tune={"width": Range(4, 512)}, sampler="grid")).space
    assert space.compare["depth"].values == [1, 2, 3]
    assert space.tune["width"].values == [4, 8, 16, 32, 64, 128, 256, 512]


@given(st.floats(1e-6, 1), st.floats(1.01, 1e4), st.none() | st.integers(2, 50), st.none() | st.booleans())
def test_a_range_survives_being_written_and_stays_within_its_ends(low, factor, points, log):
    span = Range.parse(str(Range(low, low * factor, points, log)))
    assert (span.low, span.high, span.points, span.log) == (
        pytest.approx(low),
        pytest.approx(low * factor),
        points,
        log,
    )
    dimension = Dimension.from_range("learning_rate", span)
    assert all(span.low <= dimension.pick(share) <= span.high for share in (0, 0.5, 0.999999))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fixed": {"epocs": 3}}, "Did you mean 'epochs'"),
        ({"tune": {"activation": ["tahn"]}}, "Did you mean 'tanh'"),
        ({"tune": {"learning_rate": Range(0.1, 0.01)}}, "from low to high"),
        ({"tune": {"learning_rate": Range(0, 0.1)}}, "above 0"),
        ({"tune": {"learning_rate": 0.1}}, "list of values"),
        ({"tune": {"activation": "tanh"}}, "list of values"),
        ({"tune": {"activation": Range(1, 2)}}, "not a range"),
        ({"compare": {"hidden": ["20", "20x1"]}}, "more than once"),
        ({"compare": {"dropout": Range(0.1, 0.5)}}, "give its range a count"),
        ({"compare": {"epochs": [1]}, "fixed": {"epochs": 2}}, "only one of these"),
        ({"tune": {"width": [4], "hidden": [8]}}, "either hidden"),
        ({"tune": {"momentum": [0, 0.9]}, "fixed": {"optimizer": "adam"}}, "no effect"),
        ({"tune": {"learning_rate": Range(0.1, 1, 1000), "dropout": Range(0, 0.5, 1000)}}, "2,000,000 trials"),
        ({"trials": 1}, "shared among 2 options"),
        ({"seeds": 0}, "seeds is a whole number"),
        ({"sampler": "tpx"}, "Did you mean 'tpe'"),
        ({"name": "shape@2"}, "revision"),
        ({"trade_off": True}, "no compare"),
        ({"fixed": {"activation": Activation("relu", np.sin, lambda x, y: np.cos(x))}}, "built in"),
        ({"sampler": "tpx", "fixed": {"learning_rate": 0.1}}, "Did you mean 'tpe'"),
        ({"compare": ["hidden"]}, "a dict by setting"),
        ({"tune": {"width": ["9" * 400]}}, "width must be a whole number"),
        ({"author": None}, "author is text"),
    ],
)
def test_a_bad_definition_names_its_fault(changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Plan(small(**changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"compare": {"hidden": ["8", "30000x3"]}}, r"30000x3 needs \d+\.\d GB"),
        ({"tune": {"batch_size": [8, 1], "batch_norm": [False, True]}}, "batch_norm needs"),
        ({"fixed": {"epochs": 1_000_000}, "seeds": 1000}, "curves of 6 trials"),
        (
            {"data": (np.random.default_rng(0).normal(size=(40, 3)), [0, 1] * 20), "fixed": {"augment": "affine"}},
            "images",
        ),
    ],
)
def test_what_cannot_be_trained_is_refused_beforehand(changes, message):
    with pytest.raises(InputError, match=message):
        check_feasible(Plan(small(**changes)), memory=10**9)


def test_a_changed_setting_gives_up_its_old_role():
    study = small(question="Which shape?").changed(fixed={"learning_rate": 0.2}, tune={"width": [4, 8]})
    assert (study.compare, study.tune, study.fixed["learning_rate"]) == ({}, {"width": [4, 8]}, 0.2)
    assert study.question == ""


def test_options_keep_their_spelling():
    plan = Plan(Study("s", compare={"hidden": [784, "20x1"], "learning_rate": ["1e-3"]}))
    assert list(plan.space.options) == ["hidden=784, learning_rate=1e-3", "hidden=20x1, learning_rate=1e-3"]


def test_seeds_are_never_shared_between_trials_finals_or_study_seeds():
    plans = [Plan(small(seed=seed, seeds=1000, final_seeds=1000)) for seed in (0, 1)]
    jobs = [job for plan in plans for purpose in ("trial", "final") for job in plan.jobs({}, purpose)]
    assert len({job.seed for job in jobs}) == 4000


def test_identity_follows_an_activations_constants_but_not_budgets_or_words():
    def leaky(slope):
        return Activation("leaky", lambda x: np.maximum(x, slope * x), lambda x, y: np.where(x > 0, 1, slope))

    def identity_with(slope, **changes):
        return identity(Plan(small(fixed={"activation": leaky(slope)}, **changes)))

    assert identity_with(0.1) == identity_with(0.1, trials=4, final_seeds=7, time=3, title="T", author="A", notes="N")
    assert identity_with(0.1) != identity_with(0.2)


def test_identity_follows_a_constant_that_shows_only_far_from_zero():
    def identity_with(cap):
        capped = Activation("capped", lambda x: np.clip(x, 0, cap), lambda x, y: (x > 0) & (x < cap))
        return identity(Plan(small(fixed={"activation": capped})))

    assert identity_with(300) != identity_with(1000)
