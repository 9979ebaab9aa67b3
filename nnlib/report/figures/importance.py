"""Which columns matter."""

import numpy as np
import pandas as pd

from nnlib.analysis.saved_model import importance_table
from nnlib.analysis.wording import count, listing
from nnlib.common.metrics import Metric
from nnlib.common.records import StudyRecord
from nnlib.report.drawing.axes import panel, row_axes
from nnlib.report.drawing.marks import dots
from nnlib.report.drawing.style import GREY
from nnlib.report.page.blocks import Block, Column, Figure, Table
from nnlib.report.page.cells import formatted

_MOST_DRAWN, _MOST_NAMED = 20, 3


def importance_blocks(record: StudyRecord, colour: str) -> list[Block | None]:
    if (found := record.importance) is None:
        return []
    metric, table = record.about.scoring, importance_table(found)
    rows = "validation rows, for the networks of the chosen trial"
    if record.about.folds > 1:
        rows = "rows, each predicted by the first final of the fold that held it out"
    caption = (
        f"How much worse the {metric.noun} gets once a column is shuffled ({count(found.shuffles, 'shuffle')}) among "
        f"{found.rows:,} {rows}. Lines are 95% intervals; a hollow mark's reaches zero, and one useless column in "
        "forty passes it by chance. This shows what the networks use, not what causes the label; columns that say the "
        "same thing share their credit."
    )
    summary = _summary(metric, table)
    drawn = table.head(_MOST_DRAWN)
    axes, places, is_open = row_axes(list(drawn["column"])), np.arange(len(drawn)), (drawn["low"] <= 0).to_numpy()
    axes.axvline(0, color=GREY, linewidth=0.9)
    axes.hlines(places, metric.scale * drawn["low"], metric.scale * drawn["high"], colour, linewidth=2)
    dots(axes, metric.scale * drawn["loss"], places, colour, size=42, zorder=3)
    dots(axes, metric.scale * drawn["loss"][is_open], places[is_open], "white", size=14, zorder=4)
    if len(drawn) < len(table):
        caption += f" These are the first {len(drawn)} of {len(table)} columns."
    return [summary, Figure("Permutation importance", caption, [panel(axes, summary, _heading(metric))])]


def _summary(metric: Metric, table: pd.DataFrame) -> str:
    if (clear := table[table["low"] > 0]).empty:
        return f"No column, shuffled by itself, is shown to worsen the {metric.noun}."
    first = clear.head(_MOST_NAMED)
    names = listing(f"“{name}” (by {metric.gap(loss)})" for name, loss in first[["column", "loss"]].to_numpy())
    which = "every column" if len(clear) == len(table) else f"{len(clear)} of the {len(table)} columns"
    most = " most" * (len(first) < len(clear))
    return f"The networks clearly rely on {which}. The {metric.noun} suffers{most} from shuffling {names}."


def columns_table(record: StudyRecord) -> Table | None:
    """Where the figure cannot hold them all."""
    if record.importance is None or len(record.importance.columns) <= _MOST_DRAWN:
        return None
    metric, table = record.about.scoring, importance_table(record.importance)
    form = f"z,.{metric.decimals(table['high'].max())}f"
    columns = [
        Column("Column", list(table["column"]), is_numeric=False),
        Column(_heading(metric), formatted(metric.scale * table["loss"], form), is_higher_better=True),
        Column("±", formatted(metric.scale * (table["high"] - table["loss"]), form)),
    ]
    caption = "Once it is shuffled, with half its 95% interval."
    return Table("Importance of each column", caption, columns)


def _heading(metric: Metric) -> str:
    return metric.gap_heading(f"{'Fall' if metric.sign > 0 else 'Rise'} in {metric.noun}")
