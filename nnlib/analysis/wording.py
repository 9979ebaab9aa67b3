"""Numbers, names and lists as they are written in a sentence."""

import math
import re
from collections.abc import Iterable, Mapping

import numpy as np

from nnlib.common.records import About

MOST_NAMED = 5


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
    return ", ".join(f"{setting_name(name)} {value_text(value)}" for name, value in settings.items() if value == value)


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
        roles = listing(f"“{option.split(', ')[0]}”" for option in options)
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


def _numbers(options: Iterable[str], plural: str = "") -> str:
    rising = sorted(options, key=float)
    is_long = len(rising) > MOST_NAMED
    return f"{len(rising)} {plural} between {rising[0]} and {rising[-1]}" if is_long else listing(rising)


def revision_name(about: About) -> str:
    return f"{about.name}@{about.revision}" if about.revision > 1 else about.name


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
