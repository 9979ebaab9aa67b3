"""Finding studies: built in, in a script, in the store, or stated on the spot."""

import runpy
import shlex
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnlib.common.errors import InputError, NnlibError, unknown
from nnlib.search.definition import Definition
from nnlib.search.recipes import command_options, differences, from_recipe, running_script, to_recipe

if TYPE_CHECKING:
    from nnlib.search.storage import Storage

ON_DIGITS = ("shape", "width", "activation", "learning-rate", "efficiency")
ON_MNIST = ("mnist-width", "batch-size", "optimizer", "batch-norm", "best-mlp")


@dataclass(frozen=True)
class Request:
    """A study to run, and the command that would run it again."""

    study: Definition
    command: str

    @classmethod
    def of(cls, base: Definition, changes: dict[str, Any], source: str | None = None) -> "Request":
        """`base` with changes. Without a name or a script as its `source`, the command spells it out."""
        study = base.changed(**changes)
        if source:
            return cls(study, f"nnlib run {shlex.quote(source)} {command_options(changes)}".strip())
        return cls(study, f"nnlib run {command_options(differences(study))}")

    @classmethod
    def from_python(cls, base: Definition, changes: dict[str, Any]) -> "Request":
        study = base.changed(**changes)
        if to_recipe(study):
            return cls.of(study, {})
        options = command_options(changes) if to_recipe(Definition(base.name).changed(**changes)) else ""
        return cls(study, f"nnlib run {running_script()} {options}".strip())

    @classmethod
    def named(cls, source: str, changes: dict[str, Any], storage: "Storage") -> "Request":
        if source.lower() in (*ON_DIGITS, *ON_MNIST):
            return cls.of(built_in(source.lower()), changes, source.lower())
        if source.lower().endswith(".py"):
            return cls.of(from_script(Path(source)), changes, source)
        return cls.of(_from_store(source, storage), changes)


def built_in(name: str) -> Definition:
    study: Definition = import_module(f"nnlib.studies.{name.replace('-', '_')}").study
    return study


def from_script(path: Path) -> Definition:
    """The script's `study`, or its only Study under another name."""
    if not path.is_file():
        raise InputError(f"There is no script {path}.")
    sys.path.insert(0, str(path.resolve().parent))  # as `python script.py` does, for the modules beside it
    try:
        names = runpy.run_path(str(path))
    except NnlibError:
        raise
    except Exception as error:
        raise InputError(f"The script {path} failed: {type(error).__name__}: {error}") from error
    studies = {name: value for name, value in names.items() if isinstance(value, Definition)}
    if "study" not in studies and len(studies) != 1:
        raise InputError(f"{path} should define one study, as `study = Study(...)`; it has {len(studies)}.")
    return studies.get("study") or studies.popitem()[1]


def _from_store(reference: str, storage: "Storage") -> Definition:
    from nnlib.search.store import stored_revisions

    known = {name: one for one in stored_revisions(storage) for name in (one.about.name, one.reference)}
    if reference not in known:
        raise unknown(
            "study", reference, dict.fromkeys([*ON_DIGITS, *ON_MNIST, *(one.about.name for one in known.values())])
        )
    if (recipe := known[reference].get("recipe")) is None:
        raise InputError(f"{reference} needs its Python script. Run: {known[reference].about.command}")
    return Definition(**from_recipe(recipe))
