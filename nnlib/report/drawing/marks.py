"""What is drawn on axes: dots, shaded cells, and what marks the recommended option."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from nnlib.report.drawing.labels import short, text_inches
from nnlib.report.drawing.style import GREY
from nnlib.report.page.blocks import Key
from nnlib.report.page.images import figure_of

BAND_KEY = Key("recommended", "#e3edf5", width=7)
HEADROOM = 0.14  # inches, for a pointer's label
_MOST_MARKS = 400  # beyond this, dots are smaller as pixels than as shapes


def dots(axes: Axes, x: Any, y: Any, colours: str | Iterable[str], size: float = 14, **style: Any) -> None:
    paint = {"color": colours} if isinstance(colours, str) else {"c": list(colours)}
    x, y = np.asarray(x, float), np.asarray(y, float)
    if len(x):
        axes.scatter(x, y, s=size, linewidth=0, rasterized=len(x) > _MOST_MARKS, **paint, **style)


def shade_cells(axes: Axes, values: NDArray[Any], **style: Any) -> None:
    """A table of blues, its first row at the top. NaN stays blank."""
    axes.pcolormesh(np.ma.masked_invalid(values), cmap="Blues", edgecolors="white", **style)
    axes.set(xlim=(0, values.shape[1]), ylim=(len(values), 0), frame_on=False)
    axes.tick_params(length=0)
    axes.grid(visible=False)


def highlight_row(axes: Axes, row: int) -> None:
    """The recommended one, on `row_axes`."""
    axes.axhspan(row - 0.5, row + 0.5, color=BAND_KEY.colour, linewidth=0, zorder=0)
    axes.get_yticklabels()[row].set_fontweight("bold")


def point_out(axes: Axes, x: float, y: float, label: str, colour: Any) -> None:
    """Its label stands above the axes, where it hides nothing. Call it last, once their scales are final."""
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    across, up = (axes.transData - axes.transAxes).transform((x, y))
    label = short(label, 42)
    half = text_inches([label]) / 2 / (axes.get_position().width * figure_of(axes).get_figwidth())
    middle = float(np.clip(across, half, 1.03 - half))
    axes.text(middle, 1.035, label, transform=axes.transAxes, ha="center", va="bottom", size=8.5, weight="bold")
    if 0 <= up <= 1:
        axes.plot([across] * 2, [up, 1.03], transform=axes.transAxes, color=GREY, lw=0.6, clip_on=False, zorder=5)
        axes.plot([x], [y], "o", color=colour, ms=7.5, mec="w", mew=1, clip_on=False, zorder=6)
