"""How often does the verdict's test see a difference that is not there, and one that is?

python benchmarks/calibration.py [STUDIES]
"""

import sys
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from nnlib.analysis.estimates import Estimate, Sample, difference, split_inflation
from nnlib.common.influence import Array
from nnlib.common.metrics import METRICS
from nnlib.common.records import ScoredRows

SEEDS, ROWS, FOLDS, FEATURES = 10, 597, 5, 5
SKILL = 1.4  # standard deviations above a typical row's difficulty: about 92% accuracy


@dataclass(frozen=True)
class World:
    """A network gets a row right when its skill exceeds the row's difficulty, a standard normal with these parts."""

    name: str
    shared: float  # of the variance: rows that are hard for every option
    own: float  # rows that are hard for one option, whatever the seed; the rest is luck
    seed_spread: float  # the standard deviation of skill between seeds

    def study(self, random: np.random.Generator, skills: list[float]) -> NDArray[np.bool_]:
        """correct[option, seed, row], with new seeds and new test rows."""
        options = len(skills)
        difficulty = (
            np.sqrt(self.shared) * random.standard_normal(ROWS)
            + np.sqrt(self.own) * random.standard_normal((options, 1, ROWS))
            + np.sqrt(1 - self.shared - self.own) * random.standard_normal((options, SEEDS, ROWS))
        )
        luck = self.seed_spread * random.standard_normal((options, SEEDS, 1))
        return np.asarray(np.reshape(skills, (-1, 1, 1)) + luck > difficulty)


WORLDS = [
    World("seed noise dominates", shared=0.85, own=0.0, seed_spread=0.25),
    World("options err on different rows", shared=0.3, own=0.65, seed_spread=0.01),
    World("both", shared=0.6, own=0.25, seed_spread=0.12),
]


def false_differences(world: World, options: int, studies: int) -> float:
    """The share of studies of equally good options in which any pair is called different."""
    random = np.random.default_rng(0)
    return sum(_differs(world.study(random, [SKILL] * options)) for _ in range(studies)) / studies


def power(world: World, studies: int, standard_errors: float = 3) -> float:
    """The share of studies that find a true gap of so many true standard errors, in the right direction."""
    random = np.random.default_rng(1)
    handicap = 0.1
    for _ in range(3):  # the standard error moves a little with the gap, so approach it in steps
        gaps = [-np.diff(world.study(random, [SKILL, SKILL - handicap]).mean(axis=(1, 2))) for _ in range(studies)]
        handicap *= standard_errors * float(np.std(gaps) / np.mean(gaps))
    leads = (difference(*world.study(random, [SKILL, SKILL - handicap]), options=2) for _ in range(studies))
    return sum(lead.is_significant and lead.mean > 0 for lead in leads) / studies


def _differs(correct: NDArray[np.bool_]) -> bool:
    return any(difference(first, second, len(correct)).is_significant for first, second in combinations(correct, 2))


