"""Pointing out the recommended option. Its label stands above the axes, where it hides nothing."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nnlib.report.canvas import GREY, figure_of, short, text_inches

HEADROOM = 0.14  # inches


def point_out(axes: Axes, x: float, y: float, label: str, colour: Any) -> None:
    """Call it last: where the label goes depends on the axes' final scales."""
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    across, up = (axes.transData - axes.transAxes).transform((x, y))
    label = short(label, 42)
    half = text_inches([label]) / 2 / (axes.get_position().width * figure_of(axes).get_figwidth())
    middle = float(np.clip(across, half, 1.03 - half))
    axes.text(middle, 1.035, label, transform=axes.transAxes, ha="center", va="bottom", size=8.5, weight="bold")
    if 0 <= up <= 1:
        axes.plot([across] * 2, [up, 1.03], transform=axes.transAxes, color=GREY, lw=0.6, clip_on=False, zorder=5)
        axes.plot([x], [y], "o", color=colour, ms=7.5, mec="w", mew=1, clip_on=False, zorder=6)
