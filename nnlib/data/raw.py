"""What every reader gives: the examples of one file, before scaling."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.labels import Labels


@dataclass(frozen=True)
class Schema:
    """How raw rows are laid out. Test and prediction files are matched to the training file's."""

    features: int
    shape: tuple[int, ...] | None = None  # of an image: (height, width) or (height, width, 3)
    columns: tuple[str, ...] | None = None  # the features' names
    label: str | None = None  # the label column's name
    label_at: int | None = None  # 0 if the label column came first, -1 if last
    picture_sides: tuple[int, int] | None = None  # if read from picture files: the least and the greatest longer side
    levels: dict[str, list[float]] = field(default_factory=dict)  # black and white in pictures of more than 8 bits
    upright: bool = True  # whether EMNIST's transposed images are turned on reading

    def require(self, features: int, origin: str) -> None:
        if features != self.features:
            raise InputError(f"{origin} has {features:,} features a row, but the training data has {self.features:,}.")


@dataclass(frozen=True)
class Ids:
    """What a file calls its rows, to be repeated beside the predictions."""

    name: str
    values: list[str]


@dataclass(frozen=True, eq=False)
class RawExamples:
    origin: str  # names the file in messages
    values: NDArray[Any]  # (rows, features), finite, as written
    labels: Labels | None
    schema: Schema
    ids: Ids | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)
