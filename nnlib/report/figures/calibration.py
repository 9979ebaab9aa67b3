"""The reliability diagram."""

from nnlib.analysis.calibration import calibration
from nnlib.common.records import StudyRecord
from nnlib.report.drawing.axes import new_axes, panel
from nnlib.report.drawing.labels import short
from nnlib.report.drawing.marks import dots
from nnlib.report.drawing.style import GREY
from nnlib.report.page.blocks import Figure


def calibration_figure(record: StudyRecord, colour: str) -> Figure | None:
    classes, predictions = record.about.data.classes, record.model_predictions
    if not classes or record.scored is None or predictions is None:
        return None
    found = calibration(predictions, record.scored, classes)
    bins, x, y = found.bins, "Confidence in the predicted class", "Share that is right"
    if found.event is not None:
        x, y = f"Probability given to “{short(found.event, 16)}”", f"Share that is “{short(found.event, 16)}”"
    reliability, counts, stated = new_axes(3.2), new_axes(3.2), bins["probability"]
    reliability.plot([0, 1], [0, 1], color=GREY, linewidth=1, dashes=(2, 2))
    reliability.vlines(stated, bins["low"], bins["high"], colour, alpha=0.45)
    dots(reliability, stated, bins["share"], colour, size=30, zorder=3)
    reliability.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    bars = counts.bar(bins["middle"], bins["rows"], found.bin_width, color=colour, alpha=0.75)
    counts.bar_label(bars, fmt="{:,.0f}", padding=2, size=7.5)
    counts.set(xlim=(-0.02, 1.02), ylim=(0, 1.1 * bins["rows"].max()))
    caption = (
        f"{found.summary} (a) The rows are binned by probability; well calibrated, each bin's 95% interval would "
        "mostly cross the dashes. (b) The rows in each bin."
    )
    panels = [
        panel(reliability, f"Reliability diagram. {found.summary}", x, y),
        panel(counts, "Rows by bin.", x, "Rows"),
    ]
    return Figure("Calibration of the probabilities", caption, panels)
