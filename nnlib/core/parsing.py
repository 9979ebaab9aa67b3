"""Reading one setting's value, as typed on a command line or as given in Python."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from nnlib.common.errors import InputError, unknown
from nnlib.core.activations import ACTIVATIONS, Activation
from nnlib.core.own import Own

Parser = Callable[[str, object], object]  # (the setting's name, its value as given) -> its value

MOST_UNITS = 1_000_000
MOST_LAYERS = 1_000


def one_of(*choices: str) -> Callable[[str, object], str]:
    def read(name: str, value: object) -> str:
        if (choice := _text(value).replace("-", "_")) not in choices:
            raise unknown(name, value, choices)
        return choice

    return read


def number(rule: str, holds: Callable[[float], bool]) -> Callable[[str, object], float]:
    def read(name: str, value: object) -> float:
        try:
            amount = float(_text(value))
        except ValueError:
            amount = math.nan
        if not (math.isfinite(amount) and holds(amount)):
            raise InputError(f"{name} must be {rule}, not {value!r}.")
        return amount

    return read


POSITIVE = number("a number above 0", lambda x: x > 0)
NOT_NEGATIVE = number("a number, 0 or above", lambda x: x >= 0)
SHARE = number("above 0 and at most 1", lambda x: 0 < x <= 1)
FRACTION = number("at least 0 and below 1", lambda x: 0 <= x < 1 - 2**-25)  # nearer, it is 1 in float32


def count(most: int, otherwise: str = "", least: int = 1) -> Callable[[str, object], int]:
    rule = f"a whole number from {least} to {most:,}{otherwise}"
    read = number(rule, lambda x: x.is_integer() and least <= x <= most)
    return lambda name, value: int(read(name, value))


def switch(name: str, value: object) -> bool:
    spellings = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
    if _text(value) not in spellings:
        raise unknown(name, value, ("true", "false"))
    return spellings[_text(value)]


def batch_size(name: str, value: object) -> int | str:
    return "all" if _text(value) == "all" else count(10**9, ", or 'all'")(name, value)


def epochs_or_none(name: str, value: object) -> int | str:
    return "none" if _text(value) == "none" else count(1_000_000, ", or 'none'")(name, value)


def own_or_one_of(kind: type[Own], *choices: str) -> Callable[[str, object], Own | str]:
    def read(name: str, value: object) -> Own | str:
        if not isinstance(value, kind):
            if callable(value) or isinstance(value, Own):
                example = f'nnlib.{kind.__name__}("mine", ...)'
                raise InputError(f"Your own {name} is written {example}, and is not a {type(value).__name__}.")
            return one_of(*choices)(name, value)
        if not value.is_built_in:
            if not (isinstance(value.name, str) and value.name.strip()):
                raise InputError(f"Your own {name} needs a name first, not {value.name!r}.")
            if _text(value).replace("-", "_") in choices:
                raise InputError(f"{value.title} is built in: give yours another name.")
            value.check()
        return value

    return read


def activation(name: str, value: object) -> Own:
    read = own_or_one_of(Activation, *ACTIVATIONS)(name, value)
    return ACTIVATIONS[read] if isinstance(read, str) else read


def hidden(name: str, value: object) -> tuple[int, ...]:
    """`4x5` is 4 units in each of 5 layers; `512-256` lists the layers; `none` has no hidden layer."""
    width = count(MOST_UNITS)
    depth = count(MOST_LAYERS)
    if isinstance(value, list | tuple | np.ndarray):
        widths = list(value)
    elif _text(value) == "none":
        widths = []
    elif repeated := re.fullmatch(r"(\d+) *[x×] *(\d+)", _text(value)):
        widths = [repeated[1]] * depth(f"The number of layers in {name}", repeated[2])
    elif re.fullmatch(r"\d+(\.0)?( *- *\d+)*", _text(value)):
        widths = _text(value).split("-")
    else:
        raise InputError(f"{name} must be like 100, 4x5 (4 units in each of 5 layers), 512-256 or none, not {value!r}.")
    if widths:
        depth(f"The number of layers in {name}", len(widths))
    return tuple(width(f"A layer's width in {name}", units) for units in widths)


def hidden_text(widths: Sequence[int]) -> str:
    if len(set(widths)) == 1:
        return f"{widths[0]}x{len(widths)}"
    return "-".join(map(str, widths)) or "none"


def _text(value: object) -> str:
    return str(value).strip().lower()
