"""Calibration, against scikit-learn and SciPy, and on probabilities whose truth is known."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve

from nnlib.analysis.calibration import calibration
from nnlib.common.influence import log_softmax
from nnlib.common.records import ScoredRows


def drawn(rows, classes, seed=0):
    """Logits, and labels that follow their softmax."""
    random = np.random.default_rng(seed)
    logits = 1.5 * random.normal(size=(rows, classes)) - np.arange(classes)
    return logits, ScoredRows((logits + random.gumbel(size=logits.shape)).argmax(axis=1))


@pytest.mark.parametrize(("rows", "classes", "bins"), [(2000, 2, 10), (200, 4, 5)])
def test_the_bins_are_scikit_learns(rows, classes, bins):
    logits, scored = drawn(rows, classes)
    shares, found = np.exp(log_softmax(logits)), calibration(logits, scored, [*"abcd"][:classes])
    events = (scored.labels, shares[:, 1]) if classes == 2 else (shares.argmax(1) == scored.labels, shares.max(1))
    assert found.bins[["share", "probability"]].T.to_numpy() == pytest.approx(
        np.array(calibration_curve(*events, n_bins=bins))
    )
    for one in found.bins.itertuples():
        assert (one.low, one.high) == pytest.approx(binomtest(round(one.share * one.rows), one.rows).proportion_ci())


@pytest.mark.parametrize("copies", [1, 10])
def test_true_probabilities_are_seldom_faulted_on_few_rows_or_few_groups(copies):
    faulted = 0
    for seed in range(100):
        logits, scored = drawn(40, 3, seed)
        repeated = ScoredRows(scored.labels.repeat(copies), np.arange(40).repeat(copies))
        faulted += "may be chance" not in calibration(logits.repeat(copies, axis=0), repeated, [*"abc"]).summary
    assert faulted <= 10


@pytest.mark.parametrize(
    ("classes", "scale", "shift", "words"),
    [(3, 3, 0, "overconfident"), (3, 0.3, 0, "underconfident"), (2, 1, [0, 1.5], "it gives “b” a mean probability")],
)
def test_a_fault_is_named(classes, scale, shift, words):
    logits, scored = drawn(1000, classes)
    assert words in calibration(scale * logits + shift, scored, [*"abc"][:classes]).summary
