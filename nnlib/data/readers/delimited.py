"""CSV and its relatives, parsed by Arrow."""

import codecs
import csv
import io
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from nnlib.common.errors import InputError
from nnlib.data.limits import reading, require_memory
from nnlib.data.readers.header import FirstRows, find_separator, read_first_rows, trimmed
from nnlib.data.tables.table import Table, require_room

_LONGEST_LINE = 1 << 21
_BLOCK_BYTES = 1 << 22
_BYTES_A_LINE = 100
_BYTE_VALUES = frozenset(map(str, range(256)))


def delimited_table(content: bytes, origin: str) -> Table:
    lines = _lines(content, origin)
    with reading(origin, csv.Error):
        separator = find_separator(lines)
        if separator == " ":
            lines = [b" ".join(line.split()) for line in lines]
        # Empty rows are blanked but stay in place, so that messages can number a row as an editor would.
        nothing = f'{separator} "\t'.encode()
        lines = [line if line.lstrip(nothing) else b"" for line in lines]
        top = read_first_rows(lines, separator, origin)
        body = list(filter(None, lines[top.start :]))
        require_room(origin, len(body), top.width)
        cells = (
            _parse_pixels(body, separator, top)
            or _parse(body, separator, [pa.string()] * top.width)
            or _parse(_evened(lines, separator, top, origin), separator, [pa.string()] * top.trimmed_width)
        )

    def row_number(row: int) -> int:
        return next(islice((at for at in range(top.start, len(lines)) if lines[at]), row, None)) + 1

    notes = (f"{top.title[:60]!r}, above the table in {origin}, was taken for a title.",) if top.title else ()
    return Table.of(origin, top.header[: len(cells)] or [None] * len(cells), cells, row_number, notes)


def _lines(content: bytes, origin: str) -> list[bytes]:
    breaks = content.count(b"\n") + (content.count(b"\r") if b"\r" in content else 0)
    require_memory(2 * len(content) + _BYTES_A_LINE * breaks, f"{origin} has {breaks:,} line breaks")
    try:
        if not content.isascii():
            content.decode()
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        advice = "Save a table as CSV (UTF-8) or Parquet, and arrays as .npz. Unpack any archive but .zip and .gz."
        raise InputError(f"{origin}, row {row}: this is not UTF-8 text. {advice}") from error
    lines = content.removeprefix(codecs.BOM_UTF8).splitlines()
    if (longest := max(map(len, lines), default=0)) > _LONGEST_LINE:
        raise InputError(f"{origin} has a line of {longest:,} bytes, over the limit of {_LONGEST_LINE:,}.")
    return lines


def _parse(body: list[bytes], separator: str, types: list[pa.DataType]) -> list[pa.ChunkedArray]:
    """The columns, or none at all unless every line is a row of these types."""
    names = [str(position) for position in range(len(types))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(b"\n".join([*body, b""])),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), null_values=[]),
        )
    except pa.ArrowInvalid:
        return []
    return list(table.columns) if table.num_rows == len(body) else []


def _parse_pixels(body: list[bytes], separator: str, top: FirstRows) -> list[pa.ChunkedArray]:
    """A wide table of bytes skips being text, for a sixth of the memory. Its ends may hold ids or labels like 007."""
    if top.width < 64 or not all(_BYTE_VALUES.issuperset(row[2:-1]) for row in top.rows):
        return []
    return _parse(body, separator, [pa.string()] * 2 + [pa.uint8()] * (top.width - 3) + [pa.string()])


def _evened(lines: list[bytes], separator: str, top: FirstRows, origin: str) -> list[bytes]:
    """The rows without the empty cells that trail some of them. A row that is longer or shorter is refused."""
    evened, width = io.StringIO(), top.trimmed_width
    writer = csv.writer(evened, delimiter=separator, lineterminator="\n")
    for number, line in enumerate(lines[top.start :], top.start + 1):
        if not line:
            continue
        row = next(csv.reader([line.decode() + "\n"], delimiter=separator, skipinitialspace=separator != " "))
        if row[-1].endswith("\n"):
            raise InputError(f"{origin}, row {number}, column {len(row)}: a quote is not closed on its line.")
        if len(row) < width or trimmed(row[width:]):
            raise InputError(
                f"{origin}, row {number}, column {min(len(row), width) + 1}: "
                f"the row has {len(row)} cells, but the table has {width} columns."
            )
        writer.writerow(row[:width])
    return evened.getvalue().encode().splitlines()
