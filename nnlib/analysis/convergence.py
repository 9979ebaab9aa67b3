"""What one network's curves say."""

import numpy as np
from scipy.special import betaincinv

from nnlib.analysis.diagnosis import Diagnosis
from nnlib.analysis.estimates import ALPHA
from nnlib.analysis.trends import Trend, chance_ceiling
from nnlib.analysis.wording import count, percent, points, rounded
from nnlib.records import NetworkRecord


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


def convergence(record: NetworkRecord) -> Diagnosis:
    """Whether it converged. The command is empty where there is nothing to try."""
    curves, rate = record.curves, float(record.settings["learning_rate"])

    def follow_up(setting: str, value: object) -> str:
        return f"{record.command} --set {setting}={value}" if record.command.startswith("nnlib train") else ""

    if record.diverged:
        epoch = int(np.isfinite(curves["train_loss"]).sum()) + 1
        text = f"It did not converge: the loss blew up in epoch {epoch}. A lower learning rate should be stable."
        return Diagnosis("Diverged", text, follow_up("learning_rate", rounded(rate / 10)))
    trend = Trend(*curves[["train_loss", "test_loss", "test_accuracy"]].to_numpy(float).T)
    longer, late = follow_up("epochs", 2 * len(curves)), count(trend.late_epochs, "epoch")
    if trend.accuracy.max() <= chance_ceiling(record.data.chance, record.data.test_rows):
        text = f"It did not converge: accuracy never left chance ({percent(record.data.chance)})."
        return Diagnosis("Never left chance", text, "")
    if len(curves) < 3:
        return Diagnosis("Too short", "That is too few epochs to say whether it converged.", follow_up("epochs", 10))
    if trend.is_improving():
        text = f"It has not converged: accuracy still rose by {points(trend.late_gain)} over the last {late}."
        return Diagnosis("Still improving", text, longer)
    if trend.is_overfitting():
        text = f"It converged, then began to overfit: test loss rose after epoch {trend.best_epoch}."
        return Diagnosis("Overfitting", text, "")
    swing = float(np.ptp(trend.accuracy[-1 - trend.late_epochs :]))
    if swing > 0.02 + 1 / record.data.test_rows:
        text = f"It has not settled: accuracy swung by {points(swing)} over the last {late}."
        return Diagnosis("Unsteady", text, follow_up("learning_rate", rounded(rate / 3)))
    return Diagnosis("Converged", f"It converged: over the last {late}, accuracy stayed within {points(swing)}.", "")
