"""What a page is made of. Each block has a macro of its name in templates/blocks.html; a string is a paragraph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nnlib.analysis import Diagnosis


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    label: str
    colour: str
    dashes: tuple[float, ...] = ()
    is_dot: bool = False


@dataclass(frozen=True)
class Panel:
    source: str  # a data: address
    alt: str
    is_wide: bool = False


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    panels: Sequence[Panel]
    legend: Sequence[Key] = ()


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    is_numeric: bool = True


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    columns: Sequence[Column]
    colours: Sequence[str] = ()  # a swatch for each row
    bold: Sequence[bool] = ()
    run_keys: Sequence[str] = ()  # makes it a table of trials: filtered, paged, and linked to MLflow

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def endings(self, of_runs: Mapping[str, str]) -> list[str | None]:
        """How each row's address in MLflow ends, if it has one."""
        return [of_runs.get(key) for key in self.run_keys]


@dataclass(frozen=True)
class Gallery:
    title: str
    caption: str
    pictures: Sequence[tuple[Panel, str]]  # each with the words beneath it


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
