"""Words and numbers that fit a figure."""

import textwrap
from collections.abc import Iterable

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from nnlib.analysis.wording import rounded


def tick_text(number: float) -> str:
    if number == 0 or 1e-3 <= abs(number) < 1e5:
        return rounded(number)
    return np.format_float_scientific(float(f"{number:.2g}"), trim="-", exp_digits=1)


def short(label: str, most: int = 24) -> str:
    """A label that fits a figure: its ends, which tend to tell labels apart, and nothing that XML forbids."""
    label = "".join(character if character.isprintable() else " " for character in label)
    return label if len(label) <= most else f"{label[: most // 2]}…{label[1 - most // 2 :]}"


def two_lines(label: str) -> str:
    first, *rest = textwrap.wrap(short(label, 200), 24) or [""]
    return f"{first}\n{short(' '.join(rest))}" if rest else first


def text_inches(labels: Iterable[str]) -> float:
    """The width of the widest, with a tenth to spare for the reader's font."""
    widths = (text_to_path.get_text_width_height_descent(label, FontProperties(), False)[0] for label in labels)
    return 1.1 * max(widths) / 72
