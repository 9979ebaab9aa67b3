"""The test score against the amount of training data."""

import pandas as pd

from nnlib.analysis import Findings
from nnlib.analysis.wording import count, settings_text
from nnlib.report.drawing.axes import panel
from nnlib.report.drawing.lines import lines
from nnlib.report.drawing.marks import dots
from nnlib.report.drawing.palette import Palette, palette
from nnlib.report.drawing.scales import crop_failures, log_scale
from nnlib.report.drawing.style import GREY
from nnlib.report.figures.finals import drawn_options
from nnlib.report.page.blocks import Figure, Key


def data_size_figure(findings: Findings, colours: Palette) -> Figure | None:
    """A line for each value of whatever else is compared."""
    record, about, metric = findings.record, findings.record.about, findings.record.about.scoring
    options = drawn_options(findings)
    finals = record.finals.set_index("option").loc[options["option"]].set_axis(options.index)
    if "train_share" not in about.compare or finals["train_share"].nunique() < 2:
        return None
    others = [name for name in about.compare if name != "train_share"]
    rows = about.data.train_rows if about.folds == 1 else record.test_rows * (1 - 1 / about.folds)
    points = metric.scale * options[[metric.test, "low", "high"]].rename(columns={metric.test: "y"})
    series = [settings_text({name: final[name] for name in others}) for _, final in finals.iterrows()]
    points = points.assign(x=(rows * finals["train_share"]).round(), option=pd.Series(series, options.index))
    keys = palette(series) if others else {"": Key("", GREY)}
    axes = lines(points, keys)
    if not others:
        dots(axes, points["x"], points["y"], [colours[one].colour for one in options["option"]], size=42, zorder=3)
    if points["x"].max() > 12 * points["x"].min() > 0:
        log_scale(axes, "x")
    if options["diverged_seeds"].any():
        crop_failures(axes, points["y"], about)
    caption = (
        f"Means of {count(about.final_seeds, 'seed')}, in a band of 95% intervals. Where a line has not levelled off "
        "by its right end, more rows would probably help."
    )
    title = f"Learning curve: test {metric.noun} by training rows"
    drawn = panel(axes, f"{title}.", "Training rows", metric.heading("Test"))
    return Figure(title, caption, [drawn], list(keys.values()) if others else [])
