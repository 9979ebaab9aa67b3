"""The verdict as a table and as a figure."""

import numpy as np
import pandas as pd

from nnlib.analysis import Findings
from nnlib.analysis.wording import capital, count, named, percent, seconds_text, setting_name
from nnlib.report.blocks import Column, Figure, Panel, Table
from nnlib.report.canvas import GREY, dots, panel, row_axes
from nnlib.report.cells import formatted, intervals, percents, setting_column
from nnlib.report.palette import Palette

MOST_DRAWN = 24


def drawn_options(findings: Findings) -> pd.DataFrame:
    """The most accurate options, as many as a figure can hold, in the study's order."""
    options = findings.options
    return options[options["test_accuracy"].rank(ascending=False, method="first") <= MOST_DRAWN]


def option_heading(findings: Findings) -> str:
    return capital(", ".join(map(setting_name, findings.record.about.compare))) or "Recommendation"


def options_table(findings: Findings, colours: Palette) -> Table:
    record, options = findings.record, findings.options
    columns = [
        Column(option_heading(findings), [colours[option].label for option in options["option"]], is_numeric=False),
        Column("Test accuracy (%)", percents(options["test_accuracy"])),
        Column("95% interval", intervals(options)),
        Column("Training time (s)", list(map(seconds_text, options["seconds"]))),
        Column("Parameters", formatted(options["params"], ",.0f")),
    ]
    caption = (
        f"Means of {count(record.about.final_seeds, 'final seed')} on {record.about.data.test_rows:,} test rows. "
        "Time is the processor time that the median seed took to train."
    )
    if options["memory"].max() >= 1e7:
        columns.append(Column("Memory (MB)", formatted(options["memory"] / 1e6, ",.1f")))
        caption += " Memory is an estimate of its peak, without the data."
    if options["diverged_seeds"].any():
        columns.append(Column("Diverged seeds", formatted(options["diverged_seeds"], ".0f")))
    columns += [setting_column(name, record.finals[name]) for name in record.about.tune]
    if record.about.tune:
        caption += " The settings on the right were chosen on validation."
    if is_contest := len(options) > 1:
        caption += " Bold rows are not shown to be worse than the top one."
    swatches = [colours[option].colour for option in options["option"]]
    return Table("The finals", caption, columns, swatches, bold=list(options["best"] & is_contest))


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
        caption += f" Figures show the {len(options)} most accurate of {len(findings.options)} options."
    panels = [accuracy_panel(findings, colours), _gap_panel(options, colours)]
    return Figure("Test accuracy, and whether the differences are real", caption, panels)


def accuracy_panel(findings: Findings, colours: Palette, title: str = "") -> Panel:
    options = drawn_options(findings)
    axes, rows = row_axes(list(options["option"]), title), np.arange(len(options))
    paint = [colours[option].colour for option in options["option"]]
    seeds = np.array([findings.record.correct[option].mean(axis=1) for option in options["option"]])
    each = seeds.shape[1]
    dots(axes, 100 * seeds.ravel(), rows.repeat(each) + 0.24, np.repeat(paint, each), size=7, alpha=0.45)
    axes.hlines(rows, 100 * options["low"], 100 * options["high"], paint, linewidth=2)
    dots(axes, 100 * options["test_accuracy"], rows, paint, size=42, zorder=3)
    scores = ", ".join(f"{row.option} {percent(row.test_accuracy)}" for row in options.itertuples())  # type: ignore[arg-type]
    return panel(axes, f"Test accuracy with 95% intervals: {scores}.", "Test accuracy (%)")


def _gap_panel(options: pd.DataFrame, colours: Palette) -> Panel:
    axes, rows = row_axes(list(options["option"])), np.arange(len(options))
    paint = [colours[option].colour for option in options["option"]]
    gaps, margins = -100 * options["behind"], 100 * options["behind_margin"]
    axes.axvline(0, color=GREY, linewidth=0.9)
    axes.hlines(rows, gaps - margins, gaps + margins, paint, linewidth=2)
    dots(axes, gaps, rows, paint, size=42, zorder=3)
    is_open = (options["best"] & (margins > 0)).to_numpy()
    dots(axes, gaps[is_open], rows[is_open], "white", size=14, zorder=4)
    alt = f"Each option's distance from the top one. Of these, {(~options['best']).sum()} lie clearly below it."
    return panel(axes, alt, "Difference from the top (points)")


def speed_table(findings: Findings, colours: Palette) -> Table | None:
    if findings.speed is None or len(findings.options) < 2:
        return None
    speed = findings.speed.table
    is_never = np.isinf(speed["epochs"])
    columns = [
        Column(option_heading(findings), list(speed["option"]), is_numeric=False),
        Column("Seeds that reach it", [f"{row.reached} of {row.seeds}" for row in speed.itertuples()]),
        Column("Epochs", list(np.where(is_never, "never", formatted(speed["epochs"], ".0f")))),
        Column("Time (s)", list(np.where(is_never, "never", speed["seconds"].map(seconds_text)))),
    ]
    caption = "The median seed, counting those that never get there."
    if not findings.record.about.target:
        caption += " The target is set a little below the top option's accuracy."
    swatches = [colours[option].colour for option in speed["option"]]
    return Table(f"Time to reach {100 * findings.speed.target:g}% test accuracy", caption, columns, swatches)
