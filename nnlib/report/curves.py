"""Learning curves: score and loss against epoch and against time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from nnlib.analysis import Findings
from nnlib.analysis.wording import capital, count
from nnlib.common.metrics import Metric
from nnlib.common.records import About
from nnlib.report.blocks import Figure, Key, Panel
from nnlib.report.canvas import GREY, log_scale, new_axes, panel, whole_ticks
from nnlib.report.emphasis import HEADROOM, point_out
from nnlib.report.palette import Palette, palette
from nnlib.report.scores import drawn_options
from nnlib.report.stated_range import dagger_keys

_MOST_POINTS = 1000  # in a panel, which keeps long training from making a large file
_MOST_BANDS = 7
_RECOMMENDED = "recommended"
_ABOVE = {"zorder": 4, "path_effects": [withStroke(linewidth=4.6, foreground="white")]}
_TARGET: dict[str, Any] = {"color": "#b3261e", "linewidth": 0.9, "dashes": (6, 2, 1, 2)}
_CLOSE = 3  # points: options this near the top are one line on a scale that starts at chance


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


def score_axes(findings: Findings, bands: pd.DataFrame, colours: Palette, **style: Any) -> Axes:
    """Test scores, between chance and the target."""
    about, axes = findings.record.about, lines(bands, colours, **style)
    if findings.speed:
        axes.axhline(about.scoring.scale * findings.speed.target, zorder=3, **_TARGET)
    chance_line(axes, about.scoring, about.data.chance)
    return axes


def score_keys(findings: Findings, colours: Palette) -> list[Key]:
    record, metric = findings.record, findings.record.about.scoring
    keys = [colours[option] for option in drawn_options(findings)["option"]]
    if findings.speed:
        target = f"target ({metric.scale * findings.speed.target:,.10g}{'%' * metric.is_percentage})"
        keys.append(Key(target, _TARGET["color"], _TARGET["dashes"], width=1))
    return [*keys, chance_key(metric, record.about.data.chance), *dagger_keys(record.about.compare, record.trials)]


def bands_text(options: int) -> str:
    if options > _MOST_BANDS:
        return "a band holds the middle 80% of the recommended option's"
    return "bands hold the middle 80% of them"


def chance_line(axes: Axes, metric: Metric, chance: float) -> None:
    """And the scale: all of a share, or else no further than twice the constant answer's error."""
    axes.axhline(metric.scale * chance, color=GREY, linewidth=1, dashes=(2, 2))
    if metric.is_share:
        axes.set_ylim(-0.02 * metric.scale, 1.02 * metric.scale)
        return
    drawn = metric.sign * np.concatenate([np.asarray(line.get_ydata(), float) for line in axes.lines])
    best, worst = drawn.max(), max(drawn.min(), metric.sign * chance - abs(metric.perfect - chance))
    if room := (best - worst) / 20:
        axes.set_ylim(*sorted([metric.sign * (worst - room), metric.sign * (best + room)]))


def chance_key(metric: Metric, chance: float) -> Key:
    return Key(f"chance ({metric.text(chance)})", GREY, (2, 2), width=1)


def loss_panel(bands: pd.DataFrame, colours: Palette, name: str) -> Panel:
    positive = bands[bands["low"] > 0]
    axes = lines(positive, colours)
    if len(positive):
        log_scale(axes, "y")
    return lines_panel(axes, f"{name} against epoch, on a logarithmic scale.", "Epoch", name)


def score_figure(findings: Findings, colours: Palette) -> Figure:
    about, options = findings.record.about, drawn_options(findings).set_index("option")
    curves, metric = findings.record.final_curves, about.scoring
    by_epoch = over_seeds(curves[curves["option"].isin(options.index)], metric.test, metric.scale)
    by_time = by_epoch.assign(x=by_epoch["x"] * by_epoch["option"].map(options["seconds"] / options["epochs"])).dropna()
    views = {"Epoch": by_epoch} | ({"Training time (s)": by_time} if len(by_time) else {})
    caption = f"Lines are means of {count(about.final_seeds, 'seed')}; {bands_text(len(options))}."
    if len(by_time):
        caption += " Time is epochs multiplied by the processor time that an epoch took the median seed."

    def draw(bands: pd.DataFrame, label: str, limits: tuple[float, float] | None = None) -> Panel:
        axes = score_axes(findings, bands, colours, is_by_epoch=label == "Epoch")
        if label != "Epoch" and len(bands) and options["seconds"].max() > 8 * options["seconds"].min():
            log_scale(axes, "x")
        axes.set_ylim(limits or axes.get_ylim())
        alt = f"Test {metric.noun} against {label.lower()}, for each final."
        return lines_panel(axes, f"Close-up. {alt}" if limits else alt, label, metric.heading("Test"))

    panels = [draw(bands, label) for label, bands in views.items()]
    top, point = metric.sign * (metric.sign * options[metric.test]).max(), metric.point(about.data.chance)
    error = abs(metric.perfect - top) / point
    if (options["behind"] < _CLOSE * point).sum() > 1 and error < 30:
        span = np.clip(1.5 * error, 4, 10)
        near = options.index[options["behind"] < 0.8 * span * point]
        low, high = sorted(top + metric.sign * point * points for points in (-span, min(span / 4, error + 0.2)))
        limits = metric.scale * low, metric.scale * high
        panels += [draw(bands[bands["option"].isin(near)], label, limits) for label, bands in views.items()]
        caption += " The later panels show the leading curves close up."
    return Figure(f"{capital(metric.noun)} during training", caption, panels, score_keys(findings, colours))


def loss_figure(findings: Findings, colours: Palette) -> Figure | None:
    record, options = findings.record, list(drawn_options(findings)["option"])
    finals, tuning = (table[table["option"].isin(options)] for table in (record.final_curves, record.tuning_curves))
    training, validation = over_seeds(finals, "train_loss"), over_seeds(tuning, "val_loss")
    if training.empty:
        return None
    caption = (
        "(a) The finals' loss on their training rows. (b) The loss on validation rows of the trial behind each "
        "final; a rise there, while (a) still falls, is overfitting."
    )
    if finals["train_loss"].isna().any():
        caption += " A line ends where one of its seeds diverged."
    panels = [loss_panel(training, colours, "Training loss"), loss_panel(validation, colours, "Validation loss")]
    legend = [*(colours[option] for option in options), *dagger_keys(record.about.compare, record.trials)]
    return Figure("Loss during training", caption, panels, legend)


def activation_figure(about: About, option_colours: Mapping[str, Key]) -> Figure | None:
    shapes = about.activation_curves
    if "activation" not in about.compare or len(shapes) < 2:
        return None
    colours = {name: replace(option_colours.get(name, key), label=name) for name, key in palette(shapes).items()}
    values = pd.concat(
        pd.DataFrame(
            {"option": name, "x": np.linspace(-4, 4, len(y)), "y": y, "slope": np.gradient(y, 8 / (len(y) - 1))}
        )
        for name, y in shapes.items()
    ).reset_index(drop=True)
    outputs = lines(values, colours)
    outputs.set_ylim(top=min(outputs.get_ylim()[1], 2.1))
    slopes = lines(values.assign(y=values["slope"]), colours)
    panels = [
        lines_panel(outputs, "Each activation's output, for inputs from -4 to 4.", "Input", "Output"),
        lines_panel(slopes, "Each activation's slope, for inputs from -4 to 4.", "Input", "Slope"),
    ]
    caption = "(a) Their outputs and (b) their slopes. Where the slope is near zero, little gradient passes back."
    return Figure("The activations compared", caption, panels, list(colours.values()))
