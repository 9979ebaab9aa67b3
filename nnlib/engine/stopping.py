"""Early stopping: the rule that chooses an epoch, for the mean of a trial's seeds or for one training."""

import math
from collections.abc import Callable, Iterable

from nnlib.core import Network, Settings
from nnlib.engine.training import Training

_ROUNDING = 3e-7  # of single precision: equal counts of right answers must tie


class EarlyStopping:
    """Watches validation, epoch by epoch. It prefers the best score, then the lowest loss, then the earliest epoch.

    `sign` is 1 where a higher score is better, and -1 where a lower one is.
    """

    def __init__(self, settings: Settings, sign: int) -> None:
        self._settings, self._sign = settings, sign
        self._merit, self._loss = -math.inf, math.inf
        self.epoch = self.best_epoch = 0

    @property
    def deadline(self) -> int:
        """The epoch at which training ends, unless a better one comes by then."""
        epochs, patience = self._settings.epochs, self._settings.patience
        return epochs if patience == "none" else min(epochs, max(self.best_epoch, 1) + patience)

    @property
    def is_over(self) -> bool:
        return self.epoch >= self.deadline

    def watch(self, scores: Iterable[float], losses: Iterable[float]) -> None:
        """The next epochs. Any that were trained after it was over change nothing."""
        for score, loss in zip(scores, losses, strict=True):
            if self.is_over:
                return
            self.epoch, merit = self.epoch + 1, self._sign * score
            is_tied = math.isclose(merit, self._merit, rel_tol=_ROUNDING)
            if self.epoch == 1 or (loss < self._loss if is_tied else merit > self._merit and math.isfinite(loss)):
                self.best_epoch, self._merit, self._loss = self.epoch, merit, loss


def train_to_best(
    training: Training, sign: int, threads: int = 1, on_epoch: Callable[[], object] = bool
) -> tuple[Network | None, int]:
    """The network as it was at the epoch that its scored rows prefer, and that epoch. None if it diverged at once."""
    stopping, network = EarlyStopping(training.settings, sign), None
    while not (stopping.is_over or training.diverged):
        training.advance(training.epoch + 1, threads=threads)
        stopping.watch(training.curves.score[-1:], training.curves.loss[-1:])
        if stopping.best_epoch == training.epoch and not training.diverged:
            network = training.network()
        on_epoch()
    return network, stopping.best_epoch
