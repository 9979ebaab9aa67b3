"""The values that a compared or tuned setting may take."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, cast

import numpy as np

from nnlib.common.errors import InputError
from nnlib.common.records import Axis, Params, Value
from nnlib.core.settings import SETTINGS
from nnlib.search.definition.conditions import Conditions
from nnlib.search.definition.spelling import make_fields_plain

if TYPE_CHECKING:
    from optuna.trial import BaseTrial

MOST_TRIALS = 100_000
MOST_OPTIONS = 100

Side = Literal["low", "high"]


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`: a grid of `points`, or sampled if there is no count.

    Spacing is even, or logarithmic once the range spans more than a factor of ten; `log` overrides that.
    """

    low: float
    high: float
    points: int | None = None
    log: bool | None = None

    def __post_init__(self) -> None:
        make_fields_plain(self)

    @classmethod
    def parse(cls, text: str) -> "Range":
        """Read `LOW..HIGH`, followed by an optional `:POINTS` and an optional `:log` or `:linear`."""
        number = r"\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?)\s*"
        match = re.fullmatch(rf"{number}\.\.{number}(?::\s*(\d+)\s*)?(?::(log|linear))?", text.lower())
        if not match:
            raise InputError(f"Cannot read the range {text!r}. Write 0.01..0.1, or 0.01..0.1:10 for ten points.")
        low, high, points, spacing = match.groups()
        return cls(float(low), float(high), int(points) if points else None, spacing == "log" if spacing else None)

    def __str__(self) -> str:
        points = "" if self.points is None else f":{self.points}"
        spacing = "" if self.log is None else ":log" if self.log else ":linear"
        low, high = (str(end).removesuffix(".0") for end in (self.low, self.high))
        return f"{low}..{high}{points}{spacing}"


@dataclass(frozen=True)
class Dimension(Axis):
    """One setting's checked values. They are empty where numbers are sampled between `low` and `high`."""

    name: str = ""
    spellings: Mapping[Value, str] = field(default_factory=dict)  # as the author wrote each value

    @classmethod
    def from_range(cls, name: str, span: Range) -> "Dimension":
        if not span.low < span.high:
            raise InputError(f"A range runs from low to high, but {name} has {span}.")
        if span.points is not None and not (isinstance(span.points, int) and 2 <= span.points <= MOST_TRIALS):
            raise InputError(f"A grid has 2 to {MOST_TRIALS:,} points, but {name} has {span.points}.")
        if span.log and span.low <= 0:
            raise InputError(f"A logarithmic range starts above zero, but {name} has {span}.")
        log = _is_wide(span.low, span.high) if span.log is None else bool(span.log)
        dimension = cls([], float(span.low), float(span.high), log, name=name)
        return dimension.on_grid(span.points or 0)

    def on_grid(self, points: int) -> "Dimension":
        return replace(self, values=_distinct(map(self.between, np.linspace(0, 1, points))))

    @property
    def is_whole(self) -> bool:
        return SETTINGS[self.name].numbers is int

    @property
    def bounds(self) -> tuple[float, float]:
        assert self.low is not None and self.high is not None, "only a range has bounds"
        return self.low, self.high

    @property
    def extremes(self) -> list[Value]:
        """Its values or, for a sampled range, its ends."""
        return self.values or [self.between(0), self.between(1)]

    def holds(self, number: Value) -> bool:
        low, high = map(round, self.bounds) if self.is_whole else self.bounds
        return low <= float(number) <= high

    def between(self, share: float) -> float:
        """The number that lies `share` of the way along the range."""
        low, high = self.bounds
        return self.tidy(low * (high / low) ** share if self.log else low + (high - low) * share)

    def tidy(self, number: float) -> float:
        """A number of this range without the noise of floating point: 0.03, not 0.030000000000000002."""
        if self.is_whole:
            return round(float(number))
        low, high = self.bounds
        return min(max(float(f"{number:.6g}"), low), high)

    def pick(self, share: float) -> Value:
        """The value for a uniform draw from 0..1."""
        if self.values:
            return self.values[int(share * len(self.values))]
        if self.is_whole:  # the ends are as likely as their neighbours
            low, high = map(round, self.bounds)
            return min(max(replace(self, low=low - 0.5, high=high + 0.5).between(share), low), high)
        return self.between(share)

    def suggest(self, trial: "BaseTrial") -> Value:
        if self.values:
            return cast(Value, trial.suggest_categorical(self.name, self.values))
        low, high = self.bounds
        if self.is_whole:
            return trial.suggest_int(self.name, round(low), round(high), log=self.log)
        return trial.suggest_float(self.name, low, high, log=self.log)

    def widened(self, side: Side, is_valid: Callable[[Value], bool]) -> "Dimension":
        """Reach ten times further on one side, in three steps; whole numbers double or halve."""
        low, high = self.bounds
        factors = (2.0,) if self.is_whole else (2.0, 5.0, 10.0)
        steps = [high * factor if side == "high" else low / factor for factor in factors]
        wider = replace(self, low=min(low, *steps), high=max(high, *steps))
        added = [number for number in map(wider.tidy, steps) if is_valid(number) and not low <= number <= high]
        values = _distinct(sorted([*self.values, *added])) if self.values else []
        low, high = min([low, *added]), max([high, *added])
        # Sampled evenly, a range that now reaches ten times lower would hardly ever be tried there.
        return replace(self, values=values, low=low, high=high, log=self.log or (bool(added) and _is_wide(low, high)))


