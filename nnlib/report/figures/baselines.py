"""The saved model against simpler ones."""

import numpy as np

from nnlib.analysis import Findings
from nnlib.analysis.saved_model import SavedModel
from nnlib.analysis.wording import capital
from nnlib.common.metrics import Metric
from nnlib.common.records import StudyRecord
from nnlib.report.drawing.axes import panel, row_axes
from nnlib.report.drawing.marks import dots
from nnlib.report.drawing.style import GREY
from nnlib.report.page.blocks import Block, Column, Figure, Table
from nnlib.report.page.cells import formatted, interval_column, score_column


def baseline_blocks(findings: Findings, colour: str) -> list[Block | None]:
    record, model = findings.record, findings.model
    if model is None or not model.baselines:
        return []
    return [model.worth, _baselines_figure(record.about.scoring, model, colour), _baselines_table(record, model)]


def _baselines_table(record: StudyRecord, model: SavedModel) -> Table:
    metric, table = record.about.scoring, model.table()
    decimals = metric.decimals(model.printed.best)
    behind = [np.nan, *(model.printed.difference(model.score.mean, one.score.mean) for one in model.baselines)]
    columns = [
        Column("Model", [model.label, *(one.label for one in model.baselines)], is_numeric=False),
        score_column(metric.heading("Test"), metric, table[metric.test]),
        interval_column(metric, table),
        Column(metric.gap_heading("Behind by"), formatted(behind, f"z.{decimals}f")),
        Column("±", formatted(metric.scale * table["lead_margin"], f".{decimals}f")),
        Column("Verdict", list(table["outcome"]), is_numeric=False),
    ]
    methods = (
        f"{capital(one.noun)} is {one.method}{f'; to save time it {one.limit}' * bool(one.limit)}."
        for one in model.baselines
    )
    where = "on each fold's training rows" if record.about.folds > 1 else "on the training rows"
    caption = (
        f"Each baseline was fitted by scikit-learn {where}, with no search of its settings, and scored on the same "
        f"{record.test_rows:,} test rows. {' '.join(methods)}"
    )
    return Table("The saved model and the baselines", caption, columns)


def _baselines_figure(metric: Metric, model: SavedModel, colour: str) -> Figure:
    """Without a constant answer that is clearly worse: it would squeeze the others into a line."""
    rivals = [one for one in model.baselines if one.name != "constant" or one.outcome != "worse"]
    labels, rows = [model.label, *(one.label for one in rivals)], np.arange(1 + len(rivals))
    paint, estimates = [colour, *[GREY] * len(rivals)], [model.score, *(one.score for one in rivals)]
    scores, gaps = row_axes(labels), row_axes(labels)
    lows, highs = metric.scale * np.array([one.interval for one in estimates]).T
    scores.hlines(rows, lows, highs, paint, linewidth=2)
    dots(scores, [metric.scale * one.mean for one in estimates], rows, paint, size=42, zorder=3)

    means = -metric.sign * metric.scale * np.array([0, *(one.lead.mean for one in rivals)])
    margins = metric.scale * np.array([0, *(one.lead.margin for one in rivals)])
    gaps.axvline(0, color=GREY, linewidth=0.9)
    gaps.hlines(rows, means - margins, means + margins, paint, linewidth=2)
    dots(gaps, means, rows, paint, size=42, zorder=3)
    is_open = np.array([False, *(not one.lead.is_significant for one in rivals)])
    dots(gaps, means[is_open], rows[is_open], "white", size=14, zorder=4)
    caption = (
        "(a) Each model's score and 95% interval. (b) Its distance from the saved model on the same rows, with "
        "intervals corrected for three comparisons. One that crosses zero (hollow mark) leaves the order open."
    )
    if metric.sign < 0:
        caption += f" Lower {metric.noun} is better."
    listed = ", ".join(f"{label} {model.printed.score(one.mean)}" for label, one in zip(labels, estimates, strict=True))
    panels = [
        panel(scores, f"Test {metric.noun} with 95% intervals: {listed}.", metric.heading("Test")),
        panel(gaps, model.worth, metric.gap_heading("Difference from the saved one")),
    ]
    return Figure(f"Test {metric.noun} against the baselines", caption, panels)
