"""Networks that are not yet in the record: in files where that saves real work, and otherwise in memory."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from nnlib.common.records import Vitals
from nnlib.common.system.files import replacing
from nnlib.execution.jobs import Job, Outcome

WORTH_A_FILE = 0.5  # seconds of training
_MOST_IN_MEMORY = 100_000_000  # bytes
# Only such files are ever read or removed. The prefix is that of one whose writing a kill cut short.
_OURS = re.compile(r"(?P<torn>\.[0-9a-f]{8}\.)?nnlib-(?P<key>[0-9a-f]{16})-(?P<seed>\d+)\.npz")
_OF_0_1 = re.compile(r"[0-9a-f]{16}(-\d+)+\.npz")


def checkpoint_files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*.npz") if _OURS.fullmatch(path.name) or _OF_0_1.fullmatch(path.name)]


class Checkpoints:
    """With no folder, all stay in memory."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._saved: dict[str, dict[int, Outcome | Path]] = {}  # by key and seed
        self._bytes = 0
        for path in folder.glob("*.npz") if folder else ():
            if (ours := _OURS.fullmatch(path.name)) and ours["torn"]:
                path.unlink()
            elif ours:
                self._saved.setdefault(ours["key"], {})[int(ours["seed"])] = path

    def save(self, job: Job, outcome: Outcome) -> None:
        is_quick = outcome.curves[-1].sum() < WORTH_A_FILE
        if is_quick and not outcome.checkpoint:
            return
        seeds = self._saved.setdefault(job.key, {})
        earlier = seeds.get(job.seed)
        self._bytes -= _size(earlier)
        if not self._folder or (is_quick and self._bytes < _MOST_IN_MEMORY and not isinstance(earlier, Path)):
            seeds[job.seed] = outcome
            self._bytes += _size(outcome)
            return
        arrays: dict[str, Any] = {f"checkpoint.{name}": array for name, array in (outcome.checkpoint or {}).items()}
        arrays |= {} if outcome.predictions is None else {"predictions": outcome.predictions}
        arrays |= {"vitals": outcome.vitals} if outcome.vitals else {}
        seeds[job.seed] = path = self._folder / f"nnlib-{job.key}-{job.seed}.npz"
        with replacing(path) as scratch:
            np.savez(scratch, curves=outcome.curves, **arrays)

    def load(self, job: Job) -> Outcome | None:
        """None if there is none. A damaged one counts as none: its work is simply done again."""
        if not isinstance(saved := self._saved.get(job.key, {}).get(job.seed), Path):
            return saved
        with suppress(FileNotFoundError, EOFError, KeyError, ValueError, zipfile.BadZipFile), np.load(saved) as file:
            checkpoint = {name.partition(".")[2]: file[name] for name in file.files if name.startswith("checkpoint.")}
            vitals = Vitals(*file["vitals"].tolist()) if "vitals" in file else None
            return Outcome(file["curves"], file.get("predictions"), checkpoint or None, vitals=vitals)
        return None

    def discard(self, key: str) -> None:
        for saved in self._saved.pop(key, {}).values():
            self._bytes -= _size(saved)
            if isinstance(saved, Path):
                saved.unlink(missing_ok=True)

    def clear(self) -> None:
        for key in list(self._saved):
            self.discard(key)
        if self._folder:
            with suppress(OSError):  # it was never made, or holds someone else's files
                self._folder.rmdir()


def _size(saved: Outcome | Path | None) -> int:
    return sum(array.nbytes for array in (saved.checkpoint or {}).values()) if isinstance(saved, Outcome) else 0
