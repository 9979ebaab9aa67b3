"""What is measured of trained networks, beside their scores."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Mistake:
    """A test row that a model got wrong."""

    row: int  # from 1
    truth: str
    predicted: str
    confidence: float
    picture: list[list[int]] | list[list[list[int]]] | None  # 0..255; (height, width) or (height, width, 3)


@dataclass(frozen=True)
class ErrorAnalysis:
    """What one classifier gets wrong on the scored rows. If cross-fitted: its like in each fold."""

    confusion: list[list[int]]  # [true class][predicted class], in the order of DataFacts.classes
    mistakes: list[Mistake]  # the most confident first


class Vitals(NamedTuple):
    """What training did to one network, measured on some of its training rows."""

    dead: float  # the share of units that fire on none of the rows, in the hidden layer with most
    saturated: float  # the share of outputs on a flat end of the activation, likewise
    gradient: float  # the first layer's over the output layer's, before training
    moved: float  # the distance that the first layer's weights went, over their size before training
    loss: float  # after training, over that before

    @classmethod
    def typical(cls, networks: Iterable[Vitals | None]) -> Vitals | None:
        """The medians of those that were measured."""
        measures = list(zip(*filter(None, networks), strict=True))
        return cls(*map(median, measures)) if measures else None


@dataclass(frozen=True)
class Baseline:
    """A simpler model, fitted on the rows that the finals learnt from."""

    predictions: NDArray[Any]  # as one seed's in a StudyRecord
    method: str
    limit: str = ""  # what it went without to bound its time, such as "had 40 of its 100 rounds"


@dataclass(frozen=True)
class Importance:
    """How much worse the score is once a column is shuffled, in the metric's units."""

    columns: list[str]
    losses: list[float]
    margins: list[float]  # half the width of each 95% interval
    rows: int
    shuffles: int
