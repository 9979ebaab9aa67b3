"""What one network's curves say."""

import numpy as np

from nnlib.analysis.causes import network_cause
from nnlib.analysis.estimates import Estimate, Sample, binomial_interval, score
from nnlib.analysis.sentences import cautions
from nnlib.analysis.trends import Trend
from nnlib.analysis.wording import Printed, count, last_epochs
from nnlib.common.metrics import ACCURACY
from nnlib.common.records import NetworkRecord


def network_answer(record: NetworkRecord) -> str:
    metric = record.scoring
    if record.diverged:
        return f"The network diverged, and has no {metric.noun} to report."
    return (
        f"The network reaches {metric.phrase(metric.text(record.score))} "
        f"(95% interval {' to '.join(map(metric.text, _interval(record)))}) after {count(record.epoch, 'epoch')}."
    )


def score_text(record: NetworkRecord) -> str:
    metric = record.scoring
    return f"Test {metric.noun} {f'{record.score:.2%}' if metric.is_percentage else metric.text(record.score)}"


def network_cautions(record: NetworkRecord) -> list[str]:
    said = [
        network_cause(record),
        cautions.constant_answer(record.data, record.scoring),
        cautions.missed_classes(record.data, record.errors),
    ]
    if estimate := _estimate(record):
        said.append(cautions.few_rows(record.data, estimate))
    said += [cautions.absent_classes(record), cautions.repeated_rows(record, "the network", record.predictions)]
    return list(filter(None, [*said, cautions.refit(record)]))


def is_binomial(record: NetworkRecord) -> bool:
    """Whether its score is a count of independent rows."""
    return record.scoring is ACCURACY and not Sample(scored=record.scored).is_grouped


def _estimate(record: NetworkRecord) -> Estimate | None:
    if record.scored is None or record.predictions is None or is_binomial(record):
        return None
    terms = record.scoring.terms(record.predictions[None], record.scored.labels)
    return score(terms, Sample(record.scoring, record.scored))


def _interval(record: NetworkRecord) -> tuple[float, float]:
    if estimate := _estimate(record):
        return estimate.interval
    rows = record.data.test_rows
    low, high = binomial_interval(np.round(record.score * rows), np.array(rows))
    return float(low), float(high)


def convergence(record: NetworkRecord) -> str:
    """A plain statement. It advises no settings, but after divergence: these curves are of the test rows."""
    curves, metric, data = record.curves, record.scoring, record.data
    if record.diverged:
        epoch = int(np.isfinite(curves["train_loss"]).sum()) + 1
        return f"It did not converge: the loss blew up in epoch {epoch}. A lower learning rate should be stable."
    if record.best_epoch:
        return f"Validation rows chose that epoch, out of the {len(curves):,} that were trained."
    trend = Trend.of(curves[["train_loss", "test_loss", metric.test]], metric, data.chance)
    late = f"over {last_epochs(trend.late_epochs)}"
    swing = float(np.ptp(trend.score[-1 - trend.late_epochs :]))
    if not trend.left_chance(data.test_rows):
        return f"It did not converge: {metric.noun} never left chance ({metric.text(data.chance)})."
    if len(curves) < 3:
        return "That is too few epochs to say whether it converged."
    printed, before, after = Printed(metric, record.score), trend.score[-1 - trend.late_epochs], trend.score[-1]
    if trend.is_improving() and printed.difference(after, before) > 0:
        moved = f"{'rose' if metric.sign > 0 else 'fell'} from {printed.score(before)} to {printed.score(after)}"
        return f"It has not converged: {metric.noun} still {moved} {late}."
    if trend.is_overfitting():
        return f"It converged, then began to overfit: test loss rose after epoch {trend.best_epoch}."
    if swing > (2 + 100 / data.test_rows) * metric.point(data.chance):
        return f"It has not converged: {metric.noun} swung by {metric.gap(swing)} {late}."
    level = f"{metric.noun} stayed within {printed.bound(swing)}" if swing else f"{metric.noun} did not change"
    if trend.late_loss_fall > max(0.05 * trend.loss[-1], 0.01):
        state = "was still falling" if trend.best_epoch == len(curves) else "had not settled"
        return f"It has not quite converged: {level} {late}, but test loss {state}."
    return f"It converged: {level} {late}."