@dataclass(frozen=True)
class Table:
    """Ridge is really trained on each of two exchangeable halves of the features, so neither option is the better."""

    name: str
    rows: int
    signal: float  # the spread that each half gives the label, against noise of 1
    rare: float = 0.5  # the share of rows in the second class
    group: int = 1  # rows that share most of their features and of their noise

    def study(self, random: np.random.Generator) -> dict[tuple[str, str], Estimate]:
        """The first option's lead, for each metric and design."""
        groups = np.arange(self.rows) // self.group
        draws = random.standard_normal((2, self.rows, 2 * FEATURES + 1))
        draws = 0.8 * draws[0, groups] + 0.6 * draws[1]
        halves = np.stack(np.split(draws[:, 1:], 2, axis=1))
        values = draws[:, 0] + self.signal * draws[:, 1:].sum(axis=1) / np.sqrt(FEATURES)
        classes = (values > ndtri(1 - self.rare) * np.sqrt(1 + 2 * self.signal**2)).astype(int)
        folds = np.empty(self.rows // self.group, int)  # stratified, as far as groups allow
        folds[np.argsort(np.bincount(groups, classes), kind="stable")] = np.arange(len(folds)) % FOLDS
        fitted = _cross_fit(halves, np.stack([values, classes], axis=1), folds[groups], random)
        odds = 4 * (fitted[..., 1] - self.rare)  # the threshold that balanced class weights would give
        tasks = {"regression": (fitted[..., 0], values), "classification": (np.stack([0 * odds, odds], -1), classes)}
        leads = {}
        for metric, (count, rows) in product(METRICS.values(), [(1, folds[groups] == 0), (FOLDS, groups >= 0)]):
            predictions, labels = tasks[metric.task]
            first, second, twin = metric.terms(predictions[:, :, rows], labels[rows])
            sample = Sample(metric, ScoredRows(labels[rows], groups[rows]), split_inflation(count, 1 / FOLDS))
            leads[metric.name, "cross-fitted" if count > 1 else "a fifth held out"] = difference(
                first, second, 2, sample
            )
            if count == 1:
                leads[metric.name, "given test rows"] = difference(first, twin, 2, replace(sample, inflation=1))
        return leads


DESIGNS = ("given test rows", "a fifth held out", "cross-fitted")
TABLES = [
    Table("150 rows", 150, signal=1),
    Table("600 rows", 600, signal=1),
    Table("300 of pure noise", 300, signal=0),
    Table("600, a tenth in one class", 600, signal=0.5, rare=0.1),
    Table("600 in groups of 5", 600, signal=0.5, group=5),
]


def _cross_fit(halves: Array, targets: Array, folds: Array, random: np.random.Generator) -> Array:
    """[option, seed, row, target], each row from a fit to the other folds. A seed fits its own nine tenths of those.

    A third option is fitted to the first half and applied to the second: whatever the training rows, it is as good as
    the first, though it errs on other rows. That is the case of a given test file, whose split is not in question.
    """
    inputs = np.concatenate([halves, np.ones((2, len(folds), 1))], axis=2)[:, None]
    inputs, applied = inputs[[0, 1, 0]], inputs[[0, 1, 1]]
    fitted = np.empty((3, SEEDS, *targets.shape))
    for fold in range(FOLDS):
        seen = (inputs * ((random.random((3, SEEDS, len(folds))) < 0.9) & (folds != fold))[..., None]).swapaxes(2, 3)
        weights = np.linalg.solve(seen @ inputs + np.eye(FEATURES + 1), seen @ targets)
        fitted[:, :, folds == fold] = applied[:, :, folds == fold] @ weights
    return fitted


def trained(table: Table, studies: int) -> dict[str, list[float]]:
    """For each metric: the false differences in each design, and how many times as tight cross-fitting is."""
    random = np.random.default_rng(3)
    leads = [table.study(random) for _ in range(studies)]
    false = {key: float(np.mean([lead[key].is_significant for lead in leads])) for key in leads[0]}
    margin = {key: float(np.mean([lead[key].margin for lead in leads])) for key in leads[0]}
    return {
        name: [
            *(false[name, design] for design in DESIGNS),
            margin[name, "given test rows"] / margin[name, "cross-fitted"],
        ]
        for name in METRICS
    }


def _print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 2000
    _print_row("noise", "false differences, 2 options", "10 options", "a gap of 3 standard errors found")
    _print_row(*["---"] * 4)
    for world in WORLDS:
        shares = false_differences(world, 2, studies), false_differences(world, 10, studies), power(world, studies)
        _print_row(world.name, *(f"{share:.1%}" for share in shares))
    print()
    _print_row("metric", *DESIGNS, "times as tight")
    _print_row(*["---"] * 5)
    results = [trained(table, studies) for table in TABLES]
    for name in METRICS:
        *false, tighter = np.transpose([result[name] for result in results])
        _print_row(name, *(f"{min(one):.1%} to {max(one):.1%}" for one in false), f"{min(tighter):.2f} or more")
