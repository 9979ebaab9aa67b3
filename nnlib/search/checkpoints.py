"""Work that is done but not yet recorded, kept on disk so that an interruption costs little."""

import zipfile
from pathlib import Path

import numpy as np

from nnlib.common.files import replacing
from nnlib.core import State
from nnlib.search.trials import Scores

Checkpoint = tuple[State | None, Scores]


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, key: str, state: State | None, scores: Scores) -> None:
        arrays = {f"scores.{name}": array for name, array in scores.arrays().items()}
        arrays |= {f"state.{name}": array for name, array in (state.arrays() if state else {}).items()}
        with replacing(self._folder / f"{key}.npz") as scratch:
            np.savez(scratch, allow_pickle=False, **arrays)

    def load(self, key: str) -> Checkpoint | None:
        """None if there is none. A damaged one counts as none: its work is simply done again."""
        try:
            with np.load(self._folder / f"{key}.npz") as file:
                state, scores = (
                    {name.removeprefix(part): file[name] for name in file.files if name.startswith(part)}
                    for part in ("state.", "scores.")
                )
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
            return None
        return State.from_arrays(state) if state else None, Scores(**scores)

    def discard(self, prefix: str) -> None:
        for path in self._folder.glob(f"{prefix}*"):
            path.unlink()
