"""The values that a compared or tuned setting may take."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, cast

import numpy as np

from nnlib.common.errors import InputError
from nnlib.common.records import Axis, Params, Value
from nnlib.core.settings import SETTINGS
from nnlib.search.spelling import make_fields_plain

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
        dimension = cls([], float(span.low), float(span.high), log, name)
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

    @property
    def dimensions(self) -> Dimensions:
        return {**self.compare, **self.tune}

    @property
    def options(self) -> dict[str, Params]:
        """Each combination of the compared values, by name."""
        return {self.option_of(params): params for params in combinations(self.compare)}

    def option_of(self, params: Params) -> str:
        """The name that the author would give it; "all" where nothing is compared."""
        values = {name: one.spellings.get(params[name], str(params[name])) for name, one in self.compare.items()}
        return ", ".join(values.values() if len(values) == 1 else map("=".join, values.items())) or "all"


def suggest(trial: "BaseTrial", dimensions: Dimensions) -> Params:
    return {name: dimension.suggest(trial) for name, dimension in dimensions.items()}


def combinations(dimensions: Dimensions) -> list[Params]:
    values = (dimension.values for dimension in dimensions.values())
    return [dict(zip(dimensions, cell, strict=True)) for cell in itertools.product(*values)]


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
