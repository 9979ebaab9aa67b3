from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nnlib.analysis.sentences.network import convergence, network_answer, network_cautions
from nnlib.common.records import NetworkRecord, ScoredRows
from nnlib.core import Settings, fit
from nnlib.data import load_dataset
from nnlib.report import draw_network, network_figures
from nnlib.report.page.blocks import Figure, Gallery, Table
from tests.analysis.synthetic import error_analysis, study
from tests.report.layout import layout_faults

EPOCHS = np.arange(1, 21)
SETTLED = 0.9 - 0.8 * np.exp(-EPOCHS)


def record_of(accuracy=SETTLED, test_loss=None, **changes):
    curves = {"train_loss": 1 / EPOCHS, "test_loss": 1 - accuracy if test_loss is None else test_loss}
    record = NetworkRecord(
        name="train",
        data=study().about.data,
        settings=Settings.of().written(),
        seed=0,
        widths=[64, 12, 10],
        parameters=910,
        curves=pd.DataFrame({"epoch": EPOCHS, **curves, "test_accuracy": accuracy, "epoch_seconds": 0.01}),
        diverged=False,
        errors=None,
        command="nnlib train",
        versions={},
    )
    return replace(record, **changes)


@pytest.mark.parametrize(
    ("accuracy", "test_loss", "statement"),
    [
        (SETTLED, 0.3 + np.exp(-EPOCHS), "It converged: "),
        (0.9 + 0 * EPOCHS, 1 - 0.03 * EPOCHS, "not quite converged: accuracy did not change"),
        (0.04 * EPOCHS, None, "has not converged: accuracy still rose from 60.0% to 80.0% over the last 5 epochs"),
        (0.9 + 0 * EPOCHS, 1 - 0.03 * EPOCHS, "but test loss was still falling"),
        (0.9 + 0 * EPOCHS, 1 - 0.03 * EPOCHS + 0.05 * (EPOCHS == 20), "but test loss had not settled"),
        (0.1 + 0 * EPOCHS, None, "never left chance"),
        (SETTLED, 0.3 + 0.02 * abs(EPOCHS - 6), "test loss rose after epoch 6"),
        (SETTLED - 0.05 * (EPOCHS == 18), None, "swung by 5.0 points"),
    ],
)
def test_convergence_is_stated_plainly(accuracy, test_loss, statement):
    assert statement in convergence(record_of(accuracy, test_loss))


def test_the_interval_is_the_exact_binomial_one():
    low, high = stats.binomtest(540, 600).proportion_ci()
    assert f"90.0% test accuracy (95% interval {low:.1%} to {high:.1%})" in network_answer(record_of())


def regression():
    labels = np.random.default_rng(0).gamma(4, 50_000, 400)
    predictions = labels + np.random.default_rng(1).normal(0, 20_000, 400)
    curves = record_of().curves.drop(columns="test_accuracy")
    return record_of(
        data=replace(study().about.data, classes=[], test_rows=400, chance=labels.std(), label="price"),
        widths=[64, 12, 1],
        metric="mae",
        curves=curves.assign(test_mae=np.abs(predictions - labels).mean() + 80_000 * np.exp(-EPOCHS)),
        scored=ScoredRows(labels),
        predictions=predictions,
    )


def test_a_measurement_is_reported_in_its_own_units():
    record = regression()
    errors = np.abs(record.predictions - record.scored.labels)
    freedom = 2 * len(errors) / (stats.kurtosis(errors, fisher=False) - 1)
    low, high = stats.t.interval(0.95, freedom, errors.mean(), stats.sem(errors))
    assert f"a test MAE of {errors.mean():,.0f} (95% interval {low:,.0f} to {high:,.0f})" in network_answer(record)
    assert network_cautions(record)[0].startswith("Always answering the median")
    grouped = replace(record, scored=replace(record.scored, groups=np.arange(400) % 8))
    assert "With only 8 groups of test rows" in network_cautions(grouped)[1]
    page = draw_network(record, None, None)
    assert "Predicted against true values, and residuals" in titles(page)
    assert "accuracy" not in " ".join([*page.answer, *titles(page)])


def drawn(dataset, hidden):
    network = fit(dataset.train.inputs, dataset.train.labels, hidden=hidden, epochs=2)
    widths = [dataset.train.inputs.shape[1], *map(len, network.biases)]
    shown = error_analysis(dataset.classes, pictures=dataset.image_shape is not None)
    return draw_network(record_of(data=dataset.facts(), widths=widths, errors=shown), network, dataset.excerpt())


def titles(page):
    return {b.title for section in page.sections for b in section.blocks if isinstance(b, Figure | Gallery | Table)}


def test_a_network_on_images_shows_its_weights_and_features(tmp_path, visit):
    digits = load_dataset("digits")
    page = drawn(load_dataset(digits, (digits.test.inputs[:60], digits.test.labels[:60])), "12x14")
    assert {"The layers", "The most confident mistakes", "First-layer weights", "t-SNE maps"} < titles(page)
    page.write(tmp_path / "network.html")
    assert layout_faults(visit(tmp_path / "network.html", width=375)) == []


@pytest.mark.parametrize(("hidden", "is_mapped"), [("1", True), ("none", False)])
def test_a_network_on_a_table_has_no_pictures(hidden, is_mapped):
    inputs = np.random.default_rng(0).normal(size=(60, 3))
    page = drawn(load_dataset((inputs, inputs[:, 0] > 0)), hidden)
    assert ("t-SNE maps" in titles(page)) == is_mapped
    assert not any(isinstance(block, Gallery) for section in page.sections for block in section.blocks)


def test_a_networks_figures_include_its_pictures():
    record = record_of(errors=error_analysis(list("0123456789")))
    figures = network_figures(record, None, None)
    assert list(figures["Loss and accuracy by epoch (b)"].axes[0].lines[0].get_ydata()) == list(100 * SETTLED)
    first, *_ = figures["The most confident mistakes"].axes
    assert first.images[0].get_array().tolist() == record.errors.mistakes[0].picture


def test_a_network_that_diverged_at_once_says_so():
    curves = record_of().curves[:1].assign(train_loss=np.nan, test_loss=np.nan, test_accuracy=0.0)
    page = draw_network(record_of(curves=curves, diverged=True), None, load_dataset("digits").excerpt())
    assert "blew up in epoch 1." in page.html()
