"""Writing files so that neither a kill nor a user's odd name can do harm."""

import glob
import hashlib
import itertools
import os
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nnlib.common.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path whose content becomes that of `path` on success, so that nobody sees half a file.

    A link stays a link, a pipe or a device is written into, and a file keeps its mode.
    """
    if is_stream(path):
        with tempfile.TemporaryDirectory() as folder:
            yield (scratch := Path(folder, path.name))
            descriptor = _standard_descriptor(path)  # opening that afresh would undo the shell's >>
            with os.fdopen(descriptor, "wb", closefd=False) if descriptor else path.open("wb") as stream:
                stream.write(scratch.read_bytes())
        return
    path = real_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name[-60:]}")
    try:
        if path.exists():
            scratch.touch(0o600)  # what was private stays so meanwhile
        yield scratch
        with suppress(OSError):  # there may be no file yet, and some file systems have no modes
            shutil.copymode(path, scratch)
        _move(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def _move(scratch: Path, path: Path) -> None:
    """Windows replaces no file that is open. Another command, or a virus scanner, soon lets go; Excel does not."""
    for pause in (0.01, 0.05, 0.2, 0.5, 1, 0):
        try:
            scratch.replace(path)
            return
        except PermissionError as error:
            refusal = error
            time.sleep(pause)
    raise PermissionError(refusal.errno, refusal.strerror, str(path))


def is_stream(path: Path) -> bool:
    """A pipe, a device, or the file that the shell sends this process's output to: it cannot be read back."""
    return path.exists() and not path.is_dir() and (not path.is_file() or bool(_standard_descriptor(path)))


def _standard_descriptor(path: Path) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return descriptor
    return None


def real_path(path: str | os.PathLike[str]) -> Path:
    """Without `~`, links and `..`, whether or not it exists."""
    return Path(os.path.realpath(Path(path).expanduser()))


def own_path(path: Path, is_ours: Callable[[Path], bool]) -> Path:
    """Where nnlib keeps what belongs at `path`: there, or at NAME.nnlib.SUFFIX if a user's file was there first."""
    earlier = sorted(path.parent.glob(f"{glob.escape(path.stem)}.nnlib*{path.suffix}"))
    for candidate in (path, *earlier):
        with suppress(OSError):
            if candidate.is_file() and is_ours(candidate):
                return candidate
    others = (path.with_stem(f"{path.stem}.nnlib{number if number > 1 else ''}") for number in itertools.count(1))
    return next(candidate for candidate in itertools.chain([path], others) if not os.path.lexists(candidate))


def file_stem(name: str) -> str:
    """A name as a file name that is safe everywhere. Different names stay different, whatever the letter case."""
    stem = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:60]
    is_reserved = re.fullmatch(r"index|con|prn|aux|nul|com\d|lpt\d", stem)
    if stem == name and not is_reserved:
        return stem
    return f"{stem or 'study'}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def require_writable(folder: Path) -> None:
    """Make the folder if need be, and fail now if what follows could not be saved in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            pass
    except OSError as error:
        raise InputError(
            f"Cannot write in {folder}: {error.strerror}. Choose another folder, as with --workspace."
        ) from error
