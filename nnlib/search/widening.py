"""Deciding, from validation alone, whether a range should reach further."""

import math
from collections.abc import Sequence
from functools import partial

from nnlib.common.errors import InputError
from nnlib.common.records import Value
from nnlib.search.design import Design
from nnlib.search.space import Dimension, Side
from nnlib.search.trials import Result, best_of, by_option

_SIDES: tuple[Side, ...] = ("low", "high")
_EDGE = 0.1  # the share of a sampled range that counts as its edge


def widen(design: Design, dimension: Dimension, results: Sequence[Result]) -> Dimension:
    """The dimension, extended past each edge that scores as well as the best does, for any option.

    That covers a best value at the edge, and scores that all tie. Every option then gets the same range.
    """
    if dimension.low is None:
        return dimension
    finished = [result for result in results if not result.is_pruned]
    contests = list(by_option(finished).values()) if dimension.name in design.tune else [finished]
    for side in [side for side in _SIDES if any(_edge_holds_up(dimension, side, rivals) for rivals in contests)]:
        dimension = dimension.widened(side, partial(_is_valid, design, dimension.name))
    return dimension


def _edge_holds_up(dimension: Dimension, side: Side, rivals: Sequence[Result]) -> bool:
    margin = 0 if dimension.values else _EDGE
    low, high = (-math.inf, dimension.between(margin)) if side == "low" else (dimension.between(1 - margin), math.inf)
    at_edge = [result for result in rivals if low <= float(result.trial.params[dimension.name]) <= high]
    return bool(at_edge) and _ties(best_of(rivals), best_of(at_edge))


def _ties(best: Result, other: Result) -> bool:
    """Whether the gap is within two standard errors, paired by seed."""
    gaps = best.scores.accuracy[:, -1].astype(float) - other.scores.accuracy[:, -1]
    noise = gaps.std(ddof=1) / math.sqrt(len(gaps)) if len(gaps) > 1 else 0.0
    return bool(gaps.mean() <= 2 * noise + 1e-7)


def _is_valid(design: Design, name: str, value: Value) -> bool:
    try:
        for batch_norm in design.values_of("batch_norm"):  # which rules out a batch of one
            design.settings({name: value, "batch_norm": batch_norm})
    except InputError:
        return False
    return True
