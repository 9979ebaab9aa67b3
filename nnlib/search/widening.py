"""Deciding, from validation alone, whether a range should reach further."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from nnlib.errors import InputError
from nnlib.records import Value
from nnlib.search.design import Design
from nnlib.search.space import Dimension, Side
from nnlib.search.trials import Result, best_of, by_option

_EDGE = 0.05  # the share of a sampled range that counts as its edge


def widen(design: Design, dimension: Dimension, results: Sequence[Result]) -> Dimension:
    """The dimension, extended on each side that any option asks for. All options then get the same one."""
    if dimension.low is None:
        return dimension
    finished = [result for result in results if not result.is_pruned]
    if _all_tie(dimension.name, finished):
        sides: set[Side] = {"low", "high"}
    else:
        contests = by_option(finished).values() if dimension.name in design.tune else [finished]
        sides = {side for rivals in contests for side in _edges(dimension, best_of(rivals))}
    for side in sorted(sides):
        dimension = dimension.widened(side, partial(_is_valid, design, dimension.name))
    return dimension


def _edges(dimension: Dimension, best: Result) -> list[Side]:
    value = float(best.trial.params[dimension.name])
    margin = 0 if dimension.values else _EDGE
    if value <= dimension.between(margin):
        return ["low"]
    return ["high"] if value >= dimension.between(1 - margin) else []


def _all_tie(name: str, results: Sequence[Result]) -> bool:
    """Whether the best scores of the setting's values lie within two standard errors of a difference."""
    best: dict[Value, Result] = {}
    for result in results:
        value = result.trial.params[name]
        best[value] = best_of([best.get(value, result), result])
    accuracy = np.array([result.scores.accuracy[:, -1] for result in best.values()], dtype=float)  # (value, seed)
    values, seeds = accuracy.shape
    noise = math.sqrt(2 * accuracy.var(axis=1, ddof=1).mean() / seeds) if seeds > 1 else 0.0
    return values > 1 and bool(np.ptp(accuracy.mean(axis=1)) <= 2 * noise)


def _is_valid(design: Design, name: str, value: Value) -> bool:
    try:
        design.checked(name, value)
    except InputError:
        return False
    return True
