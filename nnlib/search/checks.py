"""Refusing a study that is wrong or too large, before anything is trained or written."""

import math
import re
from collections import Counter
from numbers import Real

from nnlib.common.errors import InputError, unknown
from nnlib.common.metrics import Metric
from nnlib.common.records import Value
from nnlib.core.settings import SETTINGS
from nnlib.search.definition import ROLES, WORDS, Definition, check_roles
from nnlib.search.space import MOST_OPTIONS, MOST_TRIALS, Dimensions, Range, grid_size

MOST_SEEDS = 1000


def check_names(study: Definition) -> None:
    if not (isinstance(study.name, str) and study.name.strip() and study.name.isprintable() and len(study.name) <= 100):
        raise InputError(f"A study's name is one line of 1 to 100 characters, not {study.name!r}.")
    if re.search(r"@\d+$", study.name):
        raise InputError(f"The name {study.name!r} would read as a revision. Leave out the @.")
    for field in WORDS:
        if not isinstance(words := getattr(study, field), str):
            raise InputError(f"{field} is text, not {words!r}.")
    check_roles(vars(study))
    named = Counter(name for role in ROLES for name in getattr(study, role))
    for name, roles in named.items():
        if name not in SETTINGS:
            raise unknown("setting", name, SETTINGS)
        if roles > 1:
            raise InputError(f"{name} can be compared, tuned or fixed, but only one of these.")
    if "hidden" in named and ("width" in named or "depth" in named):
        raise InputError("Give either hidden, or width and depth: they say the same thing.")


def check_numbers(study: Definition) -> None:
    counts = {
        "seed": (study.seed, 0, 2**32 - 1),
        "seeds": (study.seeds, 1, MOST_SEEDS),
        "final_seeds": (study.final_seeds, 1, MOST_SEEDS),
        "trials": (1 if study.trials is None else study.trials, 1, MOST_TRIALS),
        "widen": (study.widen, 0, 5),
    }
    for name, (count, least, most) in counts.items():
        if not (isinstance(count, int) and least <= count <= most):
            raise InputError(f"{name} is a whole number from {least} to {most:,}, not {count!r}.")
    if study.time is not None and not (isinstance(study.time, Real) and 0 < study.time < math.inf):
        raise InputError(f"time is a number of seconds above zero, not {study.time!r}.")
    if study.trade_off and (study.compare or study.halving):
        raise InputError("A trade-off search tunes every setting and trains each trial fully: no compare, no halving.")


def check_task(metric: Metric, target: object, losses: list[Value], class_weights: list[Value]) -> None:
    """What can be told only once the data is read."""
    is_regression = metric.task == "regression"
    for loss in losses:
        if (loss == "mse") != is_regression:
            raise InputError(f"loss={loss} does not suit {metric.task}. Leave loss out, or set --task.")
    if is_regression and class_weights != ["none"]:
        raise InputError("class_weight weighs classes, but this is regression. Leave it out, or set --task.")
    low, high = sorted((metric.worst, metric.perfect))
    if target is not None and not (isinstance(target, Real) and low < float(target) <= high and math.isfinite(target)):
        span = "between 0 and 1, such as 0.9" if metric.is_share else "of 1 or less" if high == 1 else "above 0"
        raise InputError(f"target is the {metric.noun} to reach, a number {span}, not {target!r}.")


def check_grid(study: Definition, compare: Dimensions, tuned_on_grid: Dimensions) -> None:
    enumerated = {**compare, **tuned_on_grid}
    for name, dimension in enumerated.items():
        if not dimension.values:
            span = Range(*dimension.bounds, points=5)
            raise InputError(f"To compare {name} or search it on a grid, give its range a count: {span}.")
    if (options := grid_size(compare)) > MOST_OPTIONS:
        raise InputError(f"The study compares {options:,} options; the limit is {MOST_OPTIONS}. Tune some instead.")
    if (cells := grid_size(enumerated)) > MOST_TRIALS:
        raise InputError(
            f"The grid has {cells:,} trials; the limit is {MOST_TRIALS:,}. Sample it: --sampler tpe --trials 200."
        )
    if (study.trials or options) < options:
        raise InputError(f"{study.trials} trials cannot be shared among {options} options.")
