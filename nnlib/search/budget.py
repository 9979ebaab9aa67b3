"""Fitting a search to its data's size. Costs are counted and not timed, so that it is the same on every machine."""

import math
from collections.abc import Mapping
from itertools import islice
from typing import Any

from nnlib.core import Settings
from nnlib.data import Dataset
from nnlib.data.splits import FOLDS
from nnlib.execution.costs import FLOPS_A_SECOND, Costs
from nnlib.search.definition.fields import Definition

Recipes = dict[str, dict[str, Any]]  # bundles of settings, by name

_A_SECOND = 1.2 * FLOPS_A_SECOND  # on two cores, which the rest of a study also needs
_USUAL_ROWS, _USUAL_SECONDS, _MOST_SECONDS = 4000, 50, 600
_ENOUGH_VALIDATION = 4000  # rows, over a trial's seeds
_PATIENT_SHARE = 0.7  # of the epochs, as a rule, before patience runs out
_FORGETTINGS = 5  # times that the first weights' share of an average must shrink by a factor of e
# What is given up as time gets short: recipes, seeds a trial, final seeds, and a share of the epochs that is kept.
_LADDER = (
    (100, 5, 10, 1),
    (6, 5, 10, 1),
    (4, 5, 10, 1),
    (4, 3, 10, 1),
    (4, 3, 5, 1),
    (4, 2, 5, 1),
    (3, 1, 5, 1),
    (3, 1, 3, 1 / 2),
    *((2, 1, 3, 2**-halvings) for halvings in range(1, 8)),
)


def usual_seconds(rows: int) -> float:
    return float(min(_USUAL_SECONDS * max(rows / _USUAL_ROWS, 1) ** 0.5, _MOST_SECONDS))


def within_budget(data: Dataset, recipes: Recipes, fixed: Mapping[str, Any], study: Definition) -> dict[str, Any]:
    """The fields of a study that tunes over the first of these recipes, and takes about its time on two cores."""
    costs, budget = Costs.of(data), _A_SECOND * (study.time or usual_seconds(len(data.train)))
    an_epoch = [costs.epoch_cost(Settings.of(**{**fixed, **recipe})) for recipe in recipes.values()]
    passes = 1 if data.folds == 1 else len(data.labels) / len(data.train) * data.folds  # each fold, and all rows
    passes *= _PATIENT_SHARE if "patience" in fixed else 1
    for count, most_seeds, final_seeds, share in _LADDER:
        epochs, tried = max(1, round(share * fixed["epochs"])), an_epoch[: max(count, study.trials or 0)]
        seeds = min(most_seeds, math.ceil(_ENOUGH_VALIDATION * FOLDS / len(data.train)))
        if passes * epochs * (seeds * (1 - 1 / FOLDS) * sum(tried) + final_seeds * sum(tried) / len(tried)) <= budget:
            break
    tune = {"recipe": dict(islice(recipes.items(), len(tried)))}
    fixed = {**fixed, "epochs": epochs}
    if (slowest := _slowest_average({**fixed, **study.fixed}, costs.rows)) < fixed.get("ema_decay", 0):
        fixed = {**fixed, "ema_decay": slowest}
    return {"tune": tune, "fixed": fixed, "seeds": seeds, "final_seeds": final_seeds}


def _slowest_average(fixed: Mapping[str, Any], rows: int) -> float:
    """The highest `ema_decay` that gets away from the untrained weights in the steps that there are."""
    settings = Settings.of(**{name: fixed[name] for name in ("epochs", "batch_size") if name in fixed})
    steps = settings.epochs * settings.steps_an_epoch(rows)
    return max(0.0, round(1 - _FORGETTINGS / steps, 3))
