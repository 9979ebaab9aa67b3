"""Learning curves: score and loss against epoch and against time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from nnlib.analysis import Findings
from nnlib.analysis.speed import Speed
from nnlib.analysis.wording import capital, count
from nnlib.common.records import About
from nnlib.report.drawing.lines import (
    bands_text,
    chance_key,
    chance_line,
    is_near_chance,
    lines,
    lines_panel,
    loss_panel,
    over_seeds,
    stop_line,
)
from nnlib.report.drawing.palette import Palette, palette
from nnlib.report.drawing.scales import log_scale
from nnlib.report.drawing.stated_range import dagger_keys
from nnlib.report.figures.finals import drawn_options
from nnlib.report.page.blocks import Figure, Key, Panel

_TARGET: dict[str, Any] = {"color": "#b3261e", "linewidth": 0.9, "dashes": (6, 2, 1, 2)}
_CLOSE = 3  # points: options this near the top are one line on a scale that starts at chance


def shown_speed(findings: Findings) -> Speed | None:
    """A target that nobody named serves only to compare options."""
    return findings.speed if findings.record.about.target is not None or len(findings.options) > 1 else None


def _shows_chance(about: About, bands: pd.DataFrame) -> bool:
    return is_near_chance(about.scoring, about.data.chance, bands["y"] / about.scoring.scale)


def _option_keys(findings: Findings, colours: Palette) -> list[Key]:
    about = findings.record.about
    return [colours[option] for option in drawn_options(findings)["option"]] if about.compare or about.trade_off else []


def score_axes(findings: Findings, bands: pd.DataFrame, colours: Palette, **style: Any) -> Axes:
    """Test scores, with the target and chance."""
    about, axes = findings.record.about, lines(bands, colours, **style)
    if speed := shown_speed(findings):
        axes.axhline(about.scoring.scale * speed.target, zorder=3, **_TARGET)
    if _shows_chance(about, bands):
        chance_line(axes, about.scoring, about.data.chance)
    return axes


def score_keys(findings: Findings, bands: pd.DataFrame, colours: Palette) -> list[Key]:
    record, metric = findings.record, findings.record.about.scoring
    keys = _option_keys(findings, colours)
    if speed := shown_speed(findings):
        target = f"target ({metric.scale * speed.target:,.10g}{'%' * metric.is_percentage})"
        keys.append(Key(target, _TARGET["color"], _TARGET["dashes"], width=1))
    if _shows_chance(record.about, bands):
        keys.append(chance_key(metric, record.about.data.chance))
    return [*keys, *dagger_keys(record.about.compare, record.trials)]


def score_figure(findings: Findings, colours: Palette) -> Figure:
    about, options = findings.record.about, drawn_options(findings).set_index("option")
    curves, metric = findings.record.final_curves, about.scoring
    by_epoch = over_seeds(curves[curves["option"].isin(options.index)], metric.test, metric.scale)
    by_time = by_epoch.assign(x=by_epoch["x"] * by_epoch["option"].map(options["seconds"] / options["epochs"])).dropna()
    views = {"Epoch": by_epoch}
    caption = f"Means of {count(about.final_seeds, 'seed')}; {bands_text(len(options))}."
    if len(by_time) and len(options) > 1:  # one curve would look the same
        views["Training time (s)"] = by_time
        caption += " Time is epochs multiplied by the time that an epoch took the median seed."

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
    span = np.clip(1.5 * error, 4, 10)
    is_squeezed = np.ptp(panels[0].axes.get_ylim()) > 2 * metric.scale * span * point
    if (options["behind"] < _CLOSE * point).sum() > 1 and error < 30 and is_squeezed:
        near = options.index[options["behind"] < 0.8 * span * point]
        low, high = sorted(top + metric.sign * point * points for points in (-span, min(span / 4, error + 0.2)))
        limits = metric.scale * low, metric.scale * high
        panels += [draw(bands[bands["option"].isin(near)], label, limits) for label, bands in views.items()]
        caption += " The later panels show the leading curves close up."
    return Figure(f"{capital(metric.noun)} during training", caption, panels, score_keys(findings, by_epoch, colours))


def loss_figure(findings: Findings, colours: Palette) -> Figure | None:
    record, options = findings.record, list(drawn_options(findings)["option"])
    finals, tuning = (table[table["option"].isin(options)] for table in (record.final_curves, record.tuning_curves))
    training, validation = over_seeds(finals, "train_loss"), over_seeds(tuning, "val_loss")
    if training.empty:
        return None
    caption = (
        "(a) The finals' loss on their training rows. (b) The loss on validation rows, with the same settings, during "
        "the search; a rise there, while (a) still falls, is overfitting."
    )
    if finals["train_loss"].isna().any():
        caption += " A line ends where one of its seeds diverged."
    panels = [loss_panel(training, colours, "Training loss"), loss_panel(validation, colours, "Validation loss")]
    if len(options) == 1 and "stop_epoch" in record.chosen_on_validation:
        stop_line(panels[1].axes, epoch := int(record.finals["stop_epoch"].iloc[0]))
        caption += f" The upright line marks epoch {epoch:,}, where validation {record.about.scoring.noun} was best."
    legend = [*_option_keys(findings, colours), *dagger_keys(record.about.compare, record.trials)]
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
