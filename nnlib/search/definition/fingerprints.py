"""Digests of an author's own Python objects, the same in every process, so that a changed one is noticed."""

import inspect
from _thread import LockType
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.digests import digest
from nnlib.common.errors import InputError
from nnlib.core import SETTINGS, Activation, Rule, Schedule
from nnlib.core.own import Own, rule_examples


def curve_of(activation: Activation, x: NDArray[np.floating]) -> list[float]:
    try:
        with np.errstate(all="ignore"):
            y = activation.function(x.astype(np.float32))
    except Exception as error:
        raise activation.failure(error) from error
    return [round(float(value), 4) for value in y]


def own_digest(own: Own) -> str:
    """The source does not show the constants and helpers that it refers to; the values do."""
    SETTINGS[own.setting].parse(own.setting, own)
    sources = list(map(_source, own.functions))
    if isinstance(own, Activation):
        return digest([_activation_values(own), *sources])
    assert isinstance(own, Rule | Schedule)
    values = own.tried(rule_examples(own.moments)) if isinstance(own, Rule) else own.factors(np.arange(5000) / 5000)
    numbers = [constant for constant in own.constants() if not isinstance(constant, np.ndarray)]
    return digest([[f"{value:.9g}" for value in values.flat], repr(numbers), *sources])


def _activation_values(activation: Activation) -> list[float]:
    values = curve_of(activation, np.sinh(np.linspace(-6, 6, 241)))
    with suppress(InputError):  # it need not bear sums that training never reaches
        values += curve_of(activation, np.sinh(np.linspace(-14, 14, 5601)))
    return values


def sampler_digest(sampler: object) -> str:
    """Optuna's samplers do not keep their arguments as such, so all that one holds counts: its seed is a state."""
    try:
        return digest(_contents(sampler, ()))
    except TypeError as error:
        raise InputError(f"The sampler cannot be copied for each option: {error}.") from error


def _contents(thing: Any, within: tuple[int, ...]) -> object:
    if thing is None or isinstance(thing, str | bytes | int | float | np.generic):
        return repr(thing)
    if id(thing) in within or isinstance(thing, LockType):
        return None
    if isinstance(thing, set | frozenset):  # whose order differs between processes
        return sorted(digest(_contents(one, within)) for one in thing)
    if inspect.isfunction(thing):
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        parts: list[Any] = [_source(thing), thing.__code__.co_consts[1:], thing.__defaults__, cells]
    elif inspect.isclass(thing) or inspect.isbuiltin(thing) or inspect.ismodule(thing) or inspect.iscode(thing):
        parts = [getattr(thing, "__name__", "")]
    elif isinstance(thing, dict | list | tuple | np.ndarray):
        parts = list(thing.items() if isinstance(thing, dict) else thing.flat if hasattr(thing, "flat") else thing)
    else:
        parts = [type(thing), thing.__reduce_ex__(4)[1:3]]  # as pickle takes it apart
    return [_contents(part, (*within, id(thing))) for part in parts]


def _source(function: Any) -> str:
    with suppress(OSError, TypeError):  # typed at a prompt, or compiled
        return inspect.getsource(function)
    return ""
