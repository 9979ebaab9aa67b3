"""Tables whose columns have types of their own: DataFrames and Parquet."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from nnlib.data.limits import file_limit, reading, require_size
from nnlib.data.tables.table import Table, require_room

if TYPE_CHECKING:
    import pandas as pd


def frame_table(frame: "pd.DataFrame") -> Table:
    """A DataFrame's columns. Its index is left out, and columns that pandas numbered count as unnamed."""
    origin = "the DataFrame"
    is_unnamed = np.array_equal(frame.columns, range(frame.shape[1]))
    names = [None if is_unnamed else str(name) for name in frame.columns]
    with reading(origin, pa.ArrowException):
        cells = [_cells(column) for _, column in frame.items()]
        return Table.of(origin, names, cells, [at for at, kind in enumerate(frame.dtypes) if kind == "category"])


def _cells(column: "pd.Series") -> pa.ChunkedArray:
    if str(column.dtype).startswith(("category", "Sparse")):
        column = column.astype(object)
    if column.dtype == object:
        column = column.mask(column.isna()).infer_objects()
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind == "O":  # mixed cells, periods and intervals too
        column = column.astype("string")
    return pa.table({"cells": column})["cells"]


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
        about_frame = table.schema.pandas_metadata or {}
        table = table.drop_columns([name for name in about_frame.get("index_columns", []) if isinstance(name, str)])
        declared = {one["name"] for one in about_frame.get("columns", []) if one["pandas_type"] == "categorical"}
        names = table.column_names
        return Table.of(origin, names, table.columns, [at for at, name in enumerate(names) if name in declared])
