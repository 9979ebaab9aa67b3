"""What the trials show: how the validation score depends on each setting."""

import math

import numpy as np
import pandas as pd

from nnlib.analysis import Findings
from nnlib.analysis.effects import effects_summary, is_numeric, is_off_scale, levels, merits, unpruned
from nnlib.analysis.wording import capital, setting_name, value_text
from nnlib.report.drawing.axes import panel, row_axes
from nnlib.report.drawing.labels import short
from nnlib.report.drawing.lines import lines, lines_panel
from nnlib.report.drawing.marks import dots, point_out
from nnlib.report.drawing.palette import Palette
from nnlib.report.drawing.scales import crop_failures, log_scale
from nnlib.report.drawing.stated_range import SHADE_KEY, dagger_keys, is_beyond, shade_range
from nnlib.report.drawing.style import GREY, INK
from nnlib.report.figures.finals import MOST_DRAWN, drawn_options
from nnlib.report.page.blocks import Figure, Key, Panel

ALL_TRIALS = {"all": Key("all trials", GREY)}  # where nothing is compared, in no final's colour


def drawn_trials(findings: Findings) -> pd.DataFrame:
    """The trials of as many options as a figure can hold, in the study's order."""
    trials = findings.record.trials
    if not findings.record.about.compare:
        return trials
    order = list(dict.fromkeys([*drawn_options(findings)["option"], *trials["option"]]))[:MOST_DRAWN]
    place = trials["option"].map({option: number for number, option in enumerate(order)})
    return trials.loc[place.dropna().sort_values(kind="stable").index]


def summary(findings: Findings) -> str | None:
    return " ".join(effects_summary(findings.record, findings.effects)) or None


def settings_figure(findings: Findings, colours: Palette) -> Figure | None:
    about, trials = findings.record.about, drawn_trials(findings)
    panels = [_setting_panel(findings, trials, name, colours) for name in about.tune if trials[name].nunique() > 1]
    caption = (
        "A small dot is one trial, averaged over its seeds. Lines join the best trial at each value; "
        "any trial far worse is off the scale."
    )
    if not about.tune and len(about.compare) == 1:  # the options themselves may lie along an axis
        (name,) = about.compare
        if is_numeric(trials[name]) and len(trials) > 2:
            panels = [_setting_panel(findings, trials, name, colours, is_one_line=True)]
            caption = "A dot is one option, averaged over its seeds."
    if not panels:
        return None
    if (trials["status"] == "pruned").any():
        caption += " Pruned trials are shown at the score that they had when they were stopped."
    legend = [colours[option] for option in trials["option"].unique()] if about.compare and about.tune else []
    legend += dagger_keys(about.compare, trials) if legend else []
    if any(is_beyond(axis, trials[name]).any() for name, axis in (about.tune or about.compare).items()):
        legend.append(SHADE_KEY)
    return Figure(f"Validation {about.scoring.noun} against each setting", caption, panels, legend)


