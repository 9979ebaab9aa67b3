"""What the trials show as a whole: which settings matter, and how the search went."""

import numpy as np
import pandas as pd

from nnlib.analysis import Findings
from nnlib.analysis.effects import effects_summary, is_off_scale, merits, unpruned
from nnlib.analysis.wording import setting_name
from nnlib.report.drawing.axes import panel, row_axes
from nnlib.report.drawing.lines import lines, lines_panel
from nnlib.report.drawing.palette import Palette
from nnlib.report.drawing.scales import crop_failures
from nnlib.report.drawing.stated_range import dagger_keys
from nnlib.report.drawing.style import GREY, INK
from nnlib.report.figures.finals import MOST_DRAWN, drawn_options
from nnlib.report.page.blocks import Figure, Key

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
