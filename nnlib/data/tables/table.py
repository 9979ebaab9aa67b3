"""A table of named or numbered columns, whether from text, a workbook, Parquet or a DataFrame."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from nnlib.common.errors import InputError, unknown
from nnlib.data.labels import WrittenLabels
from nnlib.data.limits import MAX_COLUMNS, require_memory
from nnlib.data.tables.column import Column, name_key
from nnlib.data.tables.numbers import decimal_mark

BYTES_A_CELL = 24  # while a table is being read


@dataclass(frozen=True, eq=False)
class Table:
    origin: str
    columns: list[Column]
    row_number: Callable[[int], int] = lambda row: row + 1  # where the user will find a row
    notes: tuple[str, ...] = ()
    labels: WrittenLabels | None = None  # given beside the table
    is_mark_known: bool = False  # from the format, and not only from the cells
    empty_rows: Sequence[int] = ()  # for each that was passed over, how many rows stand above it

    @classmethod
    def of(
        cls, origin: str, names: Sequence[str | None], cells: list[pa.ChunkedArray], categories: Collection[int] = ()
    ) -> "Table":
        if not cells or not len(cells[0]):
            raise InputError(f"{origin} has no rows.")
        for name, column in zip(names, cells, strict=True):
            if pa.types.is_nested(column.type) or str(column.type).startswith("extension"):
                raise InputError(f"{origin}: the column {name!r} holds lists or records. Give each value a column.")
        columns = [Column(name, at + 1, cells[at], None, at in categories) for at, name in enumerate(names)]
        return cls(origin, columns).with_mark(decimal_mark([one.cells for one in columns if one.is_written]))

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def has_header(self) -> bool:
        return self.columns[0].name is not None

    @property
    def mark(self) -> str | None:
        return self.columns[0].mark

    def with_mark(self, mark: str | None) -> "Table":
        return replace(self, columns=[replace(column, mark=mark) for column in self.columns])

    def used_columns(self) -> list[Column]:
        """Those with a name or a value."""
        if used := [column for column in self.columns if column.key or column.kind != "empty"]:
            return used
        raise InputError(f"{self.origin} has only empty cells.")

    def column(self, given: str) -> Column:
        """The column that an option means: a name, a number from 1, `first` or `last`."""
        columns = self.used_columns()
        for found in ([c for c in columns if c.name == given], [c for c in columns if c.key == name_key(given)]):
            if len(found) > 1:
                raise InputError(f"{self.origin} has {len(found)} columns called {given!r}. Give its number instead.")
            if found:
                return found[0]
        places = {"first": columns[0], "last": columns[-1]} | {str(column.position): column for column in columns}
        if given.lower() in places:
            return places[given.lower()]
        names = [column.name for column in columns if column.name]
        choices = names if len(names) <= 100 else [*names[:15], *names[-15:]]
        raise unknown(f"column of {self.origin}", given, [*choices, "first", "last", f"1 to {columns[-1].position}"])

    def locate(self, row: int, column: Column) -> str:
        return f"{self.origin}, row {self.row_number(row)}, {column}"

    def labels_in(self, column: Column) -> WrittenLabels:
        return WrittenLabels(
            name=column.name,
            numbers=np.asarray(column.numbers, np.float64),
            are_numbers=column.kind == "number",
            spellings=lambda: (column.spellings[0].to_pylist(), column.spellings[1]),
            locate=lambda row: self.locate(row, column),
        )


def without(columns: list[Column], unwanted: Sequence[Column | None]) -> list[Column]:
    excluded = set(unwanted)
    return [column for column in columns if column not in excluded]


def require_room(origin: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{origin} has {columns:,} columns, over the limit of {MAX_COLUMNS:,}.")
    require_memory(rows * columns * BYTES_A_CELL, f"{origin} has {rows:,} rows of {columns:,} columns")
