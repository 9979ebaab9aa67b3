"""One colour an option, throughout a report."""

from collections.abc import Iterable

from nnlib.common.colours import DISTINCT, option_colours
from nnlib.report.blocks import Key

_DASHES = ((), (4, 1.5), (1.2, 1.2))

Palette = dict[str, Key]


def palette(labels: Iterable[str]) -> Palette:
    """Along a ramp, neighbours differ in their dashes."""
    colours = option_colours(labels)
    dashes = _DASHES if len(colours) > len(DISTINCT) else _DASHES[:1]
    return {name: Key(name, colour, dashes[n % len(dashes)]) for n, (name, colour) in enumerate(colours.items())}


def class_palette(classes: list[str]) -> Palette:
    """For up to twelve classes, which have no order to lay along a ramp. The last five colours are Paul Tol's."""
    colours = (*DISTINCT, "#882255", "#999933", "#332288", "#44aa99", "#bbbbbb")
    return {name: Key(name, colour) for name, colour in zip(classes, colours, strict=False)}
