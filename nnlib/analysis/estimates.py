"""The one statistical test: a mean of a metric's terms over seeds and test rows, both of which are samples."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import betaincinv, stdtrit

from nnlib.common.influence import Array
from nnlib.common.metrics import ACCURACY, Metric
from nnlib.common.records import ScoredRows, StudyRecord

ALPHA = 0.05


@dataclass(frozen=True)
class Sample:
    """What the terms are of."""

    metric: Metric = ACCURACY
    scored: ScoredRows | None = None
    inflation: float = 1  # of the rows' variance

    @classmethod
    def of(cls, record: StudyRecord) -> "Sample":
        about, data = record.about, record.about.data
        held_out = data.test_rows / (data.train_rows + data.test_rows) if data.held_out else 0
        test_share = 1 / about.folds if about.folds > 1 else held_out
        return cls(about.scoring, record.scored, split_inflation(about.folds, test_share))

    @property
    def is_grouped(self) -> bool:
        groups = self.scored.groups if self.scored else None
        return groups is not None and len(np.unique(groups)) < len(groups)

    def independent(self, terms: Array) -> Array:
        """One term for each group of rows that belong together, with the same mean for each seed."""
        if self.scored is None or self.scored.groups is None or not self.is_grouped:
            return terms
        groups, means = np.unique(self.scored.groups, return_inverse=True)[1], terms.mean(axis=1, keepdims=True)
        sums = np.array([np.bincount(groups, seed) for seed in terms - means])
        return np.asarray(means + sums * sums.shape[1] / len(groups))

    def freedom(self, deviations: Array) -> float:
        """Of the rows' variance: less where a rare class or a few outliers make most of it (Pan and Wall)."""
        rows, squares = len(deviations), deviations**2
        if (self.metric is ACCURACY and not self.is_grouped) or not squares.any():  # a count has no outliers
            return max(rows - 1, 1)
        return float(max(min(rows - 1, 2 * rows / ((squares / squares.mean()).var() or 1)), 1))

    def unseen(self, rows: int, alpha: float) -> float:
        """The margin where every row agrees: Clopper and Pearson's bound on the share of others that might not."""
        if self.metric.is_by_class and self.scored:
            rows = min(rows, np.unique(self.scored.labels, return_counts=True)[1].min())
        return float(1 - (alpha / 2) ** (1 / rows)) if self.metric.is_share else 0.0


_PLAIN = Sample()


@dataclass(frozen=True)
class Estimate:
    """A score, or a difference of two, and what its uncertainty is made of."""

    mean: float
    by_seed: tuple[float, ...]
    rows: int  # or groups of them
    seed_variance: float  # of the seeds' means; 0 with one seed, where it cannot be measured
    row_variance: float  # of the rows' means
    row_freedom: float
    residual_variance: float  # of what neither the seed nor the row explains
    alpha: float
    sample: Sample = field(repr=False, compare=False)

    @property
    def seeds(self) -> int:
        return len(self.by_seed)

    @property
    def interval(self) -> tuple[float, float]:
        """Of a score, within what its metric can be."""
        lowest, highest = sorted([self.sample.metric.worst, self.sample.metric.perfect])
        return float(max(self.mean - self.margin, lowest)), float(min(self.mean + self.margin, highest))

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
        seed_term, row_term = self.seed_variance / seeds, self.sample.inflation * max(row_variance, 0) / self.rows
        variance = seed_term + row_term
        if variance <= (1e-15 if self.sample.metric.is_share else 0):
            return self.sample.unseen(self.rows, self.alpha)
        freedom = variance**2 / (seed_term**2 / max(seeds - 1, 1) + row_term**2 / self.row_freedom)
        return critical_t(freedom, self.alpha) * float(np.sqrt(variance))


def score(terms: Array, sample: Sample = _PLAIN) -> Estimate:
    """From terms[seed, row]."""
    return _estimate(terms.astype(np.float64), sample, ALPHA)


def difference(first: Array, second: Array, options: int, sample: Sample = _PLAIN) -> Estimate:
    """By how much `first` is better, paired by seed and by row, as one of all the pairs among so many options."""
    gaps = sample.metric.sign * np.subtract(first, second, dtype=np.float64)
    return _estimate(gaps, sample, alpha_for_pairs(options))


def binomial_interval(events: Array, chances: Array) -> tuple[Array, Array]:
    """Clopper and Pearson's exact one, for the share of the chances that are events."""
    low = np.where(events > 0, betaincinv(events, chances - events + 1, ALPHA / 2), 0)
    return low, np.where(events < chances, betaincinv(events + 1, chances - events, 1 - ALPHA / 2), 1)


def split_inflation(folds: int, test_share: float) -> float:
    """Nadeau and Bengio's factor, for the luck of which rows were trained on. Folds share most of them."""
    return 1 + folds * test_share / (1 - test_share)


def alpha_for_pairs(options: int) -> float:
    """Bonferroni's correction."""
    return ALPHA / max(options * (options - 1) // 2, 1)


def critical_t(freedom: float, alpha: float) -> float:
    return float(stdtrit(freedom, 1 - alpha / 2))


def _estimate(terms: Array, sample: Sample, alpha: float) -> Estimate:
    scores = sample.independent(terms)
    seeds, rows = scores.shape
    seed_means, row_means = scores.mean(axis=1), scores.mean(axis=0)
    mean = float(seed_means.mean())
    residuals = scores - seed_means[:, None] - row_means + mean
    return Estimate(
        mean=mean,
        by_seed=tuple(seed_means.tolist()),
        rows=rows,
        seed_variance=float(seed_means.var(ddof=1)) if seeds > 1 else 0.0,
        row_variance=float(row_means.var(ddof=1)) if rows > 1 else 0.0,
        row_freedom=sample.freedom(row_means - mean),
        residual_variance=float(np.square(residuals).sum()) / max((seeds - 1) * (rows - 1), 1),
        alpha=alpha,
        sample=sample,
    )
