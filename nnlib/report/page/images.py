"""Drawings and pixels as data: addresses, so that a page needs no other file."""

import base64
import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from nnlib.report.page.blocks import Picture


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