def _setting_panel(
    findings: Findings, trials: pd.DataFrame, name: str, colours: Palette, is_one_line: bool = False
) -> Panel:
    about, finals, trials = findings.record.about, findings.record.finals, trials.dropna(subset=name)
    recommended = trials.index[trials["trial"].isin(finals["trial"][finals["option"] == findings.recommended])]
    axis, metric = (about.compare | about.tune)[name], about.scoring
    values, scores = trials[name], metric.scale * trials[metric.val]
    if is_ordered := is_numeric(values):
        x, level = values, levels(values, axis, bins=8)
    else:
        labels = list(dict.fromkeys([*map(value_text, axis.values), *values.map(value_text)]))
        x = level = values.map(value_text).map(labels.index)
    series = trials["option"].mask(pd.Series(is_one_line, trials.index), "all")
    leaders = merits(about, trials).groupby([series, level], sort=False).idxmax()
    profile = pd.DataFrame({"option": series, "x": x, "y": scores}).loc[leaders]
    is_whole = pd.api.types.is_integer_dtype(x)
    axes = lines(profile, ALL_TRIALS | colours, is_by_epoch=is_whole, is_labelled=len(recommended) > 0)
    shade_range(axes, axis, values)
    paint = [(ALL_TRIALS | colours)[option].colour for option in trials["option"]]
    dots(axes, x, scores, paint, size=30 if is_one_line else 9, alpha=1 if is_one_line else 0.35, zorder=3)
    if not is_ordered:
        axes.set_xlim(-0.4, len(labels) - 0.6)
        step = math.ceil(len(labels) / 8)
        ticks = range(0, len(labels), step)
        axes.set_xticks(ticks, [short(label, 44 // len(ticks)) for label in labels[::step]])
    elif values.min() > 0 and (axis.log or values.max() > 12 * values.min()):
        log_scale(axes, "x")
    if is_ordered and is_whole and x.nunique() <= 6:
        axes.set_xticks(sorted(x.unique()))
    crop_failures(axes, profile["y"], about)
    for row in recommended:
        key = colours[str(findings.recommended)]
        label = f"{key.label} at {value_text(values[row])}" if about.compare and about.tune else value_text(values[row])
        point_out(axes, x[row], scores[row], f"{label} (recommended)", key.colour)
    best = value_text(values.iloc[int(trials["rank"].argmin())])
    alt = f"Validation {metric.noun} against {setting_name(name)}; the best trial has {best}."
    return panel(axes, alt, capital(setting_name(name)), metric.heading("Validation"))


def effects_figure(findings: Findings) -> Figure | None:
    effects, metric = findings.effects, findings.record.about.scoring
    if len(effects) < 2:
        return None
    axes, rows = row_axes([setting_name(name) for name in effects["setting"]]), np.arange(len(effects))
    axes.barh(rows, metric.scale * effects["effect"], height=0.55, color="#8fa3b8")
    axes.vlines(metric.scale * effects["noise"], rows - 0.38, rows + 0.38, INK, linewidth=1.6)
    axes.grid(visible=False, axis="y")
    caption = "A bar is what a setting's worst value loses to its best, with the other settings at their best"
    caption += ", on average over the options." if findings.record.about.compare else "."
    if findings.record.about.sampler != "grid":
        caption += " The search sampled: a value that it seldom tried can look worse than it is."
    if is_off_scale(findings.record.about, findings.record.trials).any():
        caption += " A diverged trial counts as the worst of the others, or as chance if that is worse."
    if effects["noise"].notna().any():
        caption += " The black tick is the standard deviation between seeds: a bar near it may be noise."
    if (findings.record.trials["status"] == "pruned").any():
        caption += " Pruned trials are left out, so a value that was always pruned is not counted."
    drawn = panel(
        axes, summary(findings) or "Each setting's effect.", metric.gap_heading(f"Validation {metric.noun} at stake")
    )
    return Figure("Which settings matter", caption, [drawn])


def progress_figure(findings: Findings, colours: Palette) -> Figure | None:
    about, trials = findings.record.about, drawn_trials(findings).sort_values("trial")
    if about.sampler == "grid" or len(trials) < 2 * trials["option"].nunique():
        return None  # a grid's order means nothing
    metric, scores = about.scoring, merits(about, unpruned(trials)).reindex(trials.index).groupby(trials["option"])
    so_far = (metric.sign * metric.scale * scores.cummax()).groupby(trials["option"]).ffill().dropna()
    steps = pd.DataFrame({"option": trials["option"], "x": scores.cumcount() + 1, "y": so_far}).loc[so_far.index]
    if (steps.groupby("option")["y"].nunique() == 1).all():
        return None
    corners = steps[~steps.duplicated(["option", "y"]) | ~steps.duplicated("option", keep="last")]
    axes = lines(corners, ALL_TRIALS | colours)
    for line in axes.lines:
        line.set(drawstyle="steps-post", marker="")
    (low, high), point = axes.get_ylim(), metric.scale * metric.point(about.data.chance)
    axes.set_ylim(min(low, high - point), high + point / 10)  # a gain of a tenth of a point should look small
    crop_failures(axes, so_far, about)
    alt = f"The best validation {metric.noun} so far reaches {metric.text(metric.sign * scores.max().max())}."
    drawn = lines_panel(
        axes, alt, "Trials of each option" if about.compare else "Trials", metric.heading("Best validation")
    )
    legend = [colours[option] for option in trials["option"].unique()] if about.compare else []
    legend += dagger_keys(about.compare, trials)
    caption = "The best trial so far. A long flat end means that more trials are unlikely to help."
    return Figure("Progress of the search", caption, [drawn], legend)