Dimensions = Mapping[str, Dimension]


@dataclass(frozen=True)
class Space:
    """All that a study varies."""

    compare: Dimensions
    tune: Dimensions
    settings: Callable[[Params], Params] = field(compare=False)  # all of them, at a point

    @property
    def dimensions(self) -> Dimensions:
        return {**self.compare, **self.tune}

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(self.compare, self.tune, self.settings)

    @cached_property
    def options(self) -> dict[str, Params]:
        """Each combination of the compared values that differs from the others, by name."""
        return {self.option_of(one): one for one in map(self.conditions.in_effect, combinations(self.compare))}

    def option_of(self, params: Params) -> str:
        """The name that the author would give it; "all" where nothing is compared."""
        compared = {name: params[name] for name in self.compare if name in params}
        values = {name: self.compare[name].spellings.get(value, str(value)) for name, value in compared.items()}
        return ", ".join(values.values() if len(self.compare) == 1 else map("=".join, values.items())) or "all"

    def suggest(self, trial: "BaseTrial") -> Params:
        """A trial is asked for a setting only once it is known to apply."""
        conditions, dimensions = self.conditions, self.dimensions
        params = suggest(trial, {name: one for name, one in dimensions.items() if name not in conditions.conditional})
        for name in sorted(conditions.conditional, key=lambda name: name not in conditions.deciding):
            if conditions.applies(name, params):
                params[name] = dimensions[name].suggest(trial)
        return conditions.in_effect({name: params[name] for name in dimensions if name in params})

    def size(self, option: Params) -> float:
        """How many different trials an option can have; infinite where fractions are sampled."""
        conditions, count = self.conditions, 0.0
        deciding = {name: one for name, one in self.tune.items() if one.values and name in conditions.deciding}
        for params in distinct_points(conditions.in_effect(option | cell) for cell in combinations(deciding)):
            idle = [name for name in conditions.conditional if not conditions.applies(name, params)]
            count += size({name: one for name, one in self.tune.items() if name not in (*deciding, *idle)})
        return count


def suggest(trial: "BaseTrial", dimensions: Dimensions) -> Params:
    return {name: dimension.suggest(trial) for name, dimension in dimensions.items()}


def combinations(dimensions: Dimensions) -> list[Params]:
    values = (dimension.values for dimension in dimensions.values())
    return [dict(zip(dimensions, cell, strict=True)) for cell in itertools.product(*values)]


def distinct_points(points: Iterable[Params]) -> list[Params]:
    return list({tuple(params.items()): params for params in points}.values())


def grid_size(dimensions: Dimensions) -> int:
    return math.prod(len(dimension.values) for dimension in dimensions.values())


def size(dimensions: Dimensions) -> float:
    """How many points there are to sample; infinite where they are fractions."""
    return math.prod(
        len(one.values) or (one.between(1) - one.between(0) + 1 if one.is_whole else math.inf)
        for one in dimensions.values()
    )


def _is_wide(low: float, high: float) -> bool:
    return 0 < 10 * low < high * (1 - 1e-9)


def _distinct(values: Iterable[Value]) -> list[Value]:
    return list(dict.fromkeys(values))
