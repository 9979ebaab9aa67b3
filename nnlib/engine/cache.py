"""Looking after Numba's cache of the engine's machine code. Importing this does not load Numba."""

import hashlib
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_ENGINE = Path(__file__).parent
# Numba notices a change to a function's own file, but not to the files of what it calls.
_FILES = sorted([*_ENGINE.rglob("*.py"), *_ENGINE.with_name("core").glob("*.py")])
SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in _FILES)).hexdigest()[:10]
_CHECKSUMS = f"nnlib-{SOURCES}.json"


def is_warm() -> bool:
    """A quick look in the usual place."""
    return (_ENGINE / "__pycache__" / _CHECKSUMS).exists()


@contextmanager
def guarded(*folders: Path) -> Iterator[None]:
    """Let one process at a time compile or load. Numba has a folder for each package; the first gets the lock.

    A damaged file would abort the process inside LLVM, so all are dropped unless their checksums are as noted.
    """
    folder = folders[0]
    with FileLock(folder / "nnlib.lock"):
        noted = None
        with suppress(OSError, ValueError):
            noted = json.loads((folder / _CHECKSUMS).read_bytes())
        if not (is_whole := noted == _checksums(folders)):
            for path in [*_files(folders, "*.nb[ic]"), *folder.glob("nnlib-*.json")]:  # those of older sources too
                path.unlink()
        yield
        if (now := _checksums(folders)) != noted or not is_whole:
            (folder / _CHECKSUMS).write_text(json.dumps(now))


def _files(folders: Sequence[Path], pattern: str) -> list[Path]:
    return [path for folder in folders for path in folder.glob(pattern)]


def _checksums(folders: Sequence[Path]) -> dict[str, int]:
    return {path.name: zlib.crc32(path.read_bytes()) for path in _files(folders, f"*_{SOURCES}-*.nb[ic]")}
