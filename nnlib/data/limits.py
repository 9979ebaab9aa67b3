"""Refusing what would not fit, before it is unpacked."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nnlib.common.errors import InputError
from nnlib.common.system.outputs import note_input

Location = Path | zipfile.Path  # a file or a folder, on disk or in a zip archive

MAX_FILE_BYTES = 2_000_000_000  # once unpacked
MAX_COLUMNS = 100_000
MAX_PICTURE_PIXELS = 64_000_000
_READ_FAILURES = (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile)


def require_memory(needed: float, claim: str) -> None:
    """Refuse a job, described by `claim`, that needs more bytes than are free."""
    from nnlib.common.system.machine import memory, size_text  # a stored model loads without psutil

    if needed > (free := memory()):
        raise InputError(f"{claim}, which needs about {size_text(needed)} of memory; {size_text(free)} is free.")


def file_limit() -> int:
    """The most that a file may unpack to: its numbers take at least four times as much again."""
    from nnlib.common.system.machine import memory

    return min(MAX_FILE_BYTES, memory() // 5)


def require_size(size: float, limit: int, origin: str) -> None:
    if size > limit:
        raise InputError(f"{origin} unpacks to {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB.")


def read_bytes(location: Location) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    limit = file_limit()
    with reading(str(location)), location.open("rb") as file:
        is_gzipped = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        stream = gzip.GzipFile(fileobj=file) if is_gzipped else file
        content = stream.read(limit + 1)  # a gzip file's own figure wraps at 4 GB, and may lie
    if isinstance(location, Path):
        note_input(location)
    if len(content) > limit:
        raise InputError(f"{location} unpacks to more than the limit of {limit / 1e6:,.0f} MB.")
    return content


@contextmanager
def reading(origin: str, *also: type[Exception]) -> Iterator[None]:
    """Turn the ways in which a file can be unreadable into an InputError that names it."""
    failures: tuple[type[Exception], ...] = (*_READ_FAILURES, *also)
    try:
        yield
    except InputError:
        raise
    except failures as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else f"it is damaged ({error})"
        raise InputError(f"Cannot read {origin}: {cause}.") from error
