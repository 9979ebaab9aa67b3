"""Panels of one size and style, drawn without pyplot and in a single pass: margins are worked out, not fitted."""

import base64
import io
import textwrap
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray
from PIL import Image

from nnlib.analysis.wording import rounded
from nnlib.common.records import About
from nnlib.report.blocks import PANEL_INCHES, Panel, Picture

INK, GREY, FAINT, ACCENT = "#22252a", "#6b7280", "#c3c8d0", "#0072b2"
_MOST_MARKS = 400  # beyond this, dots are smaller as pixels than as shapes

_STYLE: dict[Any, Any] = {
    **dict.fromkeys(("axes.labelcolor", "text.color", "xtick.color", "ytick.color"), ".15"),
    "axes.axisbelow": True,
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "font.size": 9,
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "axes.labelsize": 9.5,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#eceef1",
    "lines.linewidth": 1.6,
    "xtick.major.size": 3,
    "ytick.major.size": 3,
    "svg.fonttype": "none",
    "svg.hashsalt": "nnlib",
    "text.parse_math": False,  # a label with dollar signs is still a label
}
_drawing = threading.RLock()


@contextmanager
def paper_style() -> Iterator[None]:
    """Matplotlib's settings are global, so one report at a time borrows them, and gives them back."""
    with _drawing, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser sets the text, in its own fonts
        yield


def shade_cells(axes: Axes, values: NDArray[Any], **style: Any) -> None:
    """A table of blues, its first row at the top. NaN stays blank."""
    axes.pcolormesh(np.ma.masked_invalid(values), cmap="Blues", edgecolors="white", **style)
    axes.set(xlim=(0, values.shape[1]), ylim=(len(values), 0), frame_on=False)
    axes.tick_params(length=0)
    axes.grid(visible=False)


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
    labels = [_two_lines(label) if is_roomy else short(label) for label in labels]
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


def svg_address(axes: Axes) -> str:
    figure, box, svg = figure_of(axes), axes.get_position(), io.BytesIO()
    width, height = figure.get_size_inches()
    axes.xaxis.set_label_coords(0.5, (0.18 / height - box.y0) / box.height)
    axes.yaxis.set_label_coords((0.18 / width - box.x0) / box.width, 0.5)
    FigureCanvasSVG(figure).print_svg(svg, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return _address("svg+xml", svg)


def figure_of(axes: Axes) -> Figure:
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def picture(pixels: NDArray[np.uint8], alt: str) -> Picture:
    image, png = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((96, 96))
    image.save(png, "PNG")
    return Picture(pixels, _address("png", png), alt)


def _address(kind: str, content: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def dots(axes: Axes, x: Any, y: Any, colours: str | Iterable[str], size: float = 14, **style: Any) -> None:
    paint = {"color": colours} if isinstance(colours, str) else {"c": list(colours)}
    x, y = np.asarray(x, float), np.asarray(y, float)
    if len(x):
        axes.scatter(x, y, s=size, linewidth=0, rasterized=len(x) > _MOST_MARKS, **paint, **style)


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


def crop_failures(axes: Axes, scores: Iterable[float], about: About) -> None:
    """Keep scores far worse than these, which are as they are shown, from squeezing them into a line."""
    sign, point = about.scoring.sign, about.scoring.scale * about.scoring.point(about.data.chance)
    merits = sign * np.array(list(scores))
    high = merits.max()
    low = merits[merits >= high - 150 * point].min()  # a diverged seed's error has no such bound as 0%
    if (floor := low - max(5 * point, (high - low) / 4)) > min(sign * np.array(axes.get_ylim())):
        axes.set_ylim(*sorted([sign * floor, sign * (high + (high - floor) / 15)]))


def whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def tick_text(number: float) -> str:
    if number == 0 or 1e-3 <= abs(number) < 1e5:
        return rounded(number)
    return np.format_float_scientific(float(f"{number:.2g}"), trim="-", exp_digits=1)


def short(label: str, most: int = 24) -> str:
    """A label that fits a figure: its ends, which tend to tell labels apart, and nothing that XML forbids."""
    label = "".join(character if character.isprintable() else " " for character in label)
    return label if len(label) <= most else f"{label[: most // 2]}…{label[1 - most // 2 :]}"


def _two_lines(label: str) -> str:
    first, *rest = textwrap.wrap(short(label, 200), 24) or [""]
    return f"{first}\n{short(' '.join(rest))}" if rest else first


def text_inches(labels: Iterable[str]) -> float:
    """The width of the widest, with a tenth to spare for the reader's font."""
    widths = (text_to_path.get_text_width_height_descent(label, FontProperties(), False)[0] for label in labels)
    return 1.1 * max(widths) / 72
