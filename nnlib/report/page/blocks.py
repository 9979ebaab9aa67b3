"""What a page is made of. Each block has a macro of its name in templates/blocks.html; a string is a paragraph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from nnlib.analysis import Diagnosis

PANEL_INCHES = 3.9  # two fill the page, and one a phone


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    label: str
    colour: str
    dashes: tuple[float, ...] = ()
    is_dot: bool = False
    width: float = 1.6  # of its line, in points; a footnote has none
    is_recommended: bool = False

    @property
    def text(self) -> str:
        return f"{self.label} (recommended)" if self.is_recommended else self.label


@dataclass(frozen=True, eq=False)
class Panel:
    axes: Axes  # alone in its Matplotlib figure
    alt: str
    legend: Sequence[Key] = ()  # where the figure's panels cannot share one

    @property
    def is_wide(self) -> bool:
        return bool(self.axes.figure.bbox.width > PANEL_INCHES * self.axes.figure.dpi + 1)


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: NDArray[np.uint8]
    source: str  # a data: address
    alt: str


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    panels: Sequence[Panel]
    legend: Sequence[Key] = ()

    @staticmethod
    def letter(place: int) -> str:
        return ascii_lowercase[place % len(ascii_lowercase)]


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    is_numeric: bool = True
    is_higher_better: bool = False  # the first click on the heading puts the best first
    ranking: Sequence[str] = ()  # of its words, best first, where the alphabet would not do
    is_setting: bool = False  # the filter looks here for a value whose column is not named
    parts: Sequence[str] = ()  # where a cell holds several numbers, the headings under which they are saved
    marks: Sequence[str] = ()  # for each row: "recommended", "among the best" or ""


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    columns: Sequence[Column]
    colours: Sequence[str] = ()  # a swatch for each row
    bold: Sequence[bool] = ()
    run_keys: Sequence[str] = ()  # makes it a table of trials: filtered, paged, and linked to MLflow. Bold rows lead it

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def example(self) -> str:
        """Of a filter, which finds the first row."""
        settings = [column for column in self.columns if column.is_setting][:2]
        return " ".join(f"{one.heading.lower()} " * one.is_numeric + one.cells[0] for one in settings)

    def endings(self, of_runs: Mapping[str, str]) -> list[str | None]:
        """How each row's address in MLflow ends, if it has one."""
        return [of_runs.get(key) for key in self.run_keys]


@dataclass(frozen=True)
class Gallery:
    title: str
    caption: str
    pictures: Sequence[tuple[Picture, str]]  # each with the words beneath it


@dataclass(frozen=True)
class Advice:
    diagnoses: Sequence[Diagnosis]


@dataclass(frozen=True)
class Command:
    text: str


Block = str | Figure | Table | Gallery | Advice | Command


@dataclass(frozen=True)
class Section:
    """Left off the page when it has no blocks. None stands for a block that had nothing to say."""

    heading: str
    blocks: Sequence[Block | None]
