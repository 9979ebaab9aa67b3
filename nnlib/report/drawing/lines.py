"""A line an option, with a band over its seeds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from nnlib.common.metrics import Metric
from nnlib.report.drawing.axes import new_axes, panel
from nnlib.report.drawing.marks import HEADROOM, point_out
from nnlib.report.drawing.palette import Palette
from nnlib.report.drawing.scales import log_scale, whole_ticks
from nnlib.report.drawing.style import GREY
from nnlib.report.page.blocks import Key, Panel

_MOST_POINTS = 1000  # in a panel, which keeps long training from making a large file
_MOST_BANDS = 7
_RECOMMENDED = "recommended"
_ABOVE = {"zorder": 4, "path_effects": [withStroke(linewidth=4.6, foreground="white")]}


def over_seeds(curves: pd.DataFrame, measure: str, scale: float = 1) -> pd.DataFrame:
    """Columns option, x (the epoch), y (the mean), low and high. A loss ends where any seed's does."""
    values = (scale * curves[measure].astype(float)).replace([np.inf, -np.inf], np.nan)
    groups = values.groupby([curves["option"], curves["epoch"].rename("x")], sort=False)
    bands = pd.DataFrame({"y": groups.mean(skipna=False), "low": groups.quantile(0.1), "high": groups.quantile(0.9)})
    bands = bands.dropna().reset_index()
    last = bands.groupby("option")["x"].transform("max")
    step = np.ceil(last * max(bands["option"].nunique(), 5) / _MOST_POINTS)
    is_kept = (bands["x"] % step == 0) | (bands["x"] <= 15) | (bands["x"] == last)
    return pd.DataFrame(bands[is_kept])


def lines(
    bands: pd.DataFrame, colours: Palette, *, is_by_epoch: bool = True, title: str = "", is_labelled: bool = False
) -> Axes:
    """Among many, the recommended line lies on top and alone has its band. Among few it lies below, and hides none."""
    groups = {colours[str(label)]: rows for label, rows in bands.groupby("option", sort=False)}
    is_emphasised = any(key.is_recommended for key in groups)
    axes = new_axes(title=title, headroom=HEADROOM * (is_emphasised or is_labelled))
    if is_by_epoch:
        whole_ticks(axes)
    else:
        axes.locator_params(axis="x", nbins=6)
    is_crowded, marker = len(groups) > _MOST_BANDS, "o" if min(map(len, groups.values()), default=0) <= 6 else ""
    for key, rows in groups.items():
        order = np.argsort(rows["x"].to_numpy())
        line = {name: rows[name].to_numpy(float)[order] for name in ("x", "y", "low", "high") if name in rows}
        style: dict[str, Any] = {"color": key.colour, "dashes": key.dashes, "lw": key.width, "label": key.text}
        if key.is_recommended:
            style |= {"gid": _RECOMMENDED} | (_ABOVE if is_crowded else {"zorder": 1.9})
        axes.plot(line["x"], line["y"], marker=marker, ms=4, mew=0.75, mec="w", **style)
        if "low" in line and (key.is_recommended or not (is_crowded and is_emphasised)):
            opacity = 0.08 if is_crowded and not is_emphasised else 0.16
            axes.fill_between(line["x"], line["low"], line["high"], color=key.colour, alpha=opacity, linewidth=0)
    return axes


def lines_panel(axes: Axes, alt: str, x: str, y: str) -> Panel:
    """With the recommended line labelled at its end."""
    for line in [line for line in axes.lines if line.get_gid() == _RECOMMENDED]:
        end = np.asarray(line.get_xydata())[-1]
        point_out(axes, end[0], end[1], str(line.get_label()), line.get_color())
    return panel(axes, alt, x, y)


def bands_text(options: int) -> str:
    if options > _MOST_BANDS:
        return "a band holds the middle 80% of the recommended option's"
    return f"{'bands hold' if options > 1 else 'the band holds'} the middle 80% of them"


def loss_panel(bands: pd.DataFrame, colours: Palette, name: str) -> Panel:
    positive = bands[bands["low"] > 0]
    axes = lines(positive, colours)
    if len(positive):
        log_scale(axes, "y")
    return lines_panel(axes, f"{name} against epoch, on a logarithmic scale.", "Epoch", name)


def is_near_chance(metric: Metric, chance: float, scores: "pd.Series[float]") -> bool:
    """Where all scores are well clear of it, its line would only squeeze the curves."""
    return bool((scores - metric.perfect).abs().max() > 0.75 * abs(chance - metric.perfect))


def chance_line(axes: Axes, metric: Metric, chance: float) -> None:
    """The scale then goes no further than twice the constant answer's error."""
    axes.axhline(metric.scale * chance, color=GREY, linewidth=1, dashes=(2, 2))
    worst, best = sorted(metric.sign * axes.dataLim.intervaly)
    worst = max(worst, metric.scale * (metric.sign * chance - abs(metric.perfect - chance)))
    if room := (best - worst) / 20:
        axes.set_ylim(*sorted([metric.sign * (worst - room), metric.sign * (best + room)]))


def stop_line(axes: Axes, epoch: int) -> None:
    axes.axvline(epoch, color="0.4", linewidth=0.8)


def chance_key(metric: Metric, chance: float) -> Key:
    return Key(f"chance ({metric.text(chance)})", GREY, (2, 2), width=1)
