"""The rows that a spreadsheet adds below a table."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.data.tables.table import Table

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt|totale|totaal", re.IGNORECASE)
_STATISTIC = re.compile(r"(average|mean|median|min(imum)?|max(imum)?|count):?", re.IGNORECASE)
_MOST_ROWS = 6


def without_total(table: Table) -> Table:
    """Without a closing total, or the averages and the like that follow it."""
    for row in range(len(table) - 1, max(len(table) - _MOST_ROWS, 2) - 1, -1):
        cells = [column.cell(row) for column in table.columns]
        if any(map(_TOTAL.fullmatch, cells)):
            above = replace(table, columns=[replace(column, cells=column.cells[:row]) for column in table.columns])
            note = f"Row {table.row_number(row):,} of {table.origin} was taken for a total, and ends the table."
            return replace(above, notes=(*table.notes, note)) if _is_total(table, above, cells) else table
        if not any(map(_STATISTIC.fullmatch, cells)):
            break
    return table


def _is_total(table: Table, above: Table, cells: list[str]) -> bool:
    """Total may be a category too. A total is half empty, has the word among numbers, or adds up a column."""
    return cells.count("") >= len(cells) / 2 or any(
        _TOTAL.fullmatch(cell) or (_adds_up(upper.numbers, whole.numbers[len(above)]))
        for whole, upper, cell in zip(table.columns, above.columns, cells, strict=True)
        if upper.kind == "number"
    )


def _adds_up(numbers: NDArray[Any], total: float) -> bool:
    """A column that is 0 but for one row adds up to that row by chance."""
    return bool(np.count_nonzero(numbers) > 1 and np.isclose(np.nansum(numbers), total, rtol=1e-3))
