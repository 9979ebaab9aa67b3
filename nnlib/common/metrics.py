"""What a score is. The search and the store know a metric only by what stands here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    name: str
    sign: int  # 1 where higher is better, -1 where lower is
    perfect: float

    @property
    def direction(self) -> str:
        """In Optuna's words."""
        return "maximize" if self.sign > 0 else "minimize"

    def directions(self, trade_off: bool) -> list[str]:
        """Of a search: the score's and, in a trade-off, the cost's."""
        return [self.direction, "minimize"] if trade_off else [self.direction]

    def towards(self, direction: str, score: float) -> float:
        """The score for an Optuna study of this direction: accuracy, or the error rate if that one minimises."""
        return score if direction == self.direction else self.perfect - score


ACCURACY = Metric("accuracy", 1, 1.0)
METRICS = {metric.name: metric for metric in [ACCURACY]}
