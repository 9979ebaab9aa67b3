"""Checking a file that the user names with `--save` or `-o`, so that it replaces no input and no record."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from nnlib.common.errors import InputError
from nnlib.common.system.files import is_stream, real_path, require_writable
from nnlib.common.system.workspace import CARDS, head_of, is_journal, is_model, is_report

_RECORD_FOLDERS = ("mlruns", "optuna/checkpoints", f"reports/{CARDS}")
_RECORD_FILES = {
    "": r"mlflow\.db(-\w+)?",
    "optuna": r".+\.journal",
    "models": r".+-[0-9a-f]{8}(\.nnlib\d*)?\.npz",
}
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|^(con|prn|aux|nul|com[1-9]|lpt[1-9])(\.|$)', re.IGNORECASE)

# The data that this process has read. Only the readers know it all: a folder's links, the labels beside IDX
# images, a named data set's files, and whatever was behind a Dataset that was loaded earlier.
_inputs: dict[tuple[int, ...], Path] = {}


def note_input(path: Path) -> None:
    _inputs[_identity(path)] = path


def checked_output(
    given: str | os.PathLike[str], workspace: Path, sources: Iterable[object], *, is_for_model: bool = False
) -> Path:
    """The path to write to. Call it once the data has been read from `sources`, and before any long work."""
    try:
        if is_stream(stream := Path(given).expanduser()) and _identity(stream) not in _inputs:
            return stream
        path = real_path(given)
        if sys.platform == "win32" and _NOT_ON_WINDOWS.search(path.name):
            raise InputError(f'Cannot write {given}: on Windows, no name holds < > : " | ? * or is that of a device.')
        if objection := _objection(path, workspace, sources, is_for_model):
            raise InputError(f"Writing {given} would overwrite {objection}. Choose another name.")
    except OSError as error:
        raise InputError(f"Cannot write {given}: {error.strerror}.") from error
    require_writable(path.parent)
    return path


def _objection(path: Path, workspace: Path, sources: Iterable[object], is_for_model: bool) -> str | None:
    if path.is_dir():
        return "a folder"
    if _is_kept_for_records(path, workspace):
        return "the workspace's own records"
    if not os.path.lexists(path):
        return None
    if read := _inputs.get(_identity(path)):
        return f"the input {read}"
    if is_model(path):
        if not is_for_model:
            return "a model"
    elif head_of(path).startswith(b"SQLite format 3") or is_report(path) or (path.stat().st_size and is_journal(path)):
        return "a database, a journal or a report"
    else:
        for source in (real_path(source) for source in sources if isinstance(source, str | os.PathLike)):
            if source.exists() and any(place.samefile(source) for place in (path, *path.parents)):
                return f"the input {source}"
    try:
        path.open("r+b").close()
    except PermissionError:
        return "a file that another program has open" if os.access(path, os.W_OK) else "a read-only file"
    return None


def _is_kept_for_records(path: Path, workspace: Path) -> bool:
    return any(path.is_relative_to(real_path(workspace / folder)) for folder in _RECORD_FOLDERS) or any(
        path.parent == real_path(workspace / folder) and re.fullmatch(name, path.name, re.IGNORECASE)
        for folder, name in _RECORD_FILES.items()
    )


def _identity(path: Path) -> tuple[int, ...]:
    """The same by any name. The time tells a file from a deleted one whose number it was given."""
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_mtime_ns
