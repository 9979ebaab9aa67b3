"""A definition, checked and spelt out: its options, its dimensions and the settings at each point."""

import inspect
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.digests import digest
from nnlib.common.errors import InputError, unknown
from nnlib.common.records import Value
from nnlib.core import ACTIVATIONS, SETTING_NAMES, Activation, Settings
from nnlib.search.definition import ROLES, WORDS, Definition, Values, check_roles
from nnlib.search.space import MOST_TRIALS, WHOLE_NUMBERS, Dimension, Range
from nnlib.search.spelling import typed

SAMPLERS = ("grid", "quasi-random", "tpe")
_EVERY_TRIAL = "all"  # the option of a study that compares nothing
MOST_OPTIONS = 100
MOST_SEEDS = 1000
_RANGED = ("learning_rate", "momentum", "dropout", "weight_decay", "rms_decay", *WHOLE_NUMBERS)

Params = dict[str, Value]


class Design:
    """Raises InputError for anything that is wrong with the definition itself."""

    def __init__(self, definition: Definition) -> None:
        _check_names(definition)
        _check_numbers(definition)
        self.definition = definition
        self._own = {name: own for name, own in definition.own_activations().items() if not own.is_built_in}
        self._sources = {name: _checked_source(activation) for name, activation in self._own.items()}
        self._labels: dict[tuple[str, Value], str] = {}
        self.fixed = {name: self.checked(name, value) for name, value in definition.fixed.items()}
        self.compare = {name: self._dimension(name, values) for name, values in definition.compare.items()}
        self.tune = {name: self._dimension(name, values) for name, values in definition.tune.items()}
        self.sampler = self._sampler_name()
        self._check_size()
        self._check_effects()

    def settings(self, params: Mapping[str, Any]) -> Settings:
        """The network at one point of the search."""
        return self._settings({**self.fixed, **params})

    def checked(self, name: str, given: Any) -> Value:
        """One setting's value in its own type."""
        if name in ("width", "depth"):
            if not re.fullmatch(r"[1-9]\d{0,8}(\.0)?", str(given).strip()):
                raise InputError(f"{name} is a whole number, 1 or more and of at most nine digits, not {given!r}.")
            given = int(float(given))
        written = self._settings({name: given}).written()
        return typed(given) if name == "hidden" else written.get(name, given)  # 784 stays 784, not 784x1

    def options(self, compare: Mapping[str, Dimension]) -> dict[str, Params]:
        """Each combination of the compared values, under the name that its author would give it."""
        options = {}
        for params in combinations(compare):
            labels = {name: self._labels.get((name, value), str(value)) for name, value in params.items()}
            parts = labels.values() if len(labels) == 1 else (f"{name}={label}" for name, label in labels.items())
            options[", ".join(parts) or _EVERY_TRIAL] = params
        return options

    def seeds(self, *, final: bool) -> tuple[int, ...]:
        """Options share seeds, so that differences are paired. Finals get ones that tuning never saw."""
        first = MOST_SEEDS * (2 * self.definition.seed + final)
        return tuple(range(first, first + (self.definition.final_seeds if final else self.definition.seeds)))

    def values_of(self, name: str) -> list[Value]:
        """What a setting can be, whatever its role. For a sampled range, its ends."""
        if dimension := (self.compare | self.tune).get(name):
            return dimension.values or list(dimension.bounds)
        return [self.settings({}).written()[name]]

    def source_of(self, activation: Value) -> str:
        """A digest of what the author's activation is; empty for a built-in one."""
        return self._sources.get(str(activation), "")

    def identity(self) -> list[Any]:
        """All that makes this study another one, apart from its data."""
        study = self.definition
        return [
            [asdict(dimension) for dimension in self.compare.values()],
            [asdict(dimension) for dimension in self.tune.values()],
            list(self.options(self.compare)),
            self.settings({}).written(),
            [self.source_of(name) for name in self.values_of("activation")],
            [study.seed, study.seeds, self.sampler, bool(study.halving), study.widen, bool(study.trade_off)],
        ]

    def _settings(self, values: dict[str, Any]) -> Settings:
        if "width" in values or "depth" in values:
            values["hidden"] = f"{values.pop('width', Settings.of().hidden[0])}x{values.pop('depth', 1)}"
        if isinstance(activation := values.get("activation"), str):
            if activation not in self._own and activation.strip().lower() not in ACTIVATIONS:
                raise unknown("activation", activation, [*ACTIVATIONS, *self._own])
            values["activation"] = self._own.get(activation, activation)
        return Settings.of(**values)

    def _dimension(self, name: str, values: Values) -> Dimension:
        if isinstance(values, Range):
            if name not in _RANGED:
                raise InputError(f"{name} takes a list of values, not a range. Ranges suit: {', '.join(_RANGED)}.")
            for end in (values.low, values.high):
                if not isinstance(end, Real):
                    raise InputError(f"A range runs between numbers, but {name} has {end!r}.")
                self.checked(name, round(end) if name in WHOLE_NUMBERS and math.isfinite(end) else end)
            return Dimension.from_range(name, values)
        if isinstance(values, str | set) or not isinstance(values, Iterable) or not (given := list(values)):
            raise InputError(f"{name} needs a list of values or a Range, not {values!r}.")
        checked = [self.checked(name, value) for value in given]
        networks = [self._settings({name: value}) for value in checked]
        for value, count in zip(checked, map(Counter(networks).get, networks), strict=True):
            if count != 1:
                raise InputError(f"{name} lists {value} more than once.")
        self._labels |= {(name, value): typed(one) for value, one in zip(checked, given, strict=True)}
        return Dimension(checked, name=name)

    def _sampler_name(self) -> str:
        sampler = self.definition.sampler
        uncounted = [name for name, span in self.definition.tune.items() if isinstance(span, Range) and not span.points]
        if sampler is None:
            return "tpe" if uncounted else "grid"
        if isinstance(sampler, str):
            if (name := sampler.lower()) not in SAMPLERS:
                raise unknown("sampler", sampler, SAMPLERS)
        elif hasattr(sampler, "sample_independent"):
            if self.definition.widen and any(one.values and one.low is not None for one in self.tune.values()):
                raise InputError("An Optuna sampler cannot follow a grid that widens. Use sampler='tpe', or widen=0.")
            name = type(sampler).__name__
        else:
            raise InputError(f"sampler is one of {', '.join(SAMPLERS)} or an Optuna sampler, not {sampler!r}.")
        return name if self.tune else "grid"

    def _check_size(self) -> None:
        enumerated = {**self.compare, **(self.tune if self.sampler == "grid" else {})}
        for name, dimension in enumerated.items():
            if not dimension.values:
                span = Range(*dimension.bounds, points=5)
                raise InputError(f"To compare {name} or search it on a grid, give its range a count: {span}.")
        if (options := grid_size(self.compare)) > MOST_OPTIONS:
            raise InputError(f"The study compares {options:,} options; the limit is {MOST_OPTIONS}. Tune some instead.")
        if (cells := grid_size(enumerated)) > MOST_TRIALS:
            raise InputError(
                f"The grid has {cells:,} trials; the limit is {MOST_TRIALS:,}. Sample it: --sampler tpe --trials 200."
            )
        if (self.definition.trials or options) < options:
            raise InputError(f"{self.definition.trials} trials cannot be shared among {options} options.")

    def _check_effects(self) -> None:
        """Searching a setting that the optimizer ignores would report a tie that means nothing."""
        for name, users in {"momentum": {"sgd", "rmsprop"}, "rms_decay": {"rmsprop"}}.items():
            if name in self.compare | self.tune and users.isdisjoint(self.values_of("optimizer")):
                raise InputError(f"{name} has no effect on this optimizer. Set optimizer={max(users)} to search it.")


