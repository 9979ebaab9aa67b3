"""The note on training that ended too soon."""

from collections.abc import Iterator

from nnlib.analysis.advice.notes import Diagnosis, rerun, worthwhile
from nnlib.analysis.causes import study_causes
from nnlib.analysis.trends import validation_trends
from nnlib.analysis.wording import last_epochs, named
from nnlib.common.records import StudyRecord

_LEAST_GAIN = 1  # points, over the last quarter of the epochs
_MOST_EPOCHS = 1000


def still_improving(record: StudyRecord) -> Iterator[Diagnosis]:
    about, metric = record.about, record.about.scoring
    if "epochs" not in about.fixed or about.fixed.get("stop_epoch") not in ("none", None):
        return
    if (epochs := 4 * int(about.fixed["epochs"])) > _MOST_EPOCHS or "stop_epoch" in about.compare | about.tune:
        return
    unstable = {name for name, cause in study_causes(record).items() if cause.wants_lower_rate}  # their rises are luck
    trends = {name: trend for name, trend in validation_trends(record).items() if name not in unstable}
    rising = {name: trend.late_gain for name, trend in trends.items() if trend.late_loss_fall > 0.02 * trend.loss[-1]}
    if gains := worthwhile(record, rising, _LEAST_GAIN):
        steepest = trends[max(gains, key=gains.__getitem__)]
        text = (
            f"Validation {metric.noun} was still {'rising' if metric.sign > 0 else 'falling'} "
            f"at the end for {named(about, *gains)}, by {'up to ' if len(gains) > 1 else ''}"
            f"{metric.gap(steepest.late_gain)} over {last_epochs(steepest.late_epochs)}."
        )
        yield Diagnosis("Still improving", text, rerun(about, "--set", f"epochs={epochs}"), tuple(gains))
