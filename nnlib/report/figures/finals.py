"""The verdict as a table and as a figure."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from nnlib.analysis import Findings
from nnlib.analysis.effects import is_off_scale
from nnlib.analysis.speed import target_text
from nnlib.analysis.wording import capital, count, duration, named, seconds_text, setting_name, value_text
from nnlib.common.metrics import ACCURACY
from nnlib.common.records import About
from nnlib.report.drawing.axes import panel, row_axes
from nnlib.report.drawing.marks import BAND_KEY, dots, highlight_row
from nnlib.report.drawing.palette import Palette
from nnlib.report.drawing.stated_range import dagger_keys
from nnlib.report.drawing.style import GREY
from nnlib.report.page.blocks import Column, Figure, Key, Panel, Table
from nnlib.report.page.cells import MISSING, formatted, interval_column, score_column, setting_column, verdict_marks

MOST_DRAWN = 24


def drawn_options(findings: Findings) -> pd.DataFrame:
    """The recommended option and the best, as many as a figure can hold, in the study's order."""
    options, metric = findings.options, findings.record.about.scoring
    merit = (metric.sign * options[metric.test]).mask(options["option"] == findings.recommended, np.inf)
    return options[merit.rank(ascending=False, method="first") <= MOST_DRAWN]


def _on_scale(about: About, options: pd.DataFrame) -> pd.DataFrame:
    is_off = is_off_scale(about, options)
    return options if is_off.all() else options[~is_off]


def option_heading(findings: Findings) -> str:
    return capital(", ".join(map(setting_name, findings.record.about.compare))) or "Recommendation"


def _option_column(findings: Findings, options: list[str], *, is_verdict: bool = False) -> Column:
    marks = [mark if mark == "recommended" or is_verdict else "" for mark in verdict_marks(findings, options)]
    return Column(option_heading(findings), options, is_numeric=False, marks=marks)


def options_table(findings: Findings, colours: Palette) -> Table:
    record, options, metric = findings.record, findings.options, findings.record.about.scoring
    columns = [
        _option_column(findings, list(options["option"]), is_verdict=True),
        score_column(metric.heading("Test"), metric, options[metric.test]),
        interval_column(metric, options),
        Column("Training time (s)", list(map(seconds_text, options["seconds"]))),
        Column("Parameters", formatted(options["params"], ",.0f")),
    ]
    caption = (
        f"Means of {count(record.about.final_seeds, 'final seed')} on {record.test_rows:,} test rows. "
        "Time is what the median seed took to train."
    )
    if metric is not ACCURACY and ACCURACY.test in options:
        columns.insert(3, score_column(ACCURACY.heading("Plain"), ACCURACY, options[ACCURACY.test]))
    if metric.sign < 0:
        caption += f" Lower {metric.noun} is better."
    if options["memory"].max() >= 1e7:
        columns.append(Column("Memory (MB)", formatted(options["memory"] / 1e6, ",.1f")))
        caption += " Memory is an estimate of its peak, without the data."
    if options["diverged_seeds"].any():
        columns.append(Column("Diverged seeds", formatted(options["diverged_seeds"], ".0f")))
    columns += [setting_column(name, record.finals[name]) for name in record.shown_settings]
    if record.chosen_on_validation:
        caption += (
            " The settings on the right" + ", bar the shape," * record.about.is_sized + " were chosen on validation"
        )
        caption += " among all rows; each fold was scored with its own." if record.about.folds > 1 else "."
    if is_contest := len(options) > 1:
        caption += " Bold rows are not shown to be worse than the top one."
    swatches = [colours[option].colour for option in options["option"]]
    return Table("The finals", caption, columns, swatches, bold=list(options["best"] & is_contest))


def lone_final(findings: Findings) -> str:
    """Where the table would have one row."""
    about, metric, final = findings.record.about, findings.record.about.scoring, findings.options.iloc[0]
    assert findings.model
    score, low, high = (findings.model.printed.score(final[name]) for name in (metric.test, "low", "high"))
    time = f" and trains in {duration(final['seconds'])}" if pd.notna(final["seconds"]) else ""
    diverged = f", of which {final['diverged_seeds']} diverged" if final["diverged_seeds"] else ""
    return (
        f"One such network has {count(final['params'], 'parameter')}{time}. Over {count(about.final_seeds, 'seed')}"
        f"{diverged}, it averages {metric.phrase(score)} (95% interval {low} to {high})."
    )


def verdict_figure(findings: Findings, colours: Palette) -> Figure | None:
    options, about = drawn_options(findings), findings.record.about
    if len(options) < 2:
        return None
    caption = (
        "(a) Each option's mean and 95% interval; the small dots are single seeds. "
        f"(b) Its distance from {named(about, findings.best[0])} on the same seeds and rows, with intervals corrected "
        "for the number of pairs. An interval that crosses zero (hollow mark) leaves the order open; "
        "this, not overlap in (a), is the test."
    )
    if len(options) < len(findings.options):
        caption += f" Figures show the {len(options)} best of {len(findings.options)} options."
    if len(_on_scale(about, options)) < len(options):
        caption += " Options with a diverged seed are off the scale."
    panels = [score_panel(findings, colours), _gap_panel(about, options, colours)]
    legend = row_keys(findings, colours)
    return Figure(f"Test {about.scoring.noun}, and whether the differences are real", caption, panels, legend)


