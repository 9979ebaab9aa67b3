"""Columns of values as the text of table cells. Units go in the heading, so that a saved table is numbers."""

from collections.abc import Iterable

import pandas as pd

from nnlib.analysis.effects import is_numeric
from nnlib.analysis.wording import capital, setting_name, value_text
from nnlib.report.blocks import Column

MISSING = "–"


def formatted(numbers: Iterable[float], form: str) -> list[str]:
    return [MISSING if pd.isna(number) else format(number, form) for number in numbers]


def percents(fractions: "pd.Series[float]", best: float | None = None) -> list[str]:
    """With a second decimal where the best is so near 100% that the first tells little apart."""
    return formatted(100 * fractions, ".2f" if (best or fractions.max()) > 0.97 else ".1f")


def intervals(options: pd.DataFrame) -> list[str]:
    lows, highs = (percents(options[end], options["test_accuracy"].max()) for end in ("low", "high"))
    return [f"{low}–{high}" for low, high in zip(lows, highs, strict=True)]


def setting_column(name: str, values: "pd.Series[float]") -> Column:
    cells = [MISSING if pd.isna(value) else value_text(value) for value in values]
    return Column(capital(setting_name(name)), cells, is_numeric(values))
