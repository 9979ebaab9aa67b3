"""What a user may say about their data."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from nnlib.common.errors import InputError, unknown

TASKS = ("classification", "regression")
SPLITS = ("random", "ordered")


@dataclass(frozen=True)
class DataOptions:
    """What is left open is told from the data. A column is a name, a number from 1, `first` or `last`."""

    label: str | None = None
    shrink: int | None = None  # the side in pixels that images are shrunk to
    task: str | None = None
    drop: Sequence[str] = ()  # columns to leave out
    category: Sequence[str] = ()  # columns whose values are names, whatever they look like
    group: str | None = None  # the column whose rows stay on one side of every split
    split: str | None = None
    folds: int | None = None  # to cross-fit in; 1 scores on the test rows alone

    def __post_init__(self) -> None:
        for name, choices in (("task", TASKS), ("split", SPLITS)):
            if getattr(self, name) not in (None, *choices):
                raise unknown(name, getattr(self, name), choices)
        if self.folds is not None and not (isinstance(self.folds, int) and self.folds >= 1):
            raise InputError(f"folds is a whole number from 1, not {self.folds!r}.")
        for name in ("drop", "category"):
            given = getattr(self, name) or ()
            object.__setattr__(self, name, tuple(map(str, [given] if isinstance(given, str | int) else given)))


DATA_OPTIONS = tuple(field.name for field in fields(DataOptions))
