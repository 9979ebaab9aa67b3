"""The one statistical test: a mean over seeds and test rows, both of which are samples."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

ALPHA = 0.05
SEED_BUDGETS = (10, 20, 30, 50, 100)


@dataclass(frozen=True)
class Estimate:
    """An accuracy, or a difference of two, and what its uncertainty is made of."""

    mean: float
    seeds: int
    rows: int
    seed_variance: float  # of the seeds' means; 0 with one seed, where it cannot be measured
    row_variance: float  # of the rows' means
    residual_variance: float  # of what neither the seed nor the row explains
    alpha: float

    @property
    def margin(self) -> float:
        """Half the width of the confidence interval."""
        return self.margin_with(self.seeds)

    @property
    def is_significant(self) -> bool:
        return abs(self.mean) > self.margin

    def margin_with(self, seeds: int) -> float:
        """The margin to expect from this many seeds, on the same test rows."""
        # A row's mean carries the residual noise of its seeds, which more seeds average away.
        row_variance = self.row_variance - self.residual_variance * (1 / self.seeds - 1 / seeds)
        seed_term, row_term = self.seed_variance / seeds, max(row_variance, 0) / self.rows
        variance = seed_term + row_term
        if variance < 1e-15:  # every row agrees: bound the share of unseen rows that might not, as Clopper-Pearson do
            return float(1 - (self.alpha / 2) ** (1 / self.rows))
        freedom = variance**2 / (seed_term**2 / max(seeds - 1, 1) + row_term**2 / max(self.rows - 1, 1))
        return critical_t(freedom, self.alpha) * float(np.sqrt(variance))

    def seeds_to_settle(self) -> int | None:
        """How many seeds would make a difference of this size significant, if a reasonable number would."""
        return next((n for n in SEED_BUDGETS if n > self.seeds and self.margin_with(n) < abs(self.mean)), None)


def accuracy(correct: NDArray[np.bool_]) -> Estimate:
    """From correct[seed, row]."""
    return _estimate(correct.astype(np.float64), ALPHA)


def difference(first: NDArray[np.bool_], second: NDArray[np.bool_], options: int) -> Estimate:
    """`first` minus `second`, paired by seed and by row, as one of all the pairs among so many options."""
    return _estimate(np.subtract(first, second, dtype=np.float64), alpha_for_pairs(options))


def alpha_for_pairs(options: int) -> float:
    """Bonferroni's correction."""
    return ALPHA / max(options * (options - 1) // 2, 1)


def critical_t(freedom: float, alpha: float) -> float:
    return float(stdtrit(freedom, 1 - alpha / 2))


def _estimate(scores: NDArray[np.float64], alpha: float) -> Estimate:
    seeds, rows = scores.shape
    seed_means, row_means = scores.mean(axis=1), scores.mean(axis=0)
    mean = float(seed_means.mean())
    residuals = scores - seed_means[:, None] - row_means + mean
    return Estimate(
        mean=mean,
        seeds=seeds,
        rows=rows,
        seed_variance=float(seed_means.var(ddof=1)) if seeds > 1 else 0.0,
        row_variance=float(row_means.var(ddof=1)) if rows > 1 else 0.0,
        residual_variance=float(np.square(residuals).sum()) / max((seeds - 1) * (rows - 1), 1),
        alpha=alpha,
    )
