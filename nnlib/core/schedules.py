"""How the learning rate changes. A schedule takes the progress of training, from 0 to 1, and gives a factor."""

from collections.abc import Callable

import numpy as np

from nnlib.core.algebra import Array, Integers
from nnlib.core.settings import Settings


def cosine(progress: Array) -> Array:
    return (1 + np.cos(np.pi * progress)) / 2


def cyclic(progress: Array) -> Array:
    """Four rises and falls, each twice as long as the last: RealMLP's coslog4."""
    return (1 - np.cos(2 * np.pi * np.log2(1 + 15 * progress))) / 2


SCHEDULES: dict[str, Callable[[Array], Array]] = {
    "constant": np.ones_like,
    "cosine": cosine,  # moves on once an epoch; the others, with every step
    "cosine_by_step": cosine,
    "linear": lambda progress: 1 - progress,
    "cyclic": cyclic,
}


def learning_rates(settings: Settings, steps: Integers, steps_an_epoch: int) -> Array:
    """The rate at each of these steps, counted from 0. Warm-up multiplies the schedule, and rises in equal steps."""
    all_steps = settings.epochs * steps_an_epoch
    progress = steps // steps_an_epoch / settings.epochs if settings.schedule == "cosine" else steps / all_steps
    factors = SCHEDULES[settings.schedule] if isinstance(settings.schedule, str) else settings.schedule.factors
    rates = settings.learning_rate * factors(np.minimum(progress, 1))
    return rates * np.minimum((steps + 1) / (settings.warmup * all_steps), 1) if settings.warmup else rates
