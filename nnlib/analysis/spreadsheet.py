"""Tables as CSV that a spreadsheet shows rather than runs."""

import pandas as pd

from nnlib.common.text import spreadsheet_text


def csv_text(table: pd.DataFrame) -> str:
    """The table as CSV, with an apostrophe before any text that would be taken for a formula."""
    safe = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        safe[column] = table[column].map(_as_text)
    # With both characters as the terminator, a cell that holds either of them is quoted.
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\r\n")


def _as_text(cell: object) -> object:
    return spreadsheet_text(cell) if isinstance(cell, str) else cell
