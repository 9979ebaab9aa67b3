"""CSV and its relatives: finding the separator, the header and the rows, which Arrow then parses."""

import csv
import io
import re
from collections import Counter
from itertools import islice, pairwise

import pyarrow as pa
import pyarrow.csv

from nnlib.data.cells import is_number
from nnlib.data.guesses import LABEL_NAMES
from nnlib.data.limits import reading, require_memory
from nnlib.data.table import Table, name_key, require_room
from nnlib.errors import InputError

_SEPARATORS = "\t;|, "  # among equals, the earlier wins
_SAMPLE_ROWS = 30
_LONGEST_LINE = 1 << 21
_BLOCK_BYTES = 1 << 23
_BYTES_A_LINE = 120

Row = list[str]


def delimited_table(content: bytes, origin: str) -> Table:
    lines = _lines(content, origin)
    with reading(origin, csv.Error):
        separator = _separator(lines)
        if separator == " ":
            lines = [re.sub(r"[ \t]+", " ", line.strip()) for line in lines]
        # Empty rows are blanked but stay in place, so that messages can name a row as an editor would.
        nothing = separator + ' "\t'
        lines = [line if line.lstrip(nothing) else "" for line in lines]
        header, start, width, title = _top(lines, separator, origin)
        body = list(filter(None, lines[start:]))
        require_room(origin, len(body), width)

        def row_number(row: int) -> int:
            return next(islice((at for at in range(start, len(lines)) if lines[at]), row, None)) + 1

        cells = _parse(body, separator, width)
        if cells is None:
            width = len(_trimmed(header)) or _commonest([len(_trimmed(row)) for _, row in _sample(body, separator)])
            cells = _parse(_evened(lines, start, separator, width, origin), separator, width)
    if cells is None:
        raise InputError(f"{origin} has quotes that do not pair up.")
    notes = (f"{title[:60]!r}, above the table in {origin}, was taken for a title.",) if title else ()
    return Table.of(origin, header[:width] or [None] * width, cells, row_number, notes)


def _lines(content: bytes, origin: str) -> list[str]:
    breaks = max(content.count(b"\n"), content.count(b"\r"))
    require_memory(3 * len(content) + _BYTES_A_LINE * breaks, f"{origin} has {breaks:,} lines")
    try:
        lines = [line.decode() for line in content.removeprefix(b"\xef\xbb\xbf").splitlines()]
    except UnicodeDecodeError as error:
        raise InputError(
            f"{origin} is not IDX, npz, zip, Parquet or UTF-8 text. If it is a table, save it as CSV (UTF-8)."
        ) from error
    if (longest := max(map(len, lines), default=0)) > _LONGEST_LINE:
        raise InputError(f"{origin} has a line of {longest:,} characters, over the limit of {_LONGEST_LINE:,}.")
    return lines


def _separator(lines: list[str]) -> str:
    """The one that cuts the first rows into the most numbers."""
    sample = [line[:500] for line in islice(filter(None, lines), _SAMPLE_ROWS)]
    return max(_SEPARATORS, key=lambda one: sum(_numbers(row) for row in csv.reader(sample, delimiter=one) if row[1:]))


def _sample(lines: list[str], separator: str) -> list[tuple[int, Row]]:
    """The first rows that hold anything, each with the index of its last line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    return list(islice(((reader.line_num - 1, row) for row in reader if row), _SAMPLE_ROWS))


def _top(lines: list[str], separator: str, origin: str) -> tuple[Row, int, int, str]:
    """The header (empty if there is none), the line where the rows start, their width, and any title above."""
    sample = _sample(lines, separator)
    rows = [row for _, row in sample]
    if not any(map(_numbers, rows)):
        raise InputError(f"{origin} has no rows of numbers, separated by commas, semicolons, tabs or spaces.")
    filled = _commonest([_filled(row) for row in rows if _numbers(row)])
    # A title fills fewer cells than a row does. A short row of numbers is no title, and is refused later.
    first = next(at for at, row in enumerate(rows) if _filled(row) >= filled or _numbers(row) > filled / 2)
    if first and _filled(rows[first - 1]) > max(filled / 2, 1) and not _is_header(rows[first], rows[first + 1 :]):
        first -= 1  # a header with blank names
    title = " ".join(_trimmed(rows[0])) if first else ""
    if not _is_header(rows[first], rows[first + 1 :]):
        return [], sample[first - 1][0] + 1 if first else 0, _commonest([len(row) for row in rows[first:]]), title

    header = [name.strip() for name in rows[first]]
    if first + 1 == len(rows):
        raise InputError(f"{origin} has a header but no rows.")
    if header[0] == "#" and len(header) > len(rows[-1]):  # NumPy's savetxt writes a header as a comment
        header = header[1:]
    header[0] = header[0].removeprefix("# ")
    if len(header) == filled - 1 and rows[first + 1][0] == "1":  # R gives its row numbers no heading
        header.insert(0, "")
    return header, sample[first][0] + 1, len(header), title


def _is_header(row: Row, below: list[Row]) -> bool:
    """Whether a row names the columns: with words above numbers, a usual name for labels, or by counting them."""
    names = [cell.strip() for cell in row]
    under = below[-1] if below else ["0"] * len(row)
    above_numbers = [name for name, cell in zip(names, under, strict=False) if name and is_number(cell)]
    count = [int(name) for name in names if name.isdecimal() and len(name) < 9]
    is_counting = len(count) >= max(len(above_numbers) - 1, 3) and all(b == a + 1 for a, b in pairwise(count))
    return (
        _numbers(above_numbers) <= len(above_numbers) / 2
        or any(name_key(name) in LABEL_NAMES for name in names)
        or (is_counting and count[0] <= (len(count) > 7) and len(below) > 0)
    )


def _parse(body: list[str], separator: str, width: int) -> list[pa.ChunkedArray] | None:
    """Columns of text, or None unless every line is a row of `width` cells."""
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader("\n".join([*body, ""]).encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns) if table.num_rows == len(body) else None


def _evened(lines: list[str], start: int, separator: str, width: int, origin: str) -> list[str]:
    """The rows without the empty cells that trail them. A row that is then not `width` cells long is refused."""
    evened = io.StringIO()
    writer = csv.writer(evened, delimiter=separator, lineterminator="\n")
    for number, line in enumerate(lines[start:], start + 1):
        row = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=separator != " "))
        if row and row[-1].endswith("\n"):
            raise InputError(f"{origin}, row {number}, column {len(row)}: a quote is not closed on its line.")
        if row and not len(_trimmed(row)) <= width <= len(row):
            raise InputError(
                f"{origin}, row {number}, column {min(len(row), width) + 1}: "
                f"the row has {len(row)} cells, but the table has {width} columns."
            )
        if row:
            writer.writerow(row[:width])
    return evened.getvalue().split("\n")[:-1]


def _trimmed(row: Row) -> Row:
    return row[: max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _numbers(row: Row) -> int:
    return sum(map(is_number, row))


def _commonest(counts: list[int]) -> int:
    return max(Counter(counts).items(), key=lambda pair: (pair[1], pair[0]))[0]