def combinations(dimensions: Mapping[str, Dimension]) -> list[Params]:
    values = (dimension.values for dimension in dimensions.values())
    return [dict(zip(dimensions, cell, strict=True)) for cell in itertools.product(*values)]


def grid_size(dimensions: Mapping[str, Dimension]) -> int:
    return math.prod(len(dimension.values) for dimension in dimensions.values())


def curve_of(activation: Activation, x: NDArray[np.floating]) -> list[float]:
    try:
        with np.errstate(all="ignore"):
            y = activation.function(x.astype(np.float32))
    except Exception as error:
        raise activation.failure(error) from error
    return [round(float(value), 4) for value in y]


def _check_names(study: Definition) -> None:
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
        if name not in (*SETTING_NAMES, "width", "depth"):
            raise unknown("setting", name, (*SETTING_NAMES, "width", "depth"))
        if roles > 1:
            raise InputError(f"{name} can be compared, tuned or fixed, but only one of these.")
    if "hidden" in named and ("width" in named or "depth" in named):
        raise InputError("Give either hidden, or width and depth: they say the same thing.")


def _check_numbers(study: Definition) -> None:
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
    if study.target is not None and not (isinstance(study.target, Real) and 0 < study.target <= 1):
        raise InputError(f"target is an accuracy between 0 and 1, such as 0.9, not {study.target!r}.")
    if study.trade_off and (study.compare or study.halving):
        raise InputError("A trade-off search tunes every setting and trains each trial fully: no compare, no halving.")


def _checked_source(activation: Activation) -> str:
    activation.check()
    # The source does not show the constants and helpers that it refers to; the values do.
    parts: list[object] = [curve_of(activation, np.sinh(np.linspace(-6, 6, 241)))]
    for function in (activation.function, activation.derivative):
        with suppress(OSError, TypeError):  # typed at a prompt, or compiled
            parts.append(inspect.getsource(function))
    return digest(parts)
