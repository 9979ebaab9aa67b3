"""Choosing the finals, from validation alone."""

from collections.abc import Sequence

import numpy as np

from nnlib.common.metrics import METRICS
from nnlib.search.definition.space import Space
from nnlib.store.trials import Trial, best_of, by_option, pareto_front

_SERIOUS = 10  # points; a network further behind is no candidate for the best balance, however cheap


def choose(space: Space, trials: Sequence[Trial], chance: float, *, trade_off: bool) -> dict[str, Trial]:
    """The trial behind each final, under the final's name."""
    if trade_off:
        return recommend(trials, chance)
    if space.tune and not space.compare:
        return {METRICS[trials[0].metric].recommendations[0]: best_of(trials)}
    rivals = by_option(trials)
    return {option: best_of(rivals[option]) for option in space.options if option in rivals}


def counterpart(name: str, chosen: dict[str, Trial]) -> Trial:
    """Another search's choice for the final of this name. Its recommendations may coincide differently."""
    return chosen.get(name) or next(one for names, one in chosen.items() if name.split(", ")[0] in names.split(", "))


def recommend(trials: Sequence[Trial], chance: float) -> dict[str, Trial]:
    """The three recommendations of a trade-off search. A trial that earns several carries all their names."""
    front, metric = pareto_front(trials), METRICS[trials[0].metric]

    def within(points: int) -> list[Trial]:
        return [trial for trial in front if (front[-1].merit - trial.merit) / metric.point(chance) <= points + 1e-7]

    best, quick, balanced = metric.recommendations
    picks = {best: front[-1], quick: within(1)[0], balanced: _nearest_the_ideal(within(_SERIOUS))}
    return {", ".join(name for name, pick in picks.items() if pick is trial): trial for trial in picks.values()}


def _nearest_the_ideal(front: Sequence[Trial]) -> Trial:
    points = np.array([(-trial.merit, np.log(trial.cost)) for trial in front])
    span = np.ptp(points, axis=0)
    scaled = (points - points.min(axis=0)) / np.where(span > 0, span, 1)
    return front[int(np.linalg.norm(scaled, axis=1).argmin())]
