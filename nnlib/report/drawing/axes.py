"""Panels of one size, drawn without pyplot and in a single pass: margins are worked out, not fitted."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from nnlib.report.drawing.labels import short, text_inches, two_lines
from nnlib.report.page.blocks import PANEL_INCHES, Panel


class _Drawing(Figure):
    """A notebook shows it, though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        self.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


def new_figure(width: float, height: float) -> Figure:
    figure = _Drawing(figsize=(width, height), dpi=150)
    FigureCanvasAgg(figure)
    return figure


def new_axes(
    height: float = 2.7,
    *,
    is_wide: bool = False,
    left: float = 0.62,
    bottom: float = 0.48,
    right: float = 0.2,
    title: str = "",
    headroom: float = 0,
) -> Axes:
    """Sizes are in inches. The headroom is left free, between the axes and their title."""
    width, top = PANEL_INCHES * (2 if is_wide else 1), headroom + (0.3 if title else 0.1)
    figure = new_figure(width, height)
    edges = {"left": left / width, "bottom": bottom / height, "right": 1 - right / width, "top": 1 - top / height}
    axes = figure.add_subplot(figure.add_gridspec(1, 1, **edges)[0])
    axes.set_title(short(title, 48), pad=6 + 72 * headroom)
    return axes


def row_axes(labels: Sequence[str], title: str = "", height: float | None = None) -> Axes:
    """Axes with a labelled row at y = 0, 1, 2..., from the top down."""
    is_roomy = len(labels) < 7
    labels = [two_lines(label) if is_roomy else short(label) for label in labels]
    height = height or 0.75 + 0.2 * bool(title) + max(0.9, len(labels) * (0.36 if is_roomy else 0.22))
    axes = new_axes(height, left=text_inches("\n".join(labels).split("\n")) + 0.2, title=title)
    axes.locator_params(axis="x", nbins=6)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    return axes


def panel(axes: Axes, alt: str, x: str = "", y: str = "") -> Panel:
    """Label the axes."""
    axes.set_xlabel(x, visible=True)
    axes.set_ylabel(y, visible=True)
    for axis, least in ((axes.xaxis, 0), (axes.yaxis, 0.01)):  # a label's own units can make ticks too long
        is_plain = isinstance(axis.get_major_formatter(), ticker.ScalarFormatter)
        if is_plain and not least < np.abs(axis.get_view_interval()).max() < 1e4:
            axis.set_major_formatter(ticker.EngFormatter())
    return Panel(axes, alt)
