"""The validation score by option and learning rate."""

import math

import numpy as np
from matplotlib.ticker import EngFormatter

from nnlib.analysis import Findings
from nnlib.analysis.effects import levels, merits
from nnlib.analysis.wording import capital, setting_name, value_text
from nnlib.common.metrics import Metric
from nnlib.common.records import Axis
from nnlib.report.blocks import Figure
from nnlib.report.canvas import (
    PANEL_INCHES,
    new_axes,
    panel,
    shade_cells,
    short,
    text_inches,
    tick_text,
)
from nnlib.report.tuning import drawn_trials


def heat_map(findings: Findings) -> Figure | None:
    about, trials = findings.record.about, drawn_trials(findings)
    if "learning_rate" not in about.tune or trials["learning_rate"].nunique() < 2:
        return None
    others = [name for name, axis in about.tune.items() if name != "learning_rate" and 1 < len(axis.values) <= 12]
    if not about.compare and not others:
        return None
    rows = trials["option"] if about.compare else trials[others[0]].map(value_text)
    order = rows.unique() if about.compare else [value_text(value) for value in about.tune[others[0]].values]
    is_binned = not about.tune["learning_rate"].values or trials["learning_rate"].nunique() > 18
    rates = levels(trials["learning_rate"], Axis([]), bins=8) if is_binned else trials["learning_rate"]
    metric = about.scoring
    grid = merits(about, trials).groupby([rows, rates]).max().unstack().reindex(order).dropna(how="all")

    labels = [short(label) for label in grid.index]
    left = text_inches(labels) + 0.4
    is_wide = left + 0.45 * grid.shape[1] > PANEL_INCHES
    axes = new_axes(0.65 + 0.3 * len(grid), is_wide=is_wide, left=left, right=0.05)
    highest = np.nanmax(grid)
    floor = max(
        np.nanmin(grid), highest - 30 * metric.point(about.data.chance)
    )  # so that a failed cell does not wash out the rest
    shown = (metric.sign * metric.scale * grid).map(lambda score: _cell(metric, score))
    shade_cells(axes, grid.to_numpy(float), vmin=floor, linewidths=1)
    for row, column in np.argwhere(grid.notna()):
        colour = "white" if grid.iloc[row, column] - floor > 0.5 * (highest - floor) else ".15"
        axes.text(column + 0.5, row + 0.5, shown.iloc[row, column], size=8.5, color=colour, ha="center", va="center")
    ticks = [tick_text(float(f"{rate:.2g}")) for rate in grid]
    step = math.ceil(text_inches(ticks) * len(ticks) / (PANEL_INCHES * (1 + is_wide) - left))
    axes.set_xticks(np.arange(0.5, len(ticks), step), ticks[::step], size=8.5)
    axes.set_yticks(np.arange(len(grid)) + 0.5, labels)
    best_rows, best_columns = np.nonzero(np.isclose(grid, np.nanmax(grid, axis=1, keepdims=True), rtol=1e-6, atol=0))
    axes.scatter(best_columns + 0.5, best_rows + 0.8, marker="_", s=260, color="#e69f00")

    subject = "option" if about.compare else setting_name(others[0])
    caption = "Darker is better, and each row's best is underlined."
    if len(about.tune) > 1 or is_binned:
        caption += " A cell is the best of its trials, whatever their other settings."
    if is_binned:
        caption += " Rates are pooled in bins, each labelled by its median; blank cells were not tried."
    alt = f"Validation {metric.noun} by {subject} and learning rate, at best {metric.text(metric.sign * highest)}."
    drawn = panel(axes, alt, "Learning rate", "" if about.compare else capital(subject))
    return Figure(f"{metric.heading('Validation')} by {subject} and learning rate", caption, [drawn])


def _cell(metric: Metric, score: float) -> str:
    """In the six characters that a cell holds."""
    text = f"{score:z.{1 if metric.is_percentage else metric.decimals(score)}f}"
    return text if len(text) <= 6 or math.isnan(score) else EngFormatter(sep="")(float(f"{score:.3g}"))
