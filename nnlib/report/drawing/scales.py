"""An axis's range and ticks."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from nnlib.common.records import About
from nnlib.report.drawing.labels import tick_text


def log_scale(axes: Axes, which: Literal["x", "y"], *, is_large: bool = False) -> None:
    """Make an axis logarithmic, once its data is drawn, with a few round ticks. Large numbers read 20 M, 1 G."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    decades = np.log10(high / low)
    steps = (1, 2, 5) if decades < 2 else (1, 3) if decades < 3 else (1,)
    axis.set_major_locator(ticker.MaxNLocator(4) if decades < 0.8 else ticker.LogLocator(subs=steps, numticks=7))
    axis.set_major_formatter(ticker.EngFormatter() if is_large else ticker.FuncFormatter(lambda x, _: tick_text(x)))
    axis.set_minor_locator(ticker.NullLocator())


def crop_failures(axes: Axes, scores: Iterable[float], about: About, which: Literal["x", "y"] = "y") -> None:
    """Keep scores far worse than these, which are as they are shown, from squeezing them into a line."""
    sign, point = about.scoring.sign, about.scoring.scale * about.scoring.point(about.data.chance)
    merits = sign * np.array(list(scores))
    high = merits.max()
    low = merits[merits >= high - 150 * point].min()  # a diverged seed's error has no such bound as 0%
    view = (axes.xaxis if which == "x" else axes.yaxis).get_view_interval()
    if (floor := low - max(5 * point, (high - low) / 4)) > min(sign * view):
        axes.set(**{f"{which}lim": sorted([sign * floor, sign * (high + (high - floor) / 15)])})


def whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
