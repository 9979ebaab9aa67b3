"""Finding studies: built in, in a script, in the store, or stated on the spot."""

import runpy
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from nnlib.common.errors import InputError, NnlibError, unknown
from nnlib.search.definition.bundles import bundles_in
from nnlib.search.definition.fields import ROLES, Definition
from nnlib.search.definition.writing import from_json, run_command
from nnlib.search.plan import Plan
from nnlib.store.backends import Store
from nnlib.store.revisions import split_reference, stored_revisions

ON_DIGITS = ("shape", "width", "activation", "learning-rate", "efficiency")  # the default run
ON_MNIST = ("mnist-width", "batch-size", "optimizer", "batch-norm", "best-mlp", "regularisers")
BEST = "best"
BUILT_IN = (BEST, *ON_DIGITS, "depth", *ON_MNIST)


def planned(base: Definition, changes: dict[str, Any], source: str | None = None) -> Plan:
    """`base` with changes. Its `source` is the name or the script that it came from."""
    # Bundles come first, so that an option added to a report's command overrides a setting within them.
    bundles = {role: bundles_in(changes.get(role, {})) for role in ROLES}
    others = {
        role: {name: one for name, one in changes.get(role, {}).items() if name not in bundles[role]} for role in ROLES
    }
    study = base.changed(**bundles).changed(**changes | others)
    return Plan(study, run_command(base, changes, source))


def named(source: str, changes: dict[str, Any], store: Store) -> Plan:
    if source.lower() in BUILT_IN:
        own_data = {"target": None} if "data" in changes else {}  # a built-in target is for the built-in data
        return planned(built_in(source.lower()), own_data | changes, source.lower())
    if source.lower().endswith(".py"):
        return planned(from_script(Path(source)), changes, source)
    plan = planned(_from_store(source, store), changes)
    plan.revision = split_reference(source)[1] or 0
    return plan


def built_in(name: str) -> Definition:
    study: Definition = import_module(f"nnlib.studies.{name.replace('-', '_')}").study
    return study


def from_script(path: Path) -> Definition:
    """The script's `study`, or its only Study under another name."""
    if not path.is_file():
        raise InputError(f"There is no script {path}.")
    folder, search_path, loaded = path.resolve().parent, sys.path.copy(), set(sys.modules)
    sys.path.insert(0, str(folder))  # as `python script.py` does, for the modules beside it
    try:
        names = runpy.run_path(str(path))
    except NnlibError:
        raise
    except Exception as error:
        raise InputError(f"The script {path} failed: {type(error).__name__}: {error}") from error
    finally:
        sys.path[:] = search_path
        for name in sys.modules.keys() - loaded:  # the next script may have its own of the same name
            if getattr(sys.modules[name], "__file__", None) == str(folder / f"{name}.py"):
                del sys.modules[name]
    studies = {name: value for name, value in names.items() if isinstance(value, Definition)}
    if "study" not in studies and len(studies) != 1:
        raise InputError(f"{path} should define one study, as `study = Study(...)`; it has {len(studies)}.")
    return studies.get("study") or studies.popitem()[1]


def _from_store(reference: str, store: Store) -> Definition:
    known = {name: one for one in stored_revisions(store) for name in (one.about.name, one.reference)}
    if reference not in known:
        raise unknown("study", reference, dict.fromkeys([*BUILT_IN, *(one.about.name for one in known.values())]))
    if (recipe := known[reference].get("recipe")) is None:
        raise InputError(f"{reference} needs its Python script. Run: {store.addressed(known[reference].about.command)}")
    return Definition(**from_json(recipe))
