"""Columns of features as one matrix of raw values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.raw import Schema
from nnlib.data.tables.categories import category_name
from nnlib.data.tables.column import Column
from nnlib.data.tables.numbers import is_number
from nnlib.data.tables.table import Table

_BLOCK_COLUMNS = 64
_MOST_FAULTS = 20


def feature_values(table: Table, columns: list[Column], schema: Schema) -> tuple[NDArray[Any], dict[int, list[str]]]:
    """The values and the categories, as RawExamples has them. One error names each column that has a bad cell."""
    each, categories, faults = [], {}, []
    read: NDArray[Any]
    for feature, (column, kind) in enumerate(zip(columns, schema.kinds or ["number"] * len(columns), strict=True)):
        if kind == "category":
            categories[feature], read = _categories(column)
        else:
            read = column.numbers if kind == "number" else _days(column, schema.date_order)
        if read.dtype.kind == "f" and (is_bad := ~np.isfinite(read)).any():
            rows = np.flatnonzero(is_bad & ~column.gaps if schema.kinds else is_bad)
            more = f" ({len(rows):,} such cells)" * (len(rows) > 1)
            faults += [f"{table.locate(row, column)}: {_fault(column, row, kind)}{more}." for row in rows[:1].tolist()]
        each.append(read)
    if faults:
        rest = [f"So it is in {len(faults) - _MOST_FAULTS:,} more columns."] * (len(faults) > _MOST_FAULTS)
        remedy = "Mend these cells. To train, you can also give a column to --drop or --category."
        raise InputError("\n".join([*faults[:_MOST_FAULTS], *rest, remedy]))

    values = np.empty((len(table), len(each)), np.uint8 if all(one.dtype == np.uint8 for one in each) else np.float64)
    for start in range(0, len(each), _BLOCK_COLUMNS):  # in strips, which stay in the cache
        values[:, start : start + _BLOCK_COLUMNS] = np.array(each[start : start + _BLOCK_COLUMNS]).T
    return values, categories


def date_order(columns: list[Column]) -> str | None:
    """Whether the day or the month comes first, if some date can be read in only one way."""
    readings = [column.days for column in columns]
    lead = sum(int(np.isnan(days["month first"]).sum()) - int(np.isnan(days["day first"]).sum()) for days in readings)
    return "day first" if lead > 0 else "month first" if lead else None


def _days(column: Column, order: str | None) -> NDArray[np.float64]:
    if order:
        return column.days[order]
    one, other = column.days.values()
    return np.where(np.abs(one - other) > 0, np.nan, np.fmin(one, other))


def _categories(column: Column) -> tuple[list[str], NDArray[np.int32]]:
    texts, codes = column.spellings
    positions: dict[str, int] = {}
    names = map(category_name, texts.to_pylist())
    merged = np.array([positions.setdefault(name, len(positions)) for name in names], np.int32)
    return list(positions), merged[codes]


def _fault(column: Column, row: int, kind: str) -> str:
    cell = repr(column.cell(row)[:60])
    if column.gaps[row]:
        return "the cell is empty, and only a table's model can fill a gap"
    if kind == "date":
        if np.isfinite(np.fmin(*column.days.values())[row]):
            return f"it is unclear whether the day or the month comes first in {cell}; write dates as 2024-03-31"
        return f"{cell} is not a date"
    if np.isinf(column.numbers[row]):
        return f"{cell} is too large"
    if is_number(column.cell(row)):
        return f"the decimal mark in {cell} is unclear; use one mark throughout, and no thousands separators"
    return f"{cell} is not a number"
