"""Random numbers that depend on a seed, a purpose and how many came before, and on nothing else."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, Self

import numpy as np

from nnlib.core.algebra import Array, Floats, Integers

Purpose = Literal["order", "dropout", "augment"]


@dataclass
class Random:
    """The generator SplitMix64. Its n-th number is a formula of n, so NumPy and the engine draw the very same ones."""

    start: int
    drawn: int = 0

    @classmethod
    def of(cls, seed: int, purpose: Purpose) -> Self:
        return cls(int.from_bytes(sha256(f"{seed} {purpose}".encode()).digest()[:7]))


def draw(position: Array) -> Array:
    """A number in 0..1 for each 64-bit position, by scrambling its bits."""
    bits = position * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int32(bits >> np.uint64(33)) * 2.0**-31


def uniform(random: Random, like: Floats, columns: int) -> Floats:
    """Numbers in 0..1, so many for each row of `like`."""
    first, count = random.start + random.drawn, len(like) * columns
    random.drawn += count
    return np.asarray(draw(np.arange(first, first + count, dtype=np.uint64)), np.float32).reshape(-1, columns)


def shuffle(rows: Integers, random: Random) -> None:
    """Fisher and Yates: each row changes places with itself or with one before it."""
    for last in range(len(rows)):
        other = int(draw(np.uint64(random.start + random.drawn + last)) * (last + 1))
        rows[last], rows[other] = rows[other], rows[last]
    random.drawn += len(rows)
