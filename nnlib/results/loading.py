"""Getting back what earlier commands made: studies by name, and models."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from nnlib.common.errors import InputError
from nnlib.models import Model

if TYPE_CHECKING:
    from nnlib.results.study import StudyResult


def load_study(name: str, workspace: str | os.PathLike[str] = ".", storage: str | None = None) -> "StudyResult":
    """An earlier study's findings and tables. `shape` is the revision run last, `shape@2` the second."""
    from nnlib.results.study import StudyResult
    from nnlib.store.backends import Store
    from nnlib.store.revisions import find

    folder = Path(workspace).resolve()
    return StudyResult.of(find(Store(folder, storage), name), folder)


def load_model(
    reference: str | os.PathLike[str], workspace: str | os.PathLike[str] = ".", storage: str | None = None
) -> Model:
    """From a file, a study's name, or an MLflow URI such as runs:/ID/model or models:/NAME/1."""
    name, folder = os.fspath(reference), Path(workspace).resolve()
    if name.startswith(("runs:/", "models:/")):
        from nnlib.tracking import fetch_model

        return Model.load(fetch_model(name, folder))
    if name.lower().endswith(".npz") or Path(name).is_file():
        return Model.load(name)

    from nnlib.store.backends import Store
    from nnlib.store.revisions import find

    revision = find(Store(folder, storage), name)
    saved = revision.get("model")
    if not saved or not (folder / saved["path"]).exists():
        raise InputError(f"{revision.reference} has no model in {folder}. To make it, run: {revision.about.command}")
    return Model.load(folder / saved["path"])
