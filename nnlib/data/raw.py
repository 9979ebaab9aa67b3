"""What every reader gives: the examples of one file, before any preparation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.labels import WrittenLabels
from nnlib.data.tables.categories import positions_among


@dataclass(frozen=True)
class Schema:
    """How raw rows are laid out. Test and prediction files are matched to the training file's."""

    features: int
    shape: tuple[int, ...] | None = None  # of an image: (height, width) or (height, width, 3)
    kinds: tuple[str, ...] | None = None  # "number", "category" or "date" a feature; None for numbers without gaps
    columns: tuple[str, ...] | None = None  # the features' names
    label: str | None = None  # the label column's name
    label_at: int | None = None  # 0 if the label column came first, -1 if last
    id: str | None = None  # the name of the column that a submission repeats
    group: str | None = None
    roles: tuple[str, ...] | None = None  # of each column of the training table: a kind, "label", "group" or "left out"
    decimal_mark: str | None = None  # None if no number showed one
    date_order: str | None = None  # "day first" or "month first", if a date showed it
    picture_sides: tuple[int, int] | None = None  # if read from picture files: the least and the greatest longer side
    levels: dict[str, list[float]] = field(default_factory=dict)  # black and white in pictures of more than 8 bits
    upright: bool = True  # whether EMNIST's transposed images are turned on reading

    @property
    def is_numeric(self) -> bool:
        return set(self.kinds or ()) <= {"number"}

    def require(self, features: int, origin: str) -> None:
        if features != self.features:
            raise InputError(f"{origin} has {features:,} features a row, but the training data has {self.features:,}.")

    @classmethod
    def from_written(cls, written: dict[str, Any]) -> "Schema":
        return cls(**tupled(written))


@dataclass(frozen=True)
class Ids:
    """What a file calls its rows, to be repeated beside the predictions."""

    name: str
    values: list[str]


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    role: str
    gaps: int
    examples: list[str]


@dataclass(frozen=True, eq=False)
class RawExamples:
    origin: str  # names the file in messages
    values: NDArray[Any]  # (rows, features): a number, days since 1970, or a position in `categories`; NaN is a gap
    labels: WrittenLabels | None
    schema: Schema
    ids: Ids | None = None
    notes: tuple[str, ...] = ()
    categories: dict[int, list[str]] = field(default_factory=dict)  # the values of each feature that is a category
    groups: NDArray[np.int64] | None = None  # equal for the rows of one group; 0 for a row in none
    columns: Sequence[ColumnSummary] = ()

    def __len__(self) -> int:
        return len(self.values)

    def joined(self, other: "RawExamples") -> "RawExamples":
        """These rows and then the other's, without labels."""
        values, categories = np.concatenate([self.values, other.values]), {}
        for feature, known in self.categories.items():
            theirs = other.categories[feature]
            positions = positions_among(theirs, known)
            new = np.flatnonzero(positions < 0)
            positions[new] = len(known) + np.arange(len(new))
            values[len(self) :, feature] = positions[other.values[:, feature].astype(np.intp)]
            categories[feature] = [*known, *(theirs[code] for code in new)]
        groups = self.groups
        if groups is not None:
            groups = np.concatenate([groups, np.zeros(len(other), np.int64) if other.groups is None else other.groups])
        return replace(self, values=values, labels=None, categories=categories, groups=groups)


def tupled(written: dict[str, Any]) -> dict[str, Any]:
    """A dataclass's fields from JSON, which has no tuples."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in written.items()}


def blocks(rows: int, features: int) -> list[slice]:
    """Rows to work on at a time, so that they stay in the cache and no second copy of the data is made."""
    step = max(1, (1 << 18) // features)
    return [slice(start, start + step) for start in range(0, rows, step)]
