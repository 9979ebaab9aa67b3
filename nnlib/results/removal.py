"""Taking a study out of a workspace. The record goes last, so that after a kill it still leads to the rest."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from nnlib.common.errors import NnlibError
from nnlib.common.system.files import file_stem
from nnlib.common.system.workspace import CARDS, checkpoints_folder, checksum, is_model, is_report
from nnlib.execution.checkpoints import checkpoint_files
from nnlib.store.backends import Store
from nnlib.store.revisions import Revision, delete_revisions, find, revisions, split_reference, stored_revisions
from nnlib.tracking import withdraw

_PAGE = re.compile(r"(?P<stems>.+?)(\.nnlib\d*)?\.html(\.json)?")  # or its card; a comparison joins stems with +


@dataclass(frozen=True)
class Removal:
    revisions: list[Revision]
    files: list[Path]
    kept: dict[Path, str]  # with the reason


def remove_study(reference: str, store: Store, confirm: Callable[[Removal], None]) -> list[str]:
    """`shape@2`, or every revision of `shape`, unless `confirm` raises. Returns the registered models that stay."""
    (name, number), workspace = split_reference(reference), store.workspace

    def refuse(_: str) -> NoReturn:
        raise NnlibError(f"Another command is running {name}, so nothing was removed. Stop it, or let it finish.")

    find(store, reference)  # before anything is written
    with store.writing(name, refuse) as storage:
        known = sorted(revisions(storage, name), key=lambda one: one.about.revision)
        doomed = [one for one in known if number in (None, one.about.revision)]
        staying = [one for one in known if one not in doomed]
        if store.url:  # the workspace's own journal shares its models
            staying += stored_revisions(Store(workspace), name)
        confirm(removal := _removal(workspace, doomed, staying))

        registered = withdraw(workspace, name, [one.about for one in doomed])
        stamps = [workspace / "reports" / f".{one.file_stem}.stamp" for one in doomed if one.about.engine == 1]
        for path in [*removal.files, *stamps, *_pages(workspace / "reports" / CARDS, doomed)]:
            path.unlink(missing_ok=True)
        for revision in doomed:
            with suppress(OSError):  # it was never made, or holds someone else's files
                checkpoints_folder(workspace, revision.file_stem).rmdir()
        if (workspace / "reports" / CARDS).is_dir():
            from nnlib.report import renew_index

            renew_index(workspace / "reports")
        delete_revisions(store, storage, doomed)
    return registered


def _removal(workspace: Path, doomed: list[Revision], staying: list[Revision]) -> Removal:
    users = {path: one.reference for one in staying for path in _noted(workspace, one)}
    objections = {path: "" if is_report(path) else "it was edited" for path in _pages(workspace / "reports", doomed)}
    for revision in doomed:
        for path, written in _noted(workspace, revision).items():
            objections[path] = f"{users[path]} uses it" if path in users else _objection(path, written)
        objections |= dict.fromkeys(checkpoint_files(checkpoints_folder(workspace, revision.file_stem)), "")
    if doomed and not staying:  # such as one of `nnlib train`, or the refit that format 1 did not note
        for path in workspace.glob(f"models/{file_stem(doomed[0].about.name)}-{'[0-9a-f]' * 8}.npz"):
            objections.setdefault(path, "the study's record does not name it")
    files = sorted(path for path, objection in objections.items() if not objection)
    return Removal(doomed, files, {path: objection for path, objection in objections.items() if objection})


def _objection(path: Path, written: str | None) -> str:
    if path.parent.name == "models":
        return "" if is_model(path) else "it is not a model"
    if written is None:
        return "an older nnlib wrote it, and it may have been edited"
    return "" if checksum(path.read_bytes()) == written else "it was edited"


def _noted(workspace: Path, revision: Revision) -> dict[Path, str | None]:
    """Its models and submissions, with their checksums. Format 1 noted only the last of each, and no checksum."""
    saved = revision.get("model") or {}
    noted = dict.fromkeys(filter(None, [saved.get("path"), saved.get("submission")])) | revision.get("files", {})
    paths = {workspace / name: written for name, written in noted.items()}
    folders = (workspace / "models", workspace / "reports")  # a shared record may name anything
    return {path: written for path, written in paths.items() if path.parent in folders and path.is_file()}


def _pages(folder: Path, shown: Sequence[Revision]) -> list[Path]:
    stems = {revision.file_stem for revision in shown}
    named = ((path, _PAGE.fullmatch(path.name)) for path in folder.glob("*") if path.is_file())
    return [path for path, page in named if page and stems.intersection(page["stems"].split("+"))]
