"""Looking inside one network: its layers, its first weights, and the features that it learnt."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from nnlib.analysis.wording import count
from nnlib.common.records import NetworkRecord
from nnlib.report.drawing.axes import new_axes, panel
from nnlib.report.drawing.labels import short
from nnlib.report.drawing.marks import dots
from nnlib.report.drawing.palette import Palette, class_palette
from nnlib.report.drawing.style import ACCENT, FAINT, GREY, INK
from nnlib.report.page.blocks import Figure, Gallery, Panel
from nnlib.report.page.images import picture

if TYPE_CHECKING:
    from nnlib.core import Network
    from nnlib.data.dataset import Excerpt

_MOST_UNITS = 8
_MOST_LAYERS = 12
_MOST_WEIGHT_PICTURES = 30
_MAPPED_ROWS = 800
_MAPPED_CLASSES = 12


def diagram(record: NetworkRecord) -> Figure:
    activation = short(str(record.settings["activation"]), 10)
    output = "softmax" if record.settings["loss"] == "cross_entropy" else "sigmoid"
    output = output if record.data.classes else "linear"
    layers = list(zip(record.widths, ["inputs", *[activation] * (len(record.widths) - 2), output], strict=True))
    caption = f"{count(record.parameters, 'parameter')} in all. Every unit feeds every unit of the next layer."
    if len(layers) > _MOST_LAYERS:
        caption += f" Of its {len(layers) - 2} hidden layers, the first {_MOST_LAYERS - 2} are drawn."
        del layers[_MOST_LAYERS - 1 : -1]
    is_wide = len(layers) > 5
    axes = new_axes(2.5, is_wide=is_wide, left=0.2, bottom=0.45)
    columns = []
    for x, (width, _) in enumerate(layers):
        heights = np.arange(min(width, _MOST_UNITS)) - (min(width, _MOST_UNITS) - 1) / 2
        if width > _MOST_UNITS:
            heights += 0.5 * np.sign(heights)
            axes.plot([x] * 3, [-0.3, 0, 0.3], ".", color=INK, markersize=2)
        columns.append([(x, y) for y in heights])
        dots(axes, [x] * len(heights), heights, ACCENT if 0 < x < len(layers) - 1 else GREY, size=90, zorder=3)
    wires = [(start, end) for left, right in pairwise(columns) for start in left for end in right]
    axes.add_collection(LineCollection(wires, colors=FAINT, linewidths=0.4, zorder=1))
    axes.set_xticks(range(len(layers)), [f"{width:,}\n{role}" for width, role in layers], size=11 if is_wide else 9)
    axes.set(yticks=[], xlim=(-0.3, len(layers) - 0.7), frame_on=False)
    axes.tick_params(length=0)
    axes.grid(visible=False)
    return Figure("The layers", caption, [panel(axes, f"Layers of {', '.join(map(str, record.widths))} units.")])


def weights_gallery(network: Network, image_shape: tuple[int, ...] | None) -> Gallery | None:
    if image_shape is None:
        return None
    weights = network.weights[0][:, : network.input_count]
    strongest = np.argsort(-np.linalg.norm(weights, axis=1), kind="stable")[:_MOST_WEIGHT_PICTURES]
    pictures = []
    for unit in np.sort(strongest):
        image = weights[unit].reshape(*image_shape[:2], -1).mean(axis=2)
        shades = colormaps["RdBu_r"](0.5 + 0.5 * image / (np.abs(image).max() or 1), bytes=True)
        pictures.append((picture(np.asarray(shades), f"The weights of unit {unit + 1}, laid out as an image"), ""))
    caption = "Each square is one unit's weights, laid out as the image: red pixels excite it and blue ones inhibit it."
    if len(strongest) < len(weights):
        caption += f" These are the {len(strongest)} of {len(weights):,} units with the largest weights."
    return Gallery("First-layer weights", caption, pictures)


def feature_maps(network: Network, examples: Excerpt, classes: list[str], seed: int) -> Figure | None:
    if not classes:
        return None
    labels = examples.labels
    commonest = np.sort(np.argsort(-np.bincount(labels), kind="stable")[:_MAPPED_CLASSES])
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(np.isin(labels, commonest)))[:_MAPPED_ROWS]
    if len(network.weights) < 2 or len(rows) < 10:
        return None
    inputs, names = examples.inputs[rows], np.array(classes)[labels[rows]]
    colours = class_palette([classes[label] for label in np.unique(labels[rows])])
    raw = "Raw pixels" if examples.image_shape else "Raw inputs"
    views = {raw: inputs, "Last hidden layer": network.features(inputs)}
    panels = [_map(_embed(values, seed), names, colours, title) for title, values in views.items()]
    caption = (
        f"{len(rows):,} test rows, placed so that similar ones lie together. Cleaner islands in (b) than in (a) mean "
        "that the network has learnt to separate the classes. Distances between islands mean little."
    )
    if len(classes) > _MAPPED_CLASSES:
        caption += f" Only the {_MAPPED_CLASSES} commonest classes are shown."
    return Figure("t-SNE maps", caption, panels, [replace(key, is_dot=True) for key in colours.values()])


def _embed(values: NDArray[np.float32], seed: int) -> NDArray[np.float32]:
    from sklearn.manifold import TSNE

    # A random start, unlike PCA's, also works for one feature and for units that are all dead.
    mapper = TSNE(perplexity=min(30, len(values) / 4), max_iter=500, init="random", random_state=seed % 2**32)
    return np.asarray(mapper.fit_transform(values))


def _map(places: NDArray[np.float32], names: NDArray[np.str_], colours: Palette, title: str) -> Panel:
    axes = new_axes(3.6, left=0.1, bottom=0.1, right=0.1, title=title)
    dots(axes, places[:, 0], places[:, 1], [colours[name].colour for name in names], size=11, alpha=0.85)
    # Labels name the islands for those who cannot tell the colours apart; one that would cover another is left out.
    taken: list[NDArray[np.float32]] = []
    room = np.ptp(places, axis=0) * (0.03 + 0.022 * min(max(map(len, colours)), 12), 0.07)
    for name in colours:
        middle = np.median(places[names == name], axis=0)
        if all((np.abs(middle - other) > room).any() for other in taken):
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.8, "linewidth": 0}
            axes.text(middle[0], middle[1], short(name, 12), ha="center", va="center", weight="bold", bbox=box)
            taken.append(middle)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=FAINT)
    return panel(axes, f"{title}: a t-SNE map of test rows, coloured by class.")
