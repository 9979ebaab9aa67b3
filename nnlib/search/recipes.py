"""A definition in writing: as JSON for the store, and as a command for a report."""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from nnlib.core import Activation
from nnlib.search.definition import ROLES, Definition
from nnlib.search.space import Range

_WORDS = ("question", "title", "author", "notes")
_FLAGS = {"compare": "--compare", "tune": "--tune", "fixed": "--set"}


def to_recipe(study: Definition) -> dict[str, Any] | None:
    """None if the study holds what only Python can: arrays, an activation or a sampler of its own."""
    try:
        recipe: dict[str, Any] = json.loads(json.dumps(_differences(study, Definition("")), default=_plain))
    except TypeError:
        return None
    return recipe


def from_recipe(recipe: dict[str, Any]) -> dict[str, Any]:
    """The keyword arguments of the definition."""
    ranged = {
        role: {name: Range(**values) if isinstance(values, dict) else values for name, values in recipe[role].items()}
        for role in ("compare", "tune")
        if role in recipe
    }
    return recipe | ranged


def command_options(study: Definition, base: Definition) -> str:
    """The options of `nnlib run` that turn `base` into `study`, words apart."""
    return shlex.join(_options(study, base))


def running_script() -> str:
    """For a command that no options can spell out."""
    return shlex.quote(sys.argv[0]) if hasattr(sys.modules["__main__"], "__file__") else "your_script.py"


def _options(study: Definition, base: Definition) -> Iterator[str]:
    for field, value in _differences(study, base).items():
        flag = "--" + field.replace("_", "-")
        if field in ROLES:
            before = getattr(base, field)
            for name, values in value.items():
                if name not in before or before[name] is not values:
                    is_single = field == "fixed" or isinstance(values, Range)
                    yield from (
                        _FLAGS[field],
                        f"{name}={_typed(values) if is_single else ','.join(map(_typed, values))}",
                    )
        elif isinstance(value, bool):
            yield flag if value else f"--no-{flag[2:]}"
        elif field not in (*_WORDS, "activations") and value is not None:
            yield from (flag, str(value))


def _typed(value: Any) -> str:
    return ("-".join(map(str, value)) or "none") if isinstance(value, tuple | list) else str(value)


def _differences(study: Definition, base: Definition) -> dict[str, Any]:
    def same(one: Any, other: Any) -> bool:
        return one is other or (isinstance(one, str | int | float) and type(one) is type(other) and one == other)

    values = {field.name: getattr(study, field.name) for field in fields(Definition)}
    return {name: value for name, value in values.items() if not same(value, getattr(base, name))}


def _plain(value: Any) -> Any:
    if isinstance(value, Range):
        return asdict(value)
    if isinstance(value, os.PathLike) or (isinstance(value, Activation) and value.is_built_in):
        return str(value)
    if isinstance(value, range | np.generic):
        return np.asarray(value).tolist()
    raise TypeError(f"{type(value).__name__} cannot be written down")
