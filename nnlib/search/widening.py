"""Deciding, from validation alone, whether a range should reach further."""

import math
from collections.abc import Sequence
from functools import partial

from nnlib.common.errors import InputError
from nnlib.common.records import Value
from nnlib.search.definition.space import Dimension, Side
from nnlib.search.plan import Plan
from nnlib.store.trials import Trial, best_of, by_option

_SIDES: tuple[Side, ...] = ("low", "high")
_EDGE = 0.1  # the share of a sampled range that counts as its edge


def widen(plan: Plan, dimension: Dimension, trials: Sequence[Trial]) -> Dimension:
    """The dimension, extended past each edge that scores as well as the best does, for any option.

    That covers a best value at the edge, and scores that all tie. Every option then gets the same range.
    """
    if dimension.low is None:
        return dimension
    finished = [trial for trial in trials if trial.status != "pruned" and dimension.name in trial.params]
    contests = list(by_option(finished).values()) if dimension.name in plan.space.tune else [finished]
    for side in [side for side in _SIDES if any(_edge_holds_up(dimension, side, rivals) for rivals in contests)]:
        dimension = dimension.widened(side, partial(_is_valid, plan, dimension.name))
    return dimension


def _edge_holds_up(dimension: Dimension, side: Side, rivals: Sequence[Trial]) -> bool:
    margin = 0 if dimension.values else _EDGE
    low, high = (-math.inf, dimension.between(margin)) if side == "low" else (dimension.between(1 - margin), math.inf)
    at_edge = [trial for trial in rivals if low <= float(trial.params[dimension.name]) <= high]
    return bool(at_edge) and _ties(best_of(rivals), best_of(at_edge))


def _ties(best: Trial, other: Trial) -> bool:
    """Whether the gap is within two standard errors, paired by seed."""
    gaps = best.curves.score[:, -1].astype(float) - other.curves.score[:, -1]
    noise = gaps.std(ddof=1) / math.sqrt(len(gaps)) if len(gaps) > 1 else 0.0
    return bool(abs(gaps.mean()) <= 2 * noise + 1e-7 * abs(best.score))


def _is_valid(plan: Plan, name: str, value: Value) -> bool:
    try:
        for batch_norm in plan.values_of("batch_norm"):  # which rules out a batch of one
            plan.settings({name: value, "batch_norm": batch_norm})
    except InputError:
        return False
    return True
