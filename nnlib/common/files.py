"""Writing files so that neither a kill nor a user's odd name can do harm."""

import hashlib
import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nnlib.common.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` on success, so that nobody sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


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
