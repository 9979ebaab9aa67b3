"""Choosing the finals, from validation alone."""

from collections.abc import Iterable, Sequence

import numpy as np

from nnlib.search.trials import Result, best_of, by_option

MOST_ACCURATE = "most accurate"
_CLOSE = 0.01  # "within a point"
_SERIOUS = 0.10  # a network further behind than this is no candidate for the best balance, however cheap


def best_of_each(options: Iterable[str], results: Sequence[Result]) -> dict[str, Result]:
    rivals = by_option(results)
    return {option: best_of(rivals[option]) for option in options if option in rivals}


def pareto_front(results: Iterable[Result]) -> list[Result]:
    """The trials that no other beats in both accuracy and cost, the cheapest first."""
    front: list[Result] = []
    for result in sorted(results, key=lambda result: (result.trial.cost, result.scores.rank)):
        if not result.is_pruned and (not front or result.scores.mean_accuracy > front[-1].scores.mean_accuracy):
            front.append(result)
    return front


def recommend(results: Sequence[Result]) -> dict[str, Result]:
    """The three recommendations of a trade-off search. A trial that earns several carries all their names."""
    front = pareto_front(results)
    top = front[-1].scores.mean_accuracy

    def within(gap: float) -> list[Result]:
        return [result for result in front if top - result.scores.mean_accuracy <= gap + 1e-9]

    picks = {
        MOST_ACCURATE: front[-1],
        "fastest within a point": within(_CLOSE)[0],
        "best balance": _nearest_the_ideal(within(_SERIOUS)),
    }
    return {", ".join(name for name, pick in picks.items() if pick is result): result for result in picks.values()}


def _nearest_the_ideal(front: Sequence[Result]) -> Result:
    points = np.array([(-result.scores.mean_accuracy, np.log(result.trial.cost)) for result in front])
    span = np.ptp(points, axis=0)
    scaled = (points - points.min(axis=0)) / np.where(span > 0, span, 1)
    return front[int(np.linalg.norm(scaled, axis=1).argmin())]
