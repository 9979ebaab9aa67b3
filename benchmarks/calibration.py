"""How often does the verdict's test see a difference that is not there, and one that is?

python benchmarks/calibration.py [STUDIES]
"""

import sys
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from nnlib.analysis.estimates import difference

SEEDS, ROWS = 10, 597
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


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 2000
    print("| noise | false differences, 2 options | 10 options | a gap of 3 standard errors found |")
    print("| --- | --- | --- | --- |")
    for world in WORLDS:
        shares = false_differences(world, 2, studies), false_differences(world, 10, studies), power(world, studies)
        print("|", " | ".join([world.name, *(f"{share:.1%}" for share in shares)]), "|")
