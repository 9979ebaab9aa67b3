"""Columns of values as the text of table cells. Units go in the heading, so that a saved table is numbers."""

from collections.abc import Iterable, Sequence

import pandas as pd

from nnlib.analysis import Findings
from nnlib.analysis.effects import is_numeric
from nnlib.analysis.wording import capital, setting_name, value_text
from nnlib.common.metrics import Metric
from nnlib.report.page.blocks import Column

MISSING = "–"


def formatted(numbers: Iterable[float], form: str) -> list[str]:
    return [MISSING if pd.isna(number) else format(number, form) for number in numbers]


def score_cells(metric: Metric, values: "pd.Series[float]", best: float | None = None) -> list[str]:
    """With as many decimals as the best of them needs."""
    best = best or metric.sign * (metric.sign * values).max()
    return formatted(metric.scale * values, f"z.{metric.decimals(best)}f")


def score_column(heading: str, metric: Metric, values: "pd.Series[float]") -> Column:
    return Column(heading, score_cells(metric, values), is_higher_better=metric.sign > 0)


def interval_column(metric: Metric, options: pd.DataFrame, prefix: str = "") -> Column:
    best = metric.sign * (metric.sign * options[metric.test]).max()
    dash = " to " if (options["low"] < 0).any() else "–"
    ends = {f"{prefix}95% interval, {end}": score_cells(metric, options[end], best) for end in ("low", "high")}
    cells = list(map(dash.join, zip(*ends.values(), strict=True)))
    return Column("95% interval", cells, is_higher_better=metric.sign > 0, parts=list(ends))


def verdict_marks(findings: Findings, options: Sequence[str]) -> list[str]:
    if len(findings.options) < 2:
        return []
    marks = dict.fromkeys(findings.best, "among the best") | {findings.recommended: "recommended"}
    return [marks.get(option, "") for option in options]


def setting_column(name: str, values: "pd.Series[float]") -> Column:
    cells = [MISSING if pd.isna(value) else value_text(value) for value in values]
    return Column(capital(setting_name(name)), cells, is_numeric(values), is_setting=True)
