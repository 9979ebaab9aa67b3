"""One colour an option, throughout a report."""

from collections.abc import Iterable

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from nnlib.report.blocks import Key

# Okabe and Ito's colours, which stay distinct with colour blindness; their yellow is too pale for a line.
_DISTINCT = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_DASHES = ((), (4, 1.5), (1.2, 1.2))

Palette = dict[str, Key]


def palette(labels: Iterable[str]) -> Palette:
    """More than seven take their places along one ramp, and neighbours differ in their dashes."""
    names = list(dict.fromkeys(labels))
    if len(names) <= len(_DISTINCT):
        return {name: Key(name, colour) for name, colour in zip(names, _DISTINCT, strict=False)}
    ramp = colormaps["viridis"](np.linspace(0, 0.88, len(names)))
    return {name: Key(name, to_hex(ramp[n]), _DASHES[n % len(_DASHES)]) for n, name in enumerate(names)}


def class_palette(classes: list[str]) -> Palette:
    """For up to twelve classes, which have no order to lay along a ramp. The last five colours are Paul Tol's."""
    colours = (*_DISTINCT, "#882255", "#999933", "#332288", "#44aa99", "#bbbbbb")
    return {name: Key(name, colour) for name, colour in zip(classes, colours, strict=False)}
