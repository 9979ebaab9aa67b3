"""Score against cost: the Pareto front and the trials recommended from it."""

from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes

from nnlib.analysis.effects import merits
from nnlib.analysis.wording import capital, count
from nnlib.common.records import About, StudyRecord
from nnlib.report.drawing.axes import new_axes, panel
from nnlib.report.drawing.marks import HEADROOM, dots, point_out
from nnlib.report.drawing.palette import Palette
from nnlib.report.drawing.scales import crop_failures, log_scale
from nnlib.report.drawing.style import FAINT, INK
from nnlib.report.page.blocks import Figure, Key


def rules(about: About) -> str:
    best, fastest, _ = about.scoring.recommendations
    return (
        f"The recommendations follow fixed rules, on validation alone. The {best} is the trial with the best "
        f"validation {about.scoring.noun}. The {fastest} has the lowest cost among the trials within "
        f"{_points(about, 1)} of it. The best balance is the trial on the Pareto front nearest the ideal corner, when "
        "validation error and the logarithm of cost are each scaled to 0..1 over the front's trials within "
        f"{_points(about, 10)} of the best. Cost is counted (the products' arithmetic, plus a charge for the other "
        "work), not timed, so that the search repeats exactly."
    )


def _points(about: About, number: int) -> str:
    metric = about.scoring
    return count(number, "point") if metric.is_percentage else metric.gap(number * metric.point(about.data.chance))


def front_figure(record: StudyRecord, colours: Palette) -> Figure | None:
    about, metric = record.about, record.about.scoring
    heading = metric.heading("Validation")
    trials, finals = (
        table.assign(y=metric.scale * table[metric.val], seconds=table["epoch_seconds"] * table["epochs_trained"])
        for table in (record.trials, record.finals)
    )
    front = trials[trials["on_front"].astype(bool)].sort_values("cost")
    if not record.about.trade_off or front.empty:
        return None
    axes = new_axes(headroom=HEADROOM)
    dots(axes, trials["cost"], trials["y"], FAINT)
    axes.step(front["cost"], front["y"], where="post", color=INK, linewidth=1)
    log_scale(axes, "x", is_large=True)
    crop_failures(axes, front["y"], about)
    _mark(axes, "cost", front, finals, colours)
    alt = f"Validation {metric.noun} against cost for {len(trials)} trials; {len(front)} form the Pareto front."
    panels = [panel(axes, alt, "Cost of training (FLOPs, with overhead)", heading)]
    caption = "No trial is both cheaper and better than one on the front."

    behind = merits(about, front).max() - merits(about, front)
    timed = front[behind <= 10 * metric.point(about.data.chance)].dropna(subset="seconds")
    if len(timed):
        axes = new_axes(headroom=HEADROOM)
        low, high = (timed[end] * timed["epochs_trained"] for end in ("epoch_seconds_low", "epoch_seconds_high"))
        axes.hlines(timed["y"], low, high, INK, linewidth=1)
        log_scale(axes, "x")
        _mark(axes, "seconds", timed, finals, colours)
        panels.append(panel(axes, "The top of the front against measured seconds.", "Training time (s)", heading))
        caption += (
            " (a) The trials, but for any far from the front, against the counted cost that steered the search. "
            f"(b) The front's trials within {_points(about, 10)} of the best, against the time of one "
            "network; bars span the seeds."
        )
    keys = [Key("trial", FAINT), Key("Pareto front", INK), *(colours[option] for option in finals["option"])]
    return Figure(f"{capital(metric.noun)} against cost", caption, panels, [replace(key, is_dot=True) for key in keys])


def _mark(axes: Axes, x: str, front: pd.DataFrame, finals: pd.DataFrame, colours: Palette) -> None:
    dots(axes, front[x], front["y"], INK, zorder=3)
    finals = finals[["trial", "option"]].merge(front[["trial", x, "y"]])  # where their trials are
    dots(axes, finals[x], finals["y"], [colours[option].colour for option in finals["option"]], size=80, zorder=2.5)
    for option, *place in finals[["option", x, "y"]].itertuples(index=False):
        if (key := colours[option]).is_recommended:
            point_out(axes, place[0], place[1], key.text, key.colour)
