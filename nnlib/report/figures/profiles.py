"""The validation score against each setting: a line over numbers, and a dot plot over names."""

from dataclasses import replace

import pandas as pd

from nnlib.analysis import Findings
from nnlib.analysis.effects import is_numeric, levels, merits
from nnlib.analysis.wording import capital, setting_name, value_text
from nnlib.report.drawing.axes import panel, row_axes
from nnlib.report.drawing.lines import lines
from nnlib.report.drawing.marks import BAND_KEY, dots, highlight_row, point_out
from nnlib.report.drawing.palette import Palette
from nnlib.report.drawing.scales import crop_failures, log_scale
from nnlib.report.drawing.stated_range import SHADE_KEY, dagger_keys, is_beyond, shade_range
from nnlib.report.figures.finals import MOST_DRAWN
from nnlib.report.figures.tuning import ALL_TRIALS, drawn_trials
from nnlib.report.page.blocks import Figure, Panel


def settings_figure(findings: Findings, colours: Palette) -> Figure | None:
    about, trials, colours = findings.record.about, drawn_trials(findings), ALL_TRIALS | colours
    names = [name for name in about.tune if trials[name].nunique() > 1]
    if not about.tune and len(about.compare) == 1 and len(trials) > 2:  # the options themselves may lie along an axis
        names = [name for name in about.compare if is_numeric(trials[name])]
    if not names:
        return None
    numeric = [name for name in names if is_numeric(trials[name])]
    panels = [
        (_line if name in numeric else _dot_plot)(findings, trials.dropna(subset=name), name, colours) for name in names
    ]
    caption = f"A dot is one {'trial' if about.tune else 'option'}, averaged over its seeds."
    if any(trials.duplicated(["option", name]).any() for name in names):
        marks = ["lies on a line"] * bool(numeric) + ["has a large dot"] * (numeric != names)
        whose = "Each option's" if about.compare else "The"
        where = "at each value" if all(about.tune[name].values for name in names) else "at or around each value"
        caption += f" {whose} best trial {where} {' or '.join(marks)}."
    scores = about.scoring.scale * trials[about.scoring.val]
    views = [(one.axes.yaxis if name in numeric else one.axes.xaxis) for name, one in zip(names, panels, strict=True)]
    if not all(scores.between(*view.get_view_interval()).all() for view in views):
        caption += " The worst are off the scale."
    if any(trials[name].nunique() > MOST_DRAWN for name in names if name not in numeric):
        caption += f" Of a setting's named values, the best {MOST_DRAWN} are shown."
    if (trials["status"] == "pruned").any():
        caption += " Pruned trials are shown at the score that they had when they were stopped."
    legend = [colours[option] for option in trials["option"].unique()] if about.compare and about.tune else []
    legend += dagger_keys(about.compare, trials) if legend else []
    if numeric != names and len(_recommended(findings, trials)):
        legend.append(replace(BAND_KEY, label="recommended value"))
    if any(is_beyond(axis, trials[name]).any() for name, axis in (about.tune or about.compare).items()):
        legend.append(SHADE_KEY)
    subject = "each setting" if len(names) > 1 else setting_name(names[0])
    return Figure(f"Validation {about.scoring.noun} against {subject}", caption, panels, legend)


def _line(findings: Findings, trials: pd.DataFrame, name: str, colours: Palette) -> Panel:
    about, recommended = findings.record.about, _recommended(findings, trials)
    axis, metric, is_one_line = (about.compare | about.tune)[name], about.scoring, not about.tune
    values, scores = trials[name], metric.scale * trials[metric.val]
    series = trials["option"].mask(pd.Series(is_one_line, trials.index), "all")
    leaders = merits(about, trials).groupby([series, levels(values, axis, bins=8)], sort=False).idxmax()
    profile = pd.DataFrame({"option": series, "x": values, "y": scores}).loc[leaders]
    is_whole = pd.api.types.is_integer_dtype(values)
    axes = lines(profile, colours, is_by_epoch=is_whole, is_labelled=len(recommended) > 0)
    shade_range(axes, axis, values)
    paint = [colours[option].colour for option in trials["option"]]
    dots(axes, values, scores, paint, size=30 if is_one_line else 9, alpha=1 if is_one_line else 0.35, zorder=3)
    if values.min() > 0 and (axis.log or values.max() > 12 * values.min()):
        log_scale(axes, "x")
    if is_whole and values.nunique() <= 6:
        axes.set_xticks(sorted(values.unique()))
    crop_failures(axes, profile["y"], about)
    for row in recommended:
        key = colours[str(findings.recommended)]
        label = f"{key.label} at {value_text(values[row])}" if about.compare and about.tune else value_text(values[row])
        point_out(axes, values[row], scores[row], f"{label} (recommended)", key.colour)
    return panel(axes, _alt(findings, trials, name), capital(setting_name(name)), metric.heading("Validation"))


def _dot_plot(findings: Findings, trials: pd.DataFrame, name: str, colours: Palette) -> Panel:
    """A row a value, the best at the top. Within a row, each option has its own height."""
    about, metric = findings.record.about, findings.record.about.scoring
    trials = trials.assign(label=trials[name].map(value_text), lane=trials["option"].factorize()[0])
    labels = list(trials.sort_values("rank")["label"].unique()[:MOST_DRAWN])
    trials = trials[trials["label"].isin(labels)]
    lanes, scores, rows = trials["lane"].max() + 1, metric.scale * trials[metric.val], trials["label"].map(labels.index)
    heights = rows + 0.7 * ((trials["lane"] + 0.5) / lanes - 0.5)
    paint = trials["option"].map(lambda option: colours[option].colour)
    is_busy = (len(about.tune) > 1 or lanes > 1) and len(labels) < 11  # then as tall as the panels of lines
    axes = row_axes(labels, capital(setting_name(name)), height=2.7 if is_busy else None)
    for row in _recommended(findings, trials):
        highlight_row(axes, rows[row])
        paint[row] = colours[str(findings.recommended)].colour
    leaders = merits(about, trials).groupby([trials["option"], rows]).idxmax()
    dots(axes, scores, heights, paint, size=9, alpha=0.35, zorder=2)
    dots(axes, scores.loc[leaders], heights.loc[leaders], paint.loc[leaders], size=36, zorder=3)
    crop_failures(axes, scores.loc[leaders], about, "x")
    return panel(axes, _alt(findings, trials, name), metric.heading("Validation"))


def _recommended(findings: Findings, trials: pd.DataFrame) -> "pd.Index[int]":
    finals = findings.record.finals
    return trials.index[trials["trial"].isin(finals["trial"][finals["option"] == findings.recommended])]


def _alt(findings: Findings, trials: pd.DataFrame, name: str) -> str:
    best = value_text(trials[name].iloc[int(trials["rank"].argmin())])
    return f"Validation {findings.record.about.scoring.noun} against {setting_name(name)}; the best trial has {best}."
