"""Which columns matter."""

import numpy as np
import pandas as pd

from nnlib.analysis.saved_model import importance_table
from nnlib.analysis.wording import count, listing
from nnlib.common.metrics import Metric
from nnlib.common.records import StudyRecord
from nnlib.report.blocks import Block, Column, Figure, Table
from nnlib.report.canvas import GREY, dots, panel, row_axes
from nnlib.report.cells import formatted

_MOST_DRAWN, _MOST_NAMED = 20, 3


def importance_blocks(record: StudyRecord, colour: str) -> list[Block | None]:
    if (found := record.importance) is None:
        return []
    metric, table = record.about.scoring, importance_table(found)
    rows = "held-out rows, each predicted by a final of its fold" if record.about.folds > 1 else "validation rows"
    caption = (
        f"How much worse the {metric.noun} gets once a column is shuffled ({count(found.shuffles, 'shuffle')}) among "
        f"{found.rows:,} {rows}. The networks have the saved model's recipe, and did not learn from those rows. Lines "
        "are 95% intervals, and a hollow mark's reaches zero. This shows what the networks use, not what causes the "
        "label; columns that say the same thing share their credit."
    )
    summary, heading = (
        _summary(metric, table),
        metric.gap_heading(f"{'Fall' if metric.sign > 0 else 'Rise'} in {metric.noun}"),
    )
    drawn = table.head(_MOST_DRAWN)
    axes, places, is_open = row_axes(list(drawn["column"])), np.arange(len(drawn)), (drawn["low"] <= 0).to_numpy()
    axes.axvline(0, color=GREY, linewidth=0.9)
    axes.hlines(places, metric.scale * drawn["low"], metric.scale * drawn["high"], colour, linewidth=2)
    dots(axes, metric.scale * drawn["loss"], places, colour, size=42, zorder=3)
    dots(axes, metric.scale * drawn["loss"][is_open], places[is_open], "white", size=14, zorder=4)
    if len(drawn) < len(table):
        caption += f" These are the first {len(drawn)} of {len(table)} columns."
    figure = Figure("Permutation importance", caption, [panel(axes, summary, heading)])
    return [summary, figure, _table(metric, table, heading)]


def _summary(metric: Metric, table: pd.DataFrame) -> str:
    clear = table[table["low"] > 0]
    if clear.empty:
        return f"No column, shuffled by itself, is shown to worsen the {metric.noun}."
    first = clear.head(_MOST_NAMED)
    names = listing(
        f"“{name}” (by {metric.gap(loss)})" for name, loss in zip(first["column"], first["loss"], strict=True)
    )
    return (
        f"Shuffling a column clearly worsens the {metric.noun} for {len(clear)} of {count(len(table), 'column')}"
        f"{', most of all' if len(clear) > len(first) else ':'} {names}."
    )


def _table(metric: Metric, table: pd.DataFrame, heading: str) -> Table:
    form = f"z,.{metric.decimals(table['high'].max())}f"
    columns = [
        Column("Column", list(table["column"]), is_numeric=False),
        Column(heading, formatted(metric.scale * table["loss"], form), is_higher_better=True),
        Column("±", formatted(metric.scale * (table["high"] - table["loss"]), form)),
    ]
    return Table("Importance of each column", "About one useless column in forty is clear of zero by chance.", columns)
