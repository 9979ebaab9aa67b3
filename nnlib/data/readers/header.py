"""The top of a delimited file: its separator, any title, and whether a row names the columns."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from nnlib.common.errors import InputError
from nnlib.data.tables.cells import is_number
from nnlib.data.tables.guesses import LABEL_NAMES
from nnlib.data.tables.table import name_key

_SEPARATORS = "\t;|, "  # among equals, the earlier wins
_SAMPLE_ROWS = 30

Row = list[str]


@dataclass(frozen=True)
class FirstRows:
    title: str
    header: Row  # empty if there is none
    start: int  # the index of the line below them
    rows: list[Row]  # the first few

    @property
    def width(self) -> int:
        return len(self.header) or _commonest(map(len, self.rows))

    @property
    def trimmed_width(self) -> int:
        """Without trailing empty columns."""
        return len(trimmed(self.header)) or _commonest(len(trimmed(row)) for row in self.rows)


def find_separator(lines: list[bytes]) -> str:
    """The one that cuts the first rows into the most numbers."""
    sample = [line.decode()[:500] for line in islice(filter(None, lines), _SAMPLE_ROWS)]
    return max(_SEPARATORS, key=lambda one: sum(_numbers(row) for row in csv.reader(sample, delimiter=one) if row[1:]))


def read_first_rows(lines: list[bytes], separator: str, origin: str) -> FirstRows:
    sample = list(islice(_rows_and_ends(lines, separator), _SAMPLE_ROWS))
    rows, ends = [row for row, _ in sample], [0, *(end for _, end in sample)]
    if not any(map(_numbers, rows)):
        raise InputError(f"{origin} has no rows of numbers, separated by commas, semicolons, tabs or spaces.")
    filled = _commonest(_filled(row) for row in rows if _numbers(row))
    # A title fills fewer cells than a row does. A short row of numbers is no title, and is refused later.
    first = next(at for at, row in enumerate(rows) if _filled(row) >= filled or _numbers(row) > filled / 2)
    if first and _filled(rows[first - 1]) > max(filled / 2, 1) and not _is_header(rows[first], rows[first + 1 :]):
        first -= 1  # a header with blank names, or a row with gaps
    title = " ".join(trimmed(rows[0])) if first else ""
    if not _is_header(rows[first], below := rows[first + 1 :]):
        return FirstRows(title, [], ends[first], rows[first:])
    if not below:
        raise InputError(f"{origin} has a header but no rows.")

    header = [name.strip() for name in rows[first]]
    if header[0] == "#" and len(header) > len(below[0]):  # NumPy's savetxt writes a header as a comment
        header = header[1:]
    header[0] = header[0].removeprefix("# ")
    if len(header) == filled - 1 and [row[0] for row in below[:2]] == ["1", "2"]:  # R's row numbers have no heading
        header.insert(0, "")
    return FirstRows(title, header, ends[first + 1], below)


def trimmed(row: Row) -> Row:
    return row[: max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)]


def _rows_and_ends(lines: list[bytes], separator: str) -> Iterator[tuple[Row, int]]:
    """Each row that holds anything, with the index of the line after it: a heading may run over several."""
    texts = (line.decode() + "\n" for line in lines)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=separator != " ")
    return ((row, reader.line_num) for row in reader if row)


def _is_header(row: Row, below: list[Row]) -> bool:
    """Whether a row names the columns: with words above numbers, a usual name for labels, or by counting them."""
    names = [cell.strip() for cell in row]
    under = max(below, key=_numbers, default=["0"] * len(row))
    above_numbers = [name for name, cell in zip(names, under, strict=False) if name and is_number(cell)]
    count = [int(name) for name in names if name.isdecimal() and len(name) < 9]
    is_counting = len(count) >= max(len(above_numbers) - 1, 3) and all(b == a + 1 for a, b in pairwise(count))
    return (
        _numbers(above_numbers) <= len(above_numbers) / 2
        or any(name_key(name) in LABEL_NAMES for name in names)
        or (is_counting and bool(below) and (count[0] == 0 or len(count) > 7))
    )


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _numbers(row: Row) -> int:
    return sum(map(is_number, row))


def _commonest(counts: Iterable[int]) -> int:
    return max(Counter(counts).items(), key=lambda pair: (pair[1], pair[0]))[0]
