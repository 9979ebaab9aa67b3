"""Getting back what earlier commands made: studies by name, and models."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from nnlib.common.errors import InputError, unknown
from nnlib.models import Model

if TYPE_CHECKING:
    from nnlib.results.study import StudyResult
    from nnlib.store.backends import Store
    from nnlib.store.revisions import Revision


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
    """From a file, a study's name, `STUDY:OPTION`, or an MLflow URI such as runs:/ID/model or models:/NAME/1."""
    name, folder = os.fspath(reference), Path(workspace).resolve()
    if name.startswith(("runs:/", "models:/")):
        from nnlib.tracking import fetch_model

        return Model.load(fetch_model(name, folder))
    if name.lower().endswith(".npz") or Path(name).is_file():
        return Model.load(name)

    from nnlib.store.backends import Store

    revision, option = _study_and_option(Store(folder, storage), name)
    saved = revision.get("model") or {}
    path = saved.get("path") if option in (None, saved.get("option")) else saved.get("others", {}).get(option)
    if path and (folder / path).exists():
        return Model.load(folder / path)
    if option and revision.chosen()[option][1].diverged.all():
        raise InputError(f"{name} has no model: every seed of its final diverged.")
    subject = f"{revision.reference}:{option}" if option else revision.reference
    command = Store(folder, storage).addressed(revision.about.command)
    raise InputError(f"{subject} has no model in {folder}. To make it, run: {command}")


def which_revision(name: str, workspace: Path, storage: str | None) -> str:
    """A sentence, if this is the name of a study that has been run on several data sets, as `best` often is."""
    from nnlib.store.backends import Store
    from nnlib.store.revisions import stored_revisions

    revisions = stored_revisions(Store(workspace.resolve(), storage), name)
    latest = {one.about.data.name: one.reference for one in revisions}
    if len(latest) < 2:
        return ""
    each = ", ".join(f"{reference} of {data}" for data, reference in latest.items())
    return f"{name} means {revisions[-1].reference}, which was run last. Its models are {each}."


def _study_and_option(store: "Store", reference: str) -> tuple["Revision", str | None]:
    """A study's own name may hold a colon too, so the longest that is stored counts."""
    from nnlib.store.revisions import find, split_reference, stored_revisions

    ends = [len(reference), *reversed([colon.start() for colon in re.finditer(":", reference)])]
    end = next((end for end in ends[:-1] if stored_revisions(store, split_reference(reference[:end])[0])), ends[-1])
    revision, given = find(store, reference[:end]), reference[end + 1 :]
    if not (options := list(revision.chosen())) or not given:
        return revision, None
    names = {option: option for option in options}
    if revision.about.trade_off:  # a final may have earned several
        names = {role: option for option in options for role in option.split(", ")} | names
    plain = {_plain(name): option for name, option in names.items()}
    if option := names.get(given) or plain.get(_plain(given)):
        return revision, option
    raise unknown("option", given, options)


def _plain(option: str) -> object:
    """The same however it is typed: 0.10 is 0.1, and best-balance is best balance."""
    try:
        return float(option)
    except ValueError:
        return re.sub(r"[\s_]|(?<=[a-z])-(?=[a-z])", "", option.lower())
