"""All randomness derives from (seed, purpose, epoch), so training repeats however it is cut up or stacked."""

from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np

Purpose = Literal["weights", "order", "dropout", "augment"]
Generators = list[np.random.Generator]


def generators(seeds: Iterable[int], purpose: Purpose, epoch: int = 0) -> Generators:
    """One generator for each seed."""
    key = (get_args(Purpose).index(purpose), epoch)
    return [np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key))) for seed in seeds]
