"""The report of an experiment script: its answer, a table and some curves."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from nnlib.analysis.effects import is_numeric
from nnlib.analysis.wording import capital, setting_name
from nnlib.common.metrics import ACCURACY, METRICS
from nnlib.report.drawing.axes import panel
from nnlib.report.drawing.lines import lines, loss_panel, over_seeds
from nnlib.report.drawing.palette import palette
from nnlib.report.drawing.style import paper_style
from nnlib.report.page.blocks import Column, Figure, Section, Table
from nnlib.report.page.cells import formatted, score_column, setting_column
from nnlib.report.page.document import Page


@paper_style()
def draw_experiment(
    title: str, answer: str, table: pd.DataFrame, curves: pd.DataFrame | None = None, notes: str | Sequence[str] = ""
) -> Page:
    """Columns with "accuracy" in their names hold fractions, and are shown as percentages.

    `curves` has `epoch`, a column for each measure, and perhaps `seed` and a text column that names the lines.
    """
    columns = [_column(str(name), values) for name, values in table.items()]
    sections = [
        Section("Results", [Table("Summary", "", columns), None if curves is None else _curves(curves)]),
        Section("Notes", notes.split("\n\n") if isinstance(notes, str) else notes),
    ]
    return Page(kind="experiment", name=title, title=title, answer=[answer], sections=sections)


def _column(name: str, values: "pd.Series[float]") -> Column:
    heading = capital(setting_name(name))
    if is_numeric(values) and "accuracy" in name.lower() and values.max() <= 1:
        return score_column(f"{heading} (%)", ACCURACY, values)
    if pd.api.types.is_integer_dtype(values):
        return Column(heading, formatted(values, ",.0f"))
    is_higher_better = any(metric.sign > 0 and metric.name in name.lower() for metric in METRICS.values())
    return replace(setting_column(name, values), is_higher_better=is_higher_better)


def _curves(curves: pd.DataFrame) -> Figure:
    measures = [name for name in curves if name not in ("epoch", "seed") and is_numeric(curves[name])]
    names = [name for name in curves if not is_numeric(curves[name])]
    curves = curves.assign(option=curves[names[0]].astype(str) if names else "")
    colours = palette(curves["option"])
    panels = []
    for measure in map(str, measures):
        label, is_accuracy = capital(setting_name(measure)), "accuracy" in measure
        bands = over_seeds(curves.reset_index(drop=True), measure, 100 if is_accuracy else 1)
        if "loss" in measure:
            panels.append(loss_panel(bands, colours, label))
        else:
            unit = " (%)" if is_accuracy else ""
            panels.append(panel(lines(bands, colours), f"{label} against epoch.", "Epoch", label + unit))
    has_seeds = curves.duplicated(["option", "epoch"]).any()
    caption = (
        "Lines are means over seeds; bands hold the middle 80% of them." if has_seeds else "Measured after each epoch."
    )
    return Figure("Learning curves", caption, panels, list(colours.values()) if names else [])
