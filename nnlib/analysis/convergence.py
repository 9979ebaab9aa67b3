"""What one network's curves say."""

import numpy as np
from scipy.special import betaincinv

from nnlib.analysis.estimates import ALPHA
from nnlib.analysis.trends import Trend, chance_ceiling
from nnlib.analysis.wording import count, last_epochs, percent, points
from nnlib.common.records import NetworkRecord


def network_answer(record: NetworkRecord) -> str:
    if record.diverged:
        return "The network diverged, and has no accuracy to report."
    rows, score = record.data.test_rows, record.curves["test_accuracy"].iloc[-1]
    right = round(score * rows)
    # Clopper and Pearson's exact interval.
    low = betaincinv(right, rows - right + 1, ALPHA / 2) if right else 0.0
    high = betaincinv(right + 1, rows - right, 1 - ALPHA / 2) if right < rows else 1.0
    return (
        f"The network reaches {percent(score)} test accuracy (95% interval {percent(low)} to {percent(high)}) "
        f"after {count(len(record.curves), 'epoch')}."
    )


def convergence(record: NetworkRecord) -> str:
    """A plain statement. It advises no settings, but after divergence: these curves are of the test rows."""
    curves = record.curves
    if record.diverged:
        epoch = int(np.isfinite(curves["train_loss"]).sum()) + 1
        return f"It did not converge: the loss blew up in epoch {epoch}. A lower learning rate should be stable."
    trend = Trend(*curves[["train_loss", "test_loss", "test_accuracy"]].to_numpy(float).T)
    late = f"over {last_epochs(trend.late_epochs)}"
    swing = float(np.ptp(trend.accuracy[-1 - trend.late_epochs :]))
    if trend.accuracy.max() <= chance_ceiling(record.data.chance, record.data.test_rows):
        return f"It did not converge: accuracy never left chance ({percent(record.data.chance)})."
    if len(curves) < 3:
        return "That is too few epochs to say whether it converged."
    if trend.is_improving():
        return f"It has not converged: accuracy still rose by {points(trend.late_gain)} {late}."
    if trend.is_overfitting():
        return f"It converged, then began to overfit: test loss rose after epoch {trend.best_epoch}."
    if swing > 0.02 + 1 / record.data.test_rows:
        return f"It has not converged: accuracy swung by {points(swing)} {late}."
    level = f"accuracy stayed within {points(swing)}" if swing else "accuracy did not change"
    if trend.late_loss_fall > max(0.05 * trend.loss[-1], 0.01):
        return f"It has not quite converged: {level} {late}, but test loss was still falling."
    return f"It converged: {level} {late}."