def row_keys(findings: Findings, colours: Palette) -> list[Key]:
    """The legend of panels with a row an option."""
    record, is_marked = findings.record, any(key.is_recommended for key in colours.values())
    return [BAND_KEY] * is_marked + dagger_keys(record.about.compare, record.trials)


def _option_rows(options: pd.DataFrame, colours: Palette, title: str = "") -> Axes:
    keys = [colours[option] for option in options["option"]]
    axes = row_axes([key.label for key in keys], title)
    for row in np.flatnonzero([key.is_recommended for key in keys]):
        highlight_row(axes, int(row))
    return axes


def score_panel(findings: Findings, colours: Palette, title: str = "") -> Panel:
    assert findings.verdict
    options, metric = _on_scale(findings.record.about, drawn_options(findings)), findings.record.about.scoring
    axes, rows = _option_rows(options, colours, title), np.arange(len(options))
    paint = [colours[option].colour for option in options["option"]]
    seeds = np.array([findings.verdict.scores[option].by_seed for option in options["option"]])
    each = seeds.shape[1]
    dots(axes, metric.scale * seeds.ravel(), rows.repeat(each) + 0.24, np.repeat(paint, each), size=7, alpha=0.45)
    axes.hlines(rows, metric.scale * options["low"], metric.scale * options["high"], paint, linewidth=2)
    dots(axes, metric.scale * options[metric.test], rows, paint, size=42, zorder=3)
    scores = ", ".join(options["option"] + " " + options[metric.test].map(metric.text))
    return panel(axes, f"Test {metric.noun} with 95% intervals: {scores}.", metric.heading("Test"))


def _gap_panel(about: About, options: pd.DataFrame, colours: Palette) -> Panel:
    metric, options = about.scoring, _on_scale(about, options)
    axes, rows = _option_rows(options, colours), np.arange(len(options))
    paint = [colours[option].colour for option in options["option"]]
    gaps, margins = -metric.sign * metric.scale * options["behind"], metric.scale * options["behind_margin"]
    axes.axvline(0, color=GREY, linewidth=0.9)
    axes.hlines(rows, gaps - margins, gaps + margins, paint, linewidth=2)
    dots(axes, gaps, rows, paint, size=42, zorder=3)
    is_open = (options["best"] & (margins > 0)).to_numpy()
    dots(axes, gaps[is_open], rows[is_open], "white", size=14, zorder=4)
    alt = f"Each option's distance from the top one. Of these, {(~options['best']).sum()} are clearly worse."
    return panel(axes, alt, metric.gap_heading("Difference from the top"))


def speed_table(findings: Findings, colours: Palette) -> Table | None:
    if findings.speed is None or len(findings.options) < 2:
        return None
    speed = findings.speed.table
    is_never = np.isinf(speed["epochs"])
    columns = [
        _option_column(findings, list(speed["option"])),
        Column(
            f"Seeds that reach it, of {speed['seeds'].max()}", formatted(speed["reached"], "d"), is_higher_better=True
        ),
        Column("Epochs", list(np.where(is_never, "never", formatted(speed["epochs"], ".0f")))),
        Column("Time (s)", list(np.where(is_never, "never", speed["seconds"].map(seconds_text)))),
    ]
    caption = "The median seed, counting those that never get there."
    if findings.record.about.target is None:
        caption += " The target is set a little short of the top option's score."
    swatches = [colours[option].colour for option in speed["option"]]
    title = f"Time to reach {target_text(findings.record.about.scoring, findings.speed.target)}"
    return Table(title, caption, columns, swatches)


def folds_table(findings: Findings) -> Table | None:
    tuned, chosen = findings.record.chosen_on_validation, findings.record.fold_params
    if not (tuned and chosen):
        return None
    if len(chosen) == 1:
        folds = pd.DataFrame(next(iter(chosen.values())), columns=tuned)
        columns = [Column("Fold", formatted(folds.index + 1, "d")), *(setting_column(one, folds[one]) for one in tuned)]
        return Table("What each fold chose", "Each from its own validation rows.", columns)
    columns = [_option_column(findings, list(chosen))]
    for name in tuned:
        values = [[params.get(name, MISSING) for params in folds] for folds in chosen.values()]
        heading, cells = capital(setting_name(name)), [", ".join(map(value_text, row)) for row in values]
        are_numbers = all(type(value) in (int, float) for row in values for value in row)
        parts = [f"{heading}, fold {fold + 1}" for fold in range(len(values[0])) if are_numbers]
        columns.append(Column(heading, cells, is_numeric=False, parts=parts))
    return Table("What each fold chose", "In the folds' order, each from its own validation rows.", columns)
