"""Choosing the finals, from validation alone."""

from collections.abc import Sequence

import numpy as np

from nnlib.search.space import Space
from nnlib.store.trials import Trial, best_of, by_option, pareto_front

MOST_ACCURATE = "most accurate"
_CLOSE = 0.01  # "within a point"
_SERIOUS = 0.10  # a network further behind than this is no candidate for the best balance, however cheap


def choose(space: Space, trials: Sequence[Trial], *, trade_off: bool) -> dict[str, Trial]:
    """The trial behind each final, under the final's name."""
    if trade_off:
        return recommend(trials)
    if space.tune and not space.compare:
        return {MOST_ACCURATE: best_of(trials)}
    rivals = by_option(trials)
    return {option: best_of(rivals[option]) for option in space.options if option in rivals}


def recommend(trials: Sequence[Trial]) -> dict[str, Trial]:
    """The three recommendations of a trade-off search. A trial that earns several carries all their names."""
    front = pareto_front(trials)

    def within(gap: float) -> list[Trial]:
        return [trial for trial in front if front[-1].merit - trial.merit <= gap + 1e-9]

    picks = {
        MOST_ACCURATE: front[-1],
        "fastest within a point": within(_CLOSE)[0],
        "best balance": _nearest_the_ideal(within(_SERIOUS)),
    }
    return {", ".join(name for name, pick in picks.items() if pick is trial): trial for trial in picks.values()}


def _nearest_the_ideal(front: Sequence[Trial]) -> Trial:
    points = np.array([(-trial.merit, np.log(trial.cost)) for trial in front])
    span = np.ptp(points, axis=0)
    scaled = (points - points.min(axis=0)) / np.where(span > 0, span, 1)
    return front[int(np.linalg.norm(scaled, axis=1).argmin())]
