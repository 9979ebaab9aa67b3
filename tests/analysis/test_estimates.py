from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from benchmarks.calibration import TABLES, WORLDS, false_differences, power, trained
from nnlib.analysis.estimates import Sample, difference, score
from nnlib.common.records import ScoredRows
from tests.analysis.synthetic import study


def test_the_margin_is_welchs_for_seed_means_and_row_means():
    first, second = np.random.default_rng(0).random((2, 10, 200)) < 0.8
    gaps = first.astype(int) - second
    welch = stats.ttest_ind(gaps.mean(axis=1), gaps.mean(axis=0), equal_var=False)
    low, high = welch.confidence_interval(1 - 0.05 / 6)
    lead = difference(first, second, options=4)
    assert lead.mean == pytest.approx(first.mean() - second.mean())
    assert lead.margin == pytest.approx((high - low) / 2)


def test_one_seed_leaves_the_t_interval_over_rows():
    correct = np.arange(100)[None] < 80
    low, high = stats.ttest_1samp(correct[0].astype(float), 0).confidence_interval()
    assert score(correct).margin == pytest.approx((high - low) / 2)


def test_a_perfect_score_is_not_certain():
    exact = stats.binomtest(36, 36).proportion_ci()
    assert score(np.ones((10, 36), bool)).margin == pytest.approx(1 - exact.low)


def test_the_margin_projected_to_more_seeds_is_the_one_that_they_give():
    random = np.random.default_rng(0)
    hardness = random.random((2, 1, 600)) ** 0.2
    correct = random.random((2, 100, 600)) < hardness
    projected = [difference(*correct[:, start : start + 10], 2).margin_with(100) for start in range(0, 100, 10)]
    assert np.mean(projected) == pytest.approx(difference(*correct, 2).margin, rel=0.05)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(arrays(bool, st.tuples(st.just(2), st.integers(1, 4), st.integers(1, 12))))
def test_a_difference_is_antisymmetric_and_widens_with_the_options(correct):
    forward, backward = difference(*correct, 2), difference(*correct[::-1], 2)
    assert forward.mean == -backward.mean
    assert 0 < forward.margin == backward.margin < difference(*correct, 5).margin
    assert not difference(correct[0], correct[0], 2).is_significant


@pytest.mark.parametrize("world", WORLDS[:2], ids=lambda world: world.name)
def test_the_test_is_calibrated(world):
    for options, studies in ((2, 1000), (10, 100)):
        allowed = stats.binom.ppf(0.99, studies, 0.05) / studies
        assert false_differences(world, options, studies) <= allowed
    assert power(world, studies=300) >= 0.65


def test_copies_of_a_row_in_its_group_add_no_certainty():
    terms = np.random.default_rng(0).random((10, 50))
    copied = Sample(scored=ScoredRows(np.zeros(200), groups=np.arange(50).repeat(4)))
    assert score(terms.repeat(4, axis=1), copied).margin == pytest.approx(score(terms).margin)


@pytest.mark.parametrize(
    ("folds", "held_out", "variance"), [(5, True, 1 / 5 + 1 / 4), (1, True, 1 + 600 / 1200), (1, False, 1)]
)
def test_a_split_that_nnlib_made_has_nadeau_and_bengios_variance(folds, held_out, variance):
    record = study()
    about = replace(record.about, folds=folds, data=replace(record.about.data, held_out=held_out))
    sample = Sample.of(replace(record, about=about))
    terms = np.random.default_rng(0).random((1, 500))
    assert score(terms, sample).margin / score(terms).margin == pytest.approx(np.sqrt(folds * variance))


def test_every_metric_is_calibrated_when_cross_fitted():
    for *_, false, tighter in trained(TABLES[0], studies=150).values():
        assert false <= 0.06
        assert tighter >= 1.4
