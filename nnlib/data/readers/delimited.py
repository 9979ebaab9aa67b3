"""CSV and its relatives, parsed by Arrow."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nnlib.common.errors import InputError
from nnlib.data.limits import require_memory
from nnlib.data.readers.header import FirstRows, Row, trimmed
from nnlib.data.tables.table import Table, require_room
from nnlib.data.tables.totals import without_total

_SEPARATORS = "\t;|, "
_SAMPLE_ROWS = 30
_BLOCK_BYTES = 1 << 22
_BYTES_A_LINE = 100
_BYTE_VALUES = frozenset(map(str, range(256)))


class _Record(NamedTuple):
    cells: Row
    line: int  # where it starts, from 1
    end: int  # in bytes
    empty_above: int  # rows of empty cells since the one before; a blank line is no row


def delimited_table(content: bytes, origin: str, separator: str | None = None) -> Table:
    text = _utf8(content, origin)
    lines = text.count(b"\n")
    require_memory(2 * len(text) + _BYTES_A_LINE * lines, f"{origin} has {lines:,} line breaks")
    separator = separator or _separator(text)
    if separator == " ":
        text = b"\n".join(b" ".join(line.split()) for line in text.split(b"\n"))
    sample = list(islice(_records(text, separator, origin), _SAMPLE_ROWS))
    top = FirstRows.of([record.cells for record in sample], origin)
    require_room(origin, lines, top.width)

    def records() -> Iterator[_Record]:
        return islice(_records(text, separator, origin), top.skipped, None)

    body = memoryview(text)[sample[top.skipped - 1].end if top.skipped else 0 :]
    has_quotes = b'"' in text
    cells: list[pa.ChunkedArray] = []
    has_spaced_quote = has_quotes and separator != " " and f'{separator} "'.encode() in text
    if not has_spaced_quote:  # Arrow would miss it
        for types in _likely_types(top):
            cells = cells or _parse(body, separator, types, has_quotes)
    if not cells:
        evened = _evened(records(), top.trimmed_width, origin)
        cells = _parse(evened, ",", [pa.string()] * top.trimmed_width, has_quotes=True)
    cells, empty_rows = _without_empty_rows(cells)
    table = Table.of(origin, top.header[: len(cells)] or [None] * len(cells), cells)
    table = replace(table, empty_rows=[above for above in empty_rows if above or top.header])
    notes = (f"{top.title[:60]!r}, above the table in {origin}, was taken for a title.",) if top.title else ()
    return without_total(replace(table, row_number=lambda row: next(islice(records(), row, None)).line, notes=notes))


def _utf8(content: bytes, origin: str) -> bytes:
    """From any encoding that Excel writes in the West. Each line ends in a line feed."""
    if not content.isascii():
        from charset_normalizer import from_bytes

        readings = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=np.inf)
        decoded = min(readings, key=lambda one: one.encoding == "cp1252", default=None)  # which fits nearly any bytes
        content = b"\0" if decoded is None else str(decoded).encode()
    if b"\0" in content:
        raise InputError(
            f"{origin} is not text. Save a table as CSV (UTF-8), .xlsx or Parquet, and arrays as .npz. "
            "Unpack any archive but .zip and .gz."
        )
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content if content.endswith(b"\n") else content + b"\n"


def _separator(text: bytes) -> str:
    lines = text[: 1 << 18].decode(errors="ignore").split("\n", 2 * _SAMPLE_ROWS)[:-1]
    sample = "\n".join(line[:1000] for line in lines if line.strip())
    if len(candidates := [one for one in _SEPARATORS if one in sample]) < 2 and " " not in candidates:
        return "".join(candidates) or ","

    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=candidates)
    return str((dialect and dialect.delimiter) or ",")


def _records(text: bytes, separator: str, origin: str) -> Iterator[_Record]:
    """Each row that holds anything. Python's reader is slow, but it can tell where a row stands."""
    stream = io.BytesIO(text)
    reader = csv.reader(map(bytes.decode, stream), delimiter=separator, skipinitialspace=separator != " ")
    line, empty = 1, 0
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\n") and stream.tell() == len(text) and not text.endswith(b'"\n'):
                raise InputError(f"{origin}, row {line}, column {len(cells)}: a quote is not closed.")
            if any(map(str.strip, cells)):
                yield _Record(cells, line, stream.tell(), empty)
                empty = 0
            elif len(cells) > 1:
                empty += 1
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{origin}, row {line}: a quote is not closed, or a cell is too long ({error}).") from error


def _parse(
    body: memoryview | bytes, separator: str, types: list[pa.DataType], has_quotes: bool
) -> list[pa.ChunkedArray]:
    """The columns, or none at all unless every row has these types."""
    names = [str(position) for position in range(len(types))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), null_values=[]),
        )
    except pa.ArrowInvalid:
        return []
    is_quote_open = table.num_rows and table.columns[-1][-1].as_py().endswith("\n") and body[-2:] != b'"\n'
    return [] if is_quote_open else list(table.columns)


def _likely_types(top: FirstRows) -> Iterator[list[pa.DataType]]:
    """A wide table of bytes skips being text, for a sixth of the memory. Its ends may hold ids or labels like 007."""
    if top.width >= 64 and all(_BYTE_VALUES.issuperset(row[2:-1]) for row in top.rows):
        yield [pa.string()] * 2 + [pa.uint8()] * (top.width - 3) + [pa.string()]
    yield [pa.string()] * top.width


def _evened(records: Iterator[_Record], width: int, origin: str) -> bytes:
    """As CSV, without the empty cells that trail some rows. A row that is longer or shorter is refused."""
    evened = io.StringIO()
    writer = csv.writer(evened, lineterminator="\n")
    for cells, line, _, empty_above in records:
        if len(cells) < width or trimmed(cells[width:]):
            raise InputError(
                f"{origin}, row {line}, column {min(len(cells), width) + 1}: "
                f"the row has {len(cells)} cells, but the table has {width} columns."
            )
        writer.writerows([*[[""] * width] * empty_above, cells[:width]])
    return evened.getvalue().encode()


def _without_empty_rows(cells: list[pa.ChunkedArray]) -> tuple[list[pa.ChunkedArray], list[int]]:
    """And for each of those, how many of the others stand above it."""
    is_filled = None
    for column in cells:
        if not pa.types.is_string(column.type):
            return cells, []
        has_text = pc.binary_length(pc.utf8_trim_whitespace(column)).cast(pa.bool_())
        is_filled = has_text if is_filled is None else pc.or_(is_filled, has_text)
        if pc.all(is_filled).as_py():
            return cells, []
    empty = np.flatnonzero(~np.asarray(is_filled, bool))
    return [column.filter(is_filled) for column in cells], (empty - np.arange(len(empty))).tolist()
