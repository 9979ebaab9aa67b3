"""Columns of values as the text of table cells. Units go in the heading, so that a saved table is numbers."""

from collections.abc import Iterable

import pandas as pd

from nnlib.analysis.effects import is_numeric
from nnlib.analysis.wording import capital, setting_name, value_text
from nnlib.common.metrics import Metric
from nnlib.report.blocks import Column

MISSING = "–"


def formatted(numbers: Iterable[float], form: str) -> list[str]:
    return [MISSING if pd.isna(number) else format(number, form) for number in numbers]


def score_cells(metric: Metric, values: "pd.Series[float]", best: float | None = None) -> list[str]:
    """With as many decimals as the best of them needs."""
    best = best or metric.sign * (metric.sign * values).max()
    return formatted(metric.scale * values, f"z.{metric.decimals(best)}f")


def intervals(metric: Metric, options: pd.DataFrame) -> list[str]:
    best = metric.sign * (metric.sign * options[metric.test]).max()
    dash = " to " if (options["low"] < 0).any() else "–"
    return list(map(dash.join, zip(*(score_cells(metric, options[end], best) for end in ("low", "high")), strict=True)))


def setting_column(name: str, values: "pd.Series[float]") -> Column:
    cells = [MISSING if pd.isna(value) else value_text(value) for value in values]
    return Column(capital(setting_name(name)), cells, is_numeric(values))
