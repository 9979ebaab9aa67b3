import io
from dataclasses import replace
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from PIL import Image

from nnlib.analysis import analyse
from nnlib.common.colours import option_colours
from nnlib.common.records import Axis, Importance
from nnlib.report import draw_comparison, study_figures
from nnlib.report.drawing.palette import study_palette
from nnlib.report.figures.curves import score_figure
from nnlib.report.figures.data_size import data_size_figure
from nnlib.report.figures.finals import drawn_options
from nnlib.report.figures.importance import importance_blocks
from nnlib.report.figures.profiles import settings_figure
from tests.analysis.synthetic import study, widened

FINDINGS = analyse(widened())
COLOURS = option_colours(FINDINGS.options["option"])


@pytest.fixture(scope="module")
def figures():
    with matplotlib.rc_context({"axes.facecolor": "black"}):
        before = dict.copy(matplotlib.rcParams)
        drawn = study_figures(FINDINGS)
        assert dict.copy(matplotlib.rcParams) == before
    assert pyplot.get_fignums() == []
    return drawn


def colours_of(axes):
    """Of the lines that options have, by option."""
    named = {line.get_label().split()[0].rstrip("†"): to_hex(line.get_color()) for line in axes.lines}
    return {name: colour for name, colour in named.items() if not name.startswith("_")}


@pytest.mark.parametrize("title", ["Accuracy during training (a)", "Loss during training (b)"])
def test_the_recommended_curve_is_the_thickest_and_is_labelled(figures, title):
    (axes,) = figures[title].axes
    thickest, *others = sorted(axes.lines, key=lambda line: -line.get_linewidth())
    assert [thickest.get_label()] == [text.get_text() for text in axes.texts] == ["0.32† (recommended)"]
    assert thickest.get_linewidth() > 1.5 * others[0].get_linewidth()
    assert colours_of(axes) == COLOURS


def test_the_saved_model_has_its_options_colour(figures):
    bar, *_ = figures["Confusion matrix and recall by class (b)"].axes[0].patches
    assert to_hex(bar.get_facecolor()) == COLOURS["0.32"]


def test_the_target_and_the_stated_range_are_marked(figures):
    curves = figures["Accuracy during training (a)"]
    assert [100 * FINDINGS.speed.target] * 2 in [list(line.get_ydata()) for line in curves.axes[0].lines]
    legend = {text.get_text() for text in curves.legends[0].texts}
    assert {"0.1", "0.15†", "† beyond the stated range, 0.01 to 0.1", "target (92%)"} <= legend
    (shade,) = figures["Validation accuracy against learning rate"].axes[0].patches
    assert shade.get_bbox().intervalx == pytest.approx([0.01, 0.1])


def test_a_legend_is_whole_in_the_users_own_style(figures):
    png = figures["Accuracy during training (b)"]._repr_png_()
    assert (np.asarray(Image.open(io.BytesIO(png)))[:, -5:] == 255).all()


def test_a_restyled_figure_makes_room_for_its_new_words(figures):
    figure = figures["Loss during training (a)"]
    title = figure.axes[0].set_title("Mine", size=24)
    figure.axes[0].tick_params(labelsize=16)
    figure.savefig(io.BytesIO(), format="png")
    label, ticks = figure.axes[0].yaxis.label, figure.axes[0].get_yticklabels()
    (tick,) = (tick for tick in ticks if tick.get_text() == "0.5")
    assert figure.axes[0].texts[0].get_window_extent().y1 < title.get_window_extent().y0
    assert title.get_window_extent().y1 <= figure.bbox.y1
    assert 0 <= label.get_window_extent().x0 < label.get_window_extent().x1 < tick.get_window_extent().x0


def test_the_recommended_option_is_drawn_however_many_score_higher():
    options = pd.DataFrame({"option": range(30), "test_accuracy": range(30)})
    drawn = drawn_options(SimpleNamespace(options=options, record=FINDINGS.record, recommended=0))
    assert list(drawn["option"]) == [0, *range(7, 30)]


def test_side_by_side_an_option_has_one_colour():
    shapes = ["20x1", "10x2", "5x4"]
    axes = [{"hidden": Axis(shapes[::-2])}, {"hidden": Axis(shapes)}, {"activation": Axis(["tanh", "relu"])}]
    records = [study(compare, {}, revision=number) for number, compare in enumerate(axes, 1)]
    *_, curves = draw_comparison([(record, analyse(record)) for record in records]).sections[0].blocks
    fewer, more, other = (colours_of(panel.axes) for panel in curves.panels)
    assert fewer.items() < more.items() == option_colours(shapes).items()
    assert other == option_colours(["tanh", "relu"])
    assert [panel.axes.texts[0].get_text() for panel in curves.panels[:2]] == ["20x1 (recommended)"] * 2


def drawn(draw, record):
    findings = analyse(record)
    return draw(findings, study_palette(findings))


def test_named_values_are_whole_rows_of_a_dot_plot_with_the_best_first():
    skills = {"binned with dropout": 0.8, "wide and scaled": 0.9, "binned and annealed": 0.85}
    figure = drawn(settings_figure, study({}, {"recipe": Axis([*skills])}, lambda one: skills[one["recipe"]]))
    axes = figure.panels[0].axes
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert names == ["wide and scaled", "binned and annealed", "binned with dropout"]
    assert {names[round(y)]: x / 100 for x, y in axes.collections[-1].get_offsets()} == pytest.approx(skills)
    assert not axes.lines
    assert "off the scale" not in figure.caption


def test_a_lone_curve_fills_its_axes_and_has_no_target_unless_one_was_named():
    figure = drawn(score_figure, study({}, pace=0.5))
    (panel,) = figure.panels
    assert 75 < panel.axes.get_ylim()[0] < panel.axes.get_ylim()[1] < 96
    assert figure.legend == []
    assert [key.label for key in drawn(score_figure, study({}, pace=0.5, target=0.9)).legend] == ["target (90%)"]


def test_a_learning_curve_has_a_line_for_whatever_else_is_compared():
    compare = {"train_share": Axis([1, 0.25, 0.5]), "activation": Axis(["tanh", "relu"])}
    record = study(compare, {}, lambda one: 0.5 + one["train_share"] / (4 if one["activation"] == "relu" else 8))
    tanh, relu = drawn(data_size_figure, record).panels[0].axes.lines
    assert (relu.get_label(), list(relu.get_xdata())) == ("activation relu", [300, 600, 1200])
    assert [*tanh.get_ydata(), *relu.get_ydata()] == pytest.approx([53.1, 56.3, 62.5, 56.3, 62.5, 75], abs=0.5)


def test_only_columns_that_clearly_matter_are_named():
    found = Importance(["noisy", "sure", "idle"], [0.09, 0.05, 0], [0.1, 0.01, 0.01], rows=100, shuffles=5)
    summary, _ = importance_blocks(replace(FINDINGS.record, importance=found), "black")
    assert summary.endswith("1 of the 3 columns. The accuracy suffers from shuffling “sure” (by 5.0 points).")
