"""The first release, taken from git history, to be timed beside today's code."""

import io
import subprocess
import tarfile
import tempfile
from pathlib import Path

COMMIT = "6b8a88e"
_ROOT = Path(__file__).resolve().parents[1]


def folder() -> Path:
    """To be put first on Python's path. It is kept, and with it what Numba compiled."""
    place = _ROOT / "build" / COMMIT
    if not place.exists():
        archive = subprocess.run(
            ["git", "archive", COMMIT, "nnlib", "studies"], cwd=_ROOT, capture_output=True, check=True
        )
        place.parent.mkdir(exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=place.parent))
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(scratch, filter="data")
        (scratch / "studies").rename(scratch / "nnlib" / "studies")
        scratch.rename(place)
    return place
