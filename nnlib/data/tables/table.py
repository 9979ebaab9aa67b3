"""A table of named or numbered columns, whether from CSV, Parquet or a DataFrame."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.labels import Labels
from nnlib.data.limits import MAX_COLUMNS, file_limit, reading, require_memory, require_size
from nnlib.data.tables.cells import column_numbers, is_number, spellings

if TYPE_CHECKING:
    import pandas as pd

BYTES_A_CELL = 16  # while a table is being read
_BLOCK_COLUMNS = 64


@dataclass(frozen=True, eq=False)
class Column:
    name: str | None  # None if the table has no header
    position: int  # from 1
    cells: pa.ChunkedArray
    numbers: NDArray[Any]  # NaN where a cell holds no number

    def __str__(self) -> str:
        return f"column {self.position}" + (f" ({self.name[:60]!r})" if self.name else "")

    @property
    def key(self) -> str:
        return name_key(self.name or "")

    @cached_property
    def spellings(self) -> tuple[list[str], NDArray[np.int32]]:
        return spellings(self.cells)

    @cached_property
    def is_empty(self) -> bool:
        return self._is_mostly_unread and all(text.strip() in ("", "?") for text in self.spellings[0])

    @cached_property
    def is_text(self) -> bool:
        """Whether it mostly holds words, rather than numbers with gaps."""
        if not self._is_mostly_unread:
            return False
        texts, codes = self.spellings
        return bool(np.array([bool(text.strip()) and not is_number(text) for text in texts])[codes].mean() > 0.5)

    @property
    def _is_mostly_unread(self) -> bool:
        return self.numbers.dtype.kind == "f" and bool(np.isnan(self.numbers).mean() > 0.5)


@dataclass(frozen=True, eq=False)
class Table:
    origin: str
    columns: list[Column]
    row_number: Callable[[int], int]  # where the user will find a row
    notes: tuple[str, ...] = ()
    labels: Labels | None = None  # given beside the table

    @classmethod
    def of(
        cls,
        origin: str,
        names: Sequence[str | None],
        cells: list[pa.ChunkedArray],
        row_number: Callable[[int], int] = lambda row: row + 1,
        notes: tuple[str, ...] = (),
    ) -> Table:
        if not cells or not len(cells[0]):
            raise InputError(f"{origin} has no rows.")
        for name, column in zip(names, cells, strict=True):
            if pa.types.is_nested(column.type):
                raise InputError(f"{origin}: the column {name!r} holds lists or records. Give each number a column.")
        fields = zip(names, range(1, len(cells) + 1), cells, column_numbers(cells), strict=True)
        columns = [column for column in (Column(*each) for each in fields) if column.key or not column.is_empty]
        if not columns:
            raise InputError(f"{origin} has only empty cells.")
        return cls(origin, columns, row_number, notes)

    def __len__(self) -> int:
        return len(self.columns[0].numbers)

    @property
    def has_header(self) -> bool:
        return self.columns[0].name is not None

    def locate(self, row: int, column: Column) -> str:
        return f"{self.origin}, row {self.row_number(row)}, {column}"

    def labels_in(self, column: Column) -> Labels:
        return Labels.of(*column.spellings, locate=lambda row: self.locate(row, column))

    def values(self, columns: list[Column]) -> NDArray[Any]:
        """(rows, columns). The first cell that holds no finite number is refused."""
        if not columns:
            raise InputError(f"{self.origin} has no columns of features.")
        floats = [column for column in columns if column.numbers.dtype.kind == "f"]
        faults = [(int(good.argmin()), one) for one in floats if not (good := np.isfinite(one.numbers)).all()]
        if faults:
            row, column = min(faults, key=lambda fault: fault[0])
            raise InputError(f"{self.locate(row, column)}: {_fault(column, row)}")
        values = np.empty((len(self), len(columns)), np.float32 if floats else np.uint8)
        for start in range(0, len(columns), _BLOCK_COLUMNS):  # in strips, which stay in the cache
            strip = slice(start, start + _BLOCK_COLUMNS)
            values[:, strip] = np.array([column.numbers for column in columns[strip]]).T
        return values


def name_key(name: str) -> str:
    """What is left of a column's name without letter case and spacing. pandas calls a blank name "Unnamed: 0"."""
    return "" if re.fullmatch(r"Unnamed: [\d.]+", name) else re.sub(r"[\s_]+", " ", name).strip().casefold()


def _fault(column: Column, row: int) -> str:
    texts, codes = column.spellings
    cell = texts[codes[row]].strip()
    if not cell:
        return "the cell is empty. Fill it in, or remove the row."
    if np.isinf(column.numbers[row]):
        return f"{cell[:60]!r} is too large."
    if is_number(cell):
        return f"the decimal mark in {cell[:60]!r} is unclear. Use one mark throughout, and no thousands separators."
    advice = " Features must be numbers: encode this column or remove it, or name it with --label." * column.is_text
    return f"{cell[:60]!r} is not a number.{advice}"


def require_room(origin: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{origin} has {columns:,} columns, over the limit of {MAX_COLUMNS:,}.")
    require_memory(rows * columns * BYTES_A_CELL, f"{origin} has {rows:,} rows of {columns:,} columns")


def frame_table(frame: pd.DataFrame) -> Table:
    """A DataFrame's columns. Its index is left out, and columns that pandas numbered count as unnamed."""
    origin = "the DataFrame"
    is_unnamed = np.array_equal(frame.columns, range(frame.shape[1]))
    names = [None if is_unnamed else str(name) for name in frame.columns]
    series = (column.astype("string") if column.dtype == object else column for _, column in frame.items())
    with reading(origin, pa.ArrowException):
        return Table.of(origin, names, [pa.chunked_array(pa.table({"cells": one})["cells"]) for one in series])


def parquet_table(content: bytes, origin: str) -> Table:
    import pyarrow.parquet as pq

    with reading(origin, pa.ArrowException, KeyError):
        about = pq.read_metadata(pa.BufferReader(content))
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        chunks = [group.column(index) for group in groups for index in range(about.num_columns)]
        require_room(origin, sum(chunk.num_values for chunk in chunks) // max(about.num_columns, 1), about.num_columns)
        widths = {column.path: max(column.length, 0) for column in about.schema}  # of fixed-length text
        sizes = (max(one.total_uncompressed_size, one.num_values * widths[one.path_in_schema]) for one in chunks)
        require_size(sum(sizes), file_limit(), origin)
        # As dictionaries, so that a long text repeated in every row is held once.
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=list(widths)).read()
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        table = table.drop_columns([name for name in index if isinstance(name, str)])
        return Table.of(origin, table.column_names, table.columns)
