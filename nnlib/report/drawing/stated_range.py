"""Marking the range that a study stated, where its search widened past it."""

import pandas as pd
from matplotlib.axes import Axes

from nnlib.analysis.wording import rounded
from nnlib.common.records import Axis, StudyRecord
from nnlib.report.page.blocks import Key

DAGGER = "†"
_SHADE = "#f6efdc"
SHADE_KEY = Key("the stated range", _SHADE, width=7)


def is_beyond(axis: Axis, values: "pd.Series[float]") -> "pd.Series[bool]":
    if axis.low is None or axis.high is None:
        return pd.Series(False, values.index)
    return (values < axis.low) | (values > axis.high)


def options_beyond(record: StudyRecord) -> set[str]:
    trials, compared = record.trials, record.about.compare.items()
    return {option for name, axis in compared for option in trials["option"][is_beyond(axis, trials[name])]}


def dagger_keys(axes: dict[str, Axis], trials: pd.DataFrame) -> list[Key]:
    """A legend's footnote, for each of these settings that went beyond."""
    return [
        Key(f"{DAGGER} beyond the stated range, {rounded(axis.low)} to {rounded(axis.high)}", "none", width=0)
        for name, axis in axes.items()
        if axis.low is not None and axis.high is not None and is_beyond(axis, trials[name]).any()
    ]


def shade_range(axes: Axes, axis: Axis, values: "pd.Series[float]") -> None:
    if axis.low is not None and axis.high is not None and is_beyond(axis, values).any():
        axes.axvspan(axis.low, axis.high, color=_SHADE, linewidth=0, zorder=0)
