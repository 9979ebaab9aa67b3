"""Excel's and OpenDocument's workbooks."""

import csv
import io
from dataclasses import replace

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from nnlib.common.errors import InputError
from nnlib.data.limits import reading
from nnlib.data.readers.delimited import delimited_table
from nnlib.data.tables.table import Table, require_room


def workbook_table(content: bytes, origin: str) -> Table:
    """The largest visible sheet. It passes through CSV, whose reader knows titles, headers and totals."""
    with reading(origin, CalamineError):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [about.name for about in workbook.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        sheets = [one for name in visible if (one := workbook.get_sheet_by_name(name, load_merged_cells=False)).height]
        if not sheets:
            raise InputError(f"{origin} has no rows.")
        sheet = max(sheets, key=lambda one: one.height * one.width)
        require_room(origin, 4 * sheet.total_height, sheet.total_width)  # Python's objects take four times the room
        rows = sheet.to_python(skip_empty_area=False)
    text = io.StringIO()
    csv.writer(text).writerows([_written(cell) for cell in row] for row in rows)
    table = delimited_table(text.getvalue().encode("utf-8-sig"), origin, ",")
    if any(isinstance(cell, float) and not cell.is_integer() for row in rows for cell in row):
        table = replace(table.with_mark("."), is_mark_known=True)
    note = f"Of the {len(sheets)} sheets in {origin}, the largest was read: {sheet.name!r}."
    return replace(table, notes=(*[note] * (len(sheets) > 1), *table.notes))


def _written(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).replace("\n", " ")
