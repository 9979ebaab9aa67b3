"""Numbers, names and lists as they are written in a sentence."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nnlib.common.metrics import BEST_BALANCE, Metric
from nnlib.common.records import About, Axis
from nnlib.core.settings import SETTINGS

MOST_NAMED = 5
_LONGEST_NAME = 9  # words, so that any headline fits in an answer


class Urgency(IntEnum):
    """The order in which sentences get a place in the answer."""

    HEADLINE = 0
    WARNING = 1  # the headline would mislead without it
    VERDICT = 2
    SUPPORT = 3
    EXTRA = 4
    DETAIL = 5  # always goes below


class Sentence(NamedTuple):
    text: str  # empty where there is nothing to say
    urgency: Urgency = Urgency.DETAIL


@dataclass(frozen=True)
class Printed:
    """Scores to the decimals that a table of them has, and gaps as a reader would work them out from those."""

    metric: Metric
    best: float

    def score(self, score: float) -> str:
        return f"{self._text(self._shown(score))}{'%' * self.metric.is_percentage}"

    def span(self, *scores: float) -> str:
        return " to ".join(dict.fromkeys(map(self.score, (min(scores), max(scores)))))

    def gap(self, score: float, *others: float) -> str:
        """From one score to another, or to the nearest and the furthest of several."""
        gaps = [abs(self.difference(score, other)) for other in others]
        ends = dict.fromkeys(self._text(gap) if gap else f"under {self._text(self._step)}" for gap in sorted(gaps))
        return f"{' to '.join([*ends][:: max(len(ends) - 1, 1)])}{self._unit}"

    def difference(self, score: float, other: float) -> float:
        """By how much the first is better, in the printed units."""
        return self.metric.sign * (self._shown(score) - self._shown(other))

    def bound(self, gap: float) -> str:
        """Rounded up, and never below a gap between two printed scores that it covers."""
        steps = max(math.ceil(self.metric.scale * gap / self._step - 1e-4), 1)
        return f"{self._text(steps * self._step)}{self._unit}"

    @property
    def _decimals(self) -> int:
        return self.metric.decimals(self.best)

    @property
    def _step(self) -> float:
        return 10.0**-self._decimals

    @property
    def _unit(self) -> str:
        return " points" * self.metric.is_percentage

    def _shown(self, score: float) -> float:
        return round(float(self.metric.scale * score), self._decimals)

    def _text(self, number: float) -> str:
        return f"{number:z,.{self._decimals}f}"


def rounded(number: float, digits: int = 3) -> str:
    """To so many significant digits, without an exponent."""
    if not math.isfinite(number):
        return "–"
    return np.format_float_positional(number, digits, fractional=False, trim="-")


def seconds_text(seconds: float) -> str:
    """Two significant digits, which is all that a timing supports, but every whole second."""
    if not 0 < seconds < math.inf:
        return rounded(seconds)
    return f"{seconds:,.{max(1 - math.floor(math.log10(seconds)), 0)}f}"


def duration(seconds: float) -> str:
    return f"{seconds_text(seconds)} s"


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def last_epochs(number: int) -> str:
    return "the last epoch" if number == 1 else f"the last {number} epochs"


def value_text(value: object) -> str:
    """A setting's value as it would be typed."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return rounded(value) if isinstance(value, float) else str(value)


def setting_name(setting: str) -> str:
    return "hidden neurons" if setting == "hidden" else setting.replace("_", " ")


def settings_text(settings: Mapping[str, object]) -> str:
    """Without those that do not apply, which are NaN in a table."""
    return ", ".join(_setting_text(name, value) for name, value in settings.items() if value == value)


def _setting_text(name: str, value: object) -> str:
    if name == "stop_epoch" and value != "none":
        return f"stopping after epoch {value:.0f}"
    return f"{setting_name(name)} {value_text(value) if name in SETTINGS else f'“{value}”'}"


def listing(names: Iterable[str]) -> str:
    """Such as "a, b and c". A long list is cut short."""
    items = list(names)
    if len(items) > MOST_NAMED:
        items[MOST_NAMED - 1 :] = [f"{len(items) - MOST_NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def named(about: About, *options: str) -> str:
    """Options as a sentence names them: "tanh and relu" speak for themselves, "0.01" and "true" do not."""
    if not about.compare and not about.trade_off:
        return "the chosen network"
    if not about.compare:
        roles = listing(f"“{role_of(option)}”" for option in options)
        return f"the {roles} network{'s' if len(options) > 1 else ''}"
    (setting, axis), *others = about.compare.items()
    if others or axis.bundles:
        return listing(f"“{option}”" for option in options)
    if setting == "hidden" and all(option.isdecimal() for option in options):
        return f"{_numbers(options, 'widths')} neurons"
    if setting == "hidden":
        return listing("no hidden layer" if option == "none" else option for option in options)
    if setting in ("activation", "optimizer", "loss"):
        return listing(options)
    name = setting_name(setting)
    if all(isinstance(value, bool) for value in axis.values):
        return listing(name if option.lower() == "true" else f"no {name}" for option in options)
    if not all(re.fullmatch(r"\d+\.?\d*(e-?\d+)?", option) for option in options):
        return f"{name} {listing(options)}"
    return _numbers(options, f"values of {name}") if len(options) > MOST_NAMED else f"{name} {_numbers(options)}"


def briefly(about: About, *options: str) -> str:
    """As `named`, in a few words: several long names are counted, and a single one loses its middle."""
    words = (text := named(about, *options)).split()
    if len(words) <= _LONGEST_NAME:
        return text
    if len(options) > 1:
        return count(len(options), "option")
    return " ".join([*words[: _LONGEST_NAME // 2], "…", *words[1 - _LONGEST_NAME // 2 :]])


def role_of(option: str) -> str:
    """The one name of a trade-off's final, which may have earned several."""
    roles = option.split(", ")
    return BEST_BALANCE if BEST_BALANCE in roles else roles[0]


def stated_ranges(axes: Mapping[str, Axis]) -> str:
    ranges = [(axis.low, axis.high) for axis in axes.values() if axis.low is not None and axis.high is not None]
    return f"the stated {rounded(ranges[0][0])} to {rounded(ranges[0][1])}" if len(ranges) == 1 else "the stated ranges"


def _numbers(options: Iterable[str], plural: str = "") -> str:
    rising = sorted(options, key=float)
    is_long = len(rising) > MOST_NAMED
    return f"{len(rising)} {plural} between {rising[0]} and {rising[-1]}" if is_long else listing(rising)


def revision_name(about: About) -> str:
    return f"{about.name}@{about.revision}" if about.revision > 1 else about.name


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
