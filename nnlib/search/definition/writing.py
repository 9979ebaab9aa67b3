"""A definition in writing: as JSON for the store, and as a command for a report."""

import json
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from nnlib.core import Activation
from nnlib.search.definition.bundles import gathered, is_bundles
from nnlib.search.definition.fields import OWN, WORDS, Definition
from nnlib.search.definition.space import Range
from nnlib.search.definition.spelling import plain, typed

_FLAGS = {"compare": "--compare", "tune": "--tune", "fixed": "--set"}


def to_json(study: Definition) -> dict[str, Any] | None:
    """None if the study holds what only Python can: arrays, or a function or a sampler of its own."""
    if not all(isinstance(source, str | os.PathLike | None) for source in (study.data, study.test)):
        return None
    try:
        written: dict[str, Any] = json.loads(json.dumps(differences(study), default=_written))
    except TypeError:
        return None
    return written


def from_json(written: dict[str, Any]) -> dict[str, Any]:
    """The keyword arguments of the definition."""
    ranged = {
        role: {
            name: Range(**one) if isinstance(one, dict) and not is_bundles(one) else one
            for name, one in written[role].items()
        }
        for role in ("compare", "tune")
        if role in written
    }
    return written | ranged


def differences(study: Definition) -> dict[str, Any]:
    """The fields that are not left at their defaults."""
    defaults = vars(Definition(""))
    return {
        name: value
        for name, default in defaults.items()
        if not isinstance(value := getattr(study, name), str | int | float | None) or value != default
    }


def run_command(base: Definition, changes: Mapping[str, Any], source: str | None = None) -> str:
    """The command that runs `base` with changes. Without a name or a script as its `source`, it is spelt out."""
    if source:
        return f"nnlib run {shlex.quote(source)} {command_options(changes)}".strip()
    if to_json(study := base.changed(**changes)):
        fields = differences(study)
        if "data" in fields and not (study.compare or study.tune):  # those options alone would run `best`
            return f"nnlib run {shlex.quote(fields.pop('name'))} {command_options(fields)}"
        return f"nnlib run {command_options(fields)}"
    options = command_options(changes) if to_json(Definition(base.name).changed(**changes)) else ""
    return f"nnlib run {running_script()} {options}".strip()


def network_command(network: Definition) -> str:
    """The `nnlib train` command of a definition that fixes every setting."""
    options = {field: value for field, value in differences(network).items() if field != "name" or value != "train"}
    return f"nnlib train {command_options(options)}".strip()


def command_options(fields: Mapping[str, Any]) -> str:
    """The options of `nnlib run` that set these fields, words apart."""
    return shlex.join(_options(fields))


def running_script() -> str:
    """For a command that no options can spell out."""
    return shlex.quote(sys.argv[0]) if hasattr(sys.modules["__main__"], "__file__") else "your_script.py"


def _options(fields: Mapping[str, Any]) -> Iterator[str]:
    for field, value in {**fields, **gathered(fields)}.items():
        flag = field.replace("_", "-")
        if field in _FLAGS:
            for name, values in value.items():
                listed = [values] if field == "fixed" or isinstance(values, Range) else values
                text = _as_json(values) if is_bundles(values) else ",".join(map(typed, listed))
                yield from (_FLAGS[field], f"{name}={text}")
        elif field in ("drop", "category") and isinstance(value, list | tuple):
            yield from (word for column in value for word in (f"--{flag}", str(column)))
        elif isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        elif field not in (*WORDS, *OWN.values()) and value is not None:
            yield from (f"--{flag}", str(value))


def _as_json(bundles: Any) -> str:
    return json.dumps(bundles, default=typed, ensure_ascii=False)


def _written(value: Any) -> Any:
    if isinstance(value, Range):
        return asdict(value)
    if isinstance(value, os.PathLike) or (isinstance(value, Activation) and value.is_built_in):
        return str(value)
    if isinstance(value, range | np.ndarray):
        return list(value)
    if isinstance(value, np.generic):
        return plain(value)
    raise TypeError(f"{type(value).__name__} cannot be written down")
