"""Refusing a study that is wrong or too large, before anything is trained or written."""

import math
import re
from numbers import Real

from nnlib.common.errors import InputError, unknown
from nnlib.common.metrics import Metric
from nnlib.common.records import Value
from nnlib.core.parsing import MOST_UNITS
from nnlib.core.settings import SETTINGS, Settings
from nnlib.search.definition.bundles import bundles_in, settings_in
from nnlib.search.definition.fields import FIELDS, RIVALS, ROLES, WORDS, Definition, check_roles
from nnlib.search.definition.misplaced import two_roles, unknown_setting
from nnlib.search.definition.space import MOST_OPTIONS, MOST_TRIALS, Dimensions, Range, Space, grid_size

SAMPLERS = ("grid", "quasi-random", "tpe")
MOST_SEEDS = 1000
MOST_WIDENINGS = 5
# The other columns of the tables of trials and options, and the other parameters of a run in MLflow
_TAKEN = re.compile(
    r"option|trial|status|params|flops|cost|memory|widening|on_front|seeds?|epochs?_\w+|diverged_seeds|(val|test)_\w+"
)


def check_names(study: Definition) -> None:
    if not (isinstance(study.name, str) and study.name.strip() and study.name.isprintable() and len(study.name) <= 100):
        raise InputError(f"A study's name is one line of 1 to 100 characters, not {study.name!r}.")
    if re.search(r"@\d+$", study.name):
        raise InputError(f"The name {study.name!r} would read as a revision. Leave out the @.")
    for field in WORDS:
        if not isinstance(words := getattr(study, field), str):
            raise InputError(f"{field} is text, not {words!r}.")
    check_roles(vars(study))
    _check_settings(study)


def _check_settings(study: Definition) -> None:
    """Each is known, and has one role."""
    places: dict[str, list[str]] = {}
    for role in ROLES:
        bundled = bundles_in(getattr(study, role)) if role != "fixed" else {}
        for name in getattr(study, role):
            places.setdefault(name, []).append(role)
            if name in bundled:
                _check_bundles_name(name)
            for setting in settings_in(bundled[name]) if name in bundled else [name]:
                if setting not in SETTINGS:
                    raise unknown_setting(setting, FIELDS)
                if name in bundled:
                    places.setdefault(setting, []).append(f"the bundles of {name}")
    for name, (first, *others) in places.items():
        if others and {first, *others} <= set(ROLES):
            raise two_roles(name)
        if others:
            raise InputError(
                f"{name} is both in {first} and in {others[0]}. Keep one: a bundle that leaves it out has its default."
            )
    for one, other in RIVALS:  # one bundle may give hidden where the next gives width
        if one in places and other in places and (places[one] != places[other] or places[one][0] in ROLES):
            raise rivalry(one, other)


def rivalry(one: str, other: str) -> InputError:
    if other == "parameters":
        return InputError(f"parameters sets the width, so it cannot stand beside {one}. For the shape, give depth.")
    return InputError("Give either hidden, or width and depth: they say the same thing.")


def _check_bundles_name(name: object) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name)):
        raise InputError(f"Bundles stand under one word in lower case, such as 'recipe', not {name!r}.")
    if name in SETTINGS or _TAKEN.fullmatch(name):
        raise InputError(f"{name!r} already names a setting or a result. Put the bundles under a word like 'recipe'.")


def check_numbers(study: Definition) -> None:
    counts = {
        "seed": (study.seed, 0, 2**32 - 1),
        "seeds": (study.seeds, 1, MOST_SEEDS),
        "final_seeds": (study.final_seeds, 1, MOST_SEEDS),
        "trials": (1 if study.trials is None else study.trials, 1, MOST_TRIALS),
        "widen": (study.widen, 0, MOST_WIDENINGS),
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


def check_conditions(space: Space) -> None:
    """The data decides the loss, and with it whether some settings apply."""
    for name in space.conditions.conditional:
        if (needs := SETTINGS[name].needs) and not space.conditions.applies(name, {}):
            raise InputError(f"{name} has no effect here: it needs {needs[0]}={needs[1][0]}. Leave it out.")


def check_size(settings: Settings, asked: int | None, parameters: int) -> None:
    if asked and asked < parameters and set(settings.hidden) == {1}:
        raise InputError(
            f"parameters={asked} is too few for this data: at depth {len(settings.hidden)}, "
            f"one neuron a layer already makes {parameters:,}."
        )
    if asked and asked > parameters and set(settings.hidden) == {MOST_UNITS}:
        raise InputError(f"parameters={asked} is too many for this data: a layer has at most {MOST_UNITS:,} neurons.")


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


def sampler_name(study: Definition) -> str:
    counted = [bool(span.points) for span in study.tune.values() if isinstance(span, Range)]
    if study.sampler is None:
        return "grid" if all(counted) else "tpe"
    if isinstance(study.sampler, str):
        if (name := study.sampler.lower()) not in SAMPLERS:
            raise unknown("sampler", study.sampler, SAMPLERS)
    elif not hasattr(study.sampler, "sample_independent"):
        raise InputError(f"sampler is one of {', '.join(SAMPLERS)} or an Optuna sampler, not {study.sampler!r}.")
    elif study.widen and any(counted):
        raise InputError("An Optuna sampler cannot follow a grid that widens. Use sampler='tpe', or widen=0.")
    else:
        name = type(study.sampler).__name__
    return name if study.tune else "grid"
