"""The validation score by option and learning rate."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

from nnlib.analysis import Findings
from nnlib.analysis.effects import score_grid, setting_levels, unpruned
from nnlib.analysis.wording import capital, setting_name, value_text
from nnlib.common.metrics import Metric
from nnlib.report.drawing.axes import new_axes, panel
from nnlib.report.drawing.labels import short, text_inches, tick_text
from nnlib.report.drawing.marks import shade_cells
from nnlib.report.drawing.palette import Palette
from nnlib.report.drawing.stated_range import DAGGER, dagger_keys, is_beyond
from nnlib.report.figures.tuning import drawn_trials
from nnlib.report.page.blocks import PANEL_INCHES, Figure

_CELL_POINTS = 8


def heat_map(findings: Findings, colours: Palette) -> Figure | None:
    about, trials = findings.record.about, unpruned(drawn_trials(findings))
    if "learning_rate" not in about.tune or trials["learning_rate"].nunique() < 2:
        return None
    others = [name for name, axis in about.tune.items() if name != "learning_rate" and 1 < len(axis.values) <= 12]
    if not about.compare and not others:
        return None
    rows = trials["option"] if about.compare else trials[others[0]].map(value_text, na_action="ignore")
    order = rows.unique() if about.compare else [value_text(value) for value in about.tune[others[0]].values]
    is_binned = (setting_levels(findings.record, "learning_rate").loc[trials.index] != trials["learning_rate"]).any()
    metric = about.scoring
    grid = score_grid(findings.record, rows, "learning_rate").reindex(order).dropna(how="all")

    labels = [short(colours[label].label if about.compare else label) for label in grid.index]
    highest = np.nanmax(grid)
    floor = max(np.nanmin(grid), highest - 30 * metric.point(about.data.chance))  # or a failure washes out the rest
    shades = (grid - floor) / (highest - floor or 1)
    shown = (metric.sign * metric.scale * grid).map(lambda score: _cell(metric, score))
    is_best = np.isclose(grid, np.nanmax(grid, axis=1, keepdims=True), rtol=1e-6, atol=0)
    beyond = is_beyond(about.tune["learning_rate"], grid.columns.to_series().astype(float))
    ticks = np.array([tick_text(float(f"{rate:.2g}")) + DAGGER * is_out for rate, is_out in beyond.items()])
    left = text_inches(labels) + (0.15 if about.compare else 0.4)
    cell_inches = text_inches([max(shown.to_numpy().ravel(), key=len)]) * _CELL_POINTS / 9 + 0.04

    def draw(columns: NDArray[np.intp]) -> Axes:
        axes = new_axes(0.65 + 0.3 * len(grid), left=left, right=0.1)
        shade_cells(axes, shades.iloc[:, columns].to_numpy(float), vmin=0, vmax=1, linewidths=1)
        for row, place in np.argwhere(grid.iloc[:, columns].notna()):
            cell = row, columns[place]
            colour = "white" if shades.to_numpy()[cell] > 0.5 else ".15"
            axes.text(
                place + 0.5,
                row + 0.5,
                shown.to_numpy()[cell],
                size=_CELL_POINTS,
                color=colour,
                ha="center",
                va="center",
            )
        step = math.ceil(text_inches(ticks[columns]) * _CELL_POINTS / 9 * len(columns) / (PANEL_INCHES - left - 0.1))
        axes.set_xticks(np.arange(0.5, len(columns), step), ticks[columns][::step], size=_CELL_POINTS)
        axes.set_yticks(np.arange(len(grid)) + 0.5, labels)
        for row in np.flatnonzero(grid.index == findings.recommended):
            axes.get_yticklabels()[row].set_fontweight("bold")
        best_rows, best_places = np.nonzero(is_best[:, columns])
        axes.scatter(best_places + 0.5, best_rows + 0.8, marker="_", s=200, color="#e69f00")
        return axes

    # A map too wide for a phone goes on in another panel.
    most = max(int((PANEL_INCHES - left - 0.1) / cell_inches), 1)
    parts = np.array_split(np.arange(len(ticks)), math.ceil(len(ticks) / most))

    subject = "option" if about.compare else setting_name(others[0])
    caption = "Darker is better, and each row's best is underlined."
    if len(about.tune) > 1 or is_binned:
        caption += " A cell is the best of its trials, whatever their other settings."
    if is_binned:
        caption += " Rates are pooled in bins, each labelled by its median."
    if grid.isna().any(axis=None):
        caption += " A blank cell has no trial that ran to the end."
    alt = f"Validation {metric.noun} by {subject} and learning rate, at best {metric.text(metric.sign * highest)}."
    panels = [
        panel(draw(columns), alt, "Learning rate", "" if about.compare else capital(subject)) for columns in parts
    ]
    legend = dagger_keys({**about.compare, "learning_rate": about.tune["learning_rate"]}, trials)
    return Figure(f"{metric.heading('Validation')} by {subject} and learning rate", caption, panels, legend)


def _cell(metric: Metric, score: float) -> str:
    """In the six characters that a cell holds."""
    text = f"{score:z.{1 if metric.is_percentage else metric.decimals(score)}f}"
    return text if len(text) <= 6 or math.isnan(score) else EngFormatter(sep="")(float(f"{score:.3g}"))
