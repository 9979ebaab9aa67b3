"""A report's figures as Matplotlib's own, for a user to restyle."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure as Drawing
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text

from nnlib.report.drawing.axes import new_figure
from nnlib.report.drawing.labels import short, text_inches
from nnlib.report.page.blocks import Figure, Gallery, Key, Panel, Section
from nnlib.report.page.images import figure_of

_GALLERY_COLUMNS = 10


def drawings(sections: Sequence[Section]) -> dict[str, Drawing]:
    """One for each panel, by the figure's title and the panel's letter. Call it within `paper_style`."""
    found: dict[str, Drawing] = {}
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Gallery):
            found[block.title] = _gallery(block)
        elif isinstance(block, Figure):
            for place, panel in enumerate(block.panels):
                letter = f" ({block.letter(place)})" if len(block.panels) > 1 else ""
                found[block.title + letter] = _with_legend(panel, panel.legend or block.legend)
    font = FontProperties().get_name()  # "sans-serif" would be looked up anew in the user's style, at other widths
    for drawing in found.values():
        for text in drawing.findobj(Text):
            text.set_fontfamily(font)
        drawing.set_layout_engine("constrained")  # so that a larger font or a title finds room
        drawing.draw_without_rendering()  # ticks are made on demand, in the style of that moment
    return found


def _with_legend(panel: Panel, keys: Sequence[Key]) -> Drawing:
    drawing = figure_of(panel.axes)
    if any(text.get_transform() is panel.axes.transAxes for text in panel.axes.texts):
        panel.axes.inset_axes((0, 1, 1, 0.11)).set_axis_off()  # lifts a user's title above the recommended's label
    if keys:
        labels = [short(key.text, 60) for key in keys]
        legend = drawing.legend(list(map(_handle, keys)), labels, loc="outside right center", frameon=False, fontsize=8)
        drawing.set_figwidth(drawing.get_figwidth() + text_inches(labels) + 0.3)
        drawing.set_figheight(max(drawing.get_figheight(), legend.get_window_extent().height / drawing.dpi + 0.2))
    return drawing


def _handle(key: Key) -> Line2D:
    if key.is_dot:
        return Line2D([], [], color=key.colour, marker="o", linestyle="")
    return Line2D([], [], color=key.colour, linewidth=key.width, dashes=key.dashes, solid_capstyle="butt")


def _gallery(gallery: Gallery) -> Drawing:
    columns = min(len(gallery.pictures), _GALLERY_COLUMNS)
    rows = math.ceil(len(gallery.pictures) / columns)
    drawing = new_figure(0.78 * columns, (1.1 if gallery.pictures[0][1] else 0.78) * rows)
    for place, (picture, words) in enumerate(gallery.pictures, 1):
        axes = drawing.add_subplot(rows, columns, place)
        axes.imshow(picture.pixels, cmap="gray", vmin=0, vmax=255)
        axes.set_title("\n".join(short(line, 14) for line in words.splitlines()), size=7, loc="center")
        axes.set_axis_off()
    return drawing
