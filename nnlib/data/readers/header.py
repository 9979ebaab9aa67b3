"""The first rows of a sheet or a delimited file: any title, and whether a row names the columns."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from nnlib.common.errors import InputError
from nnlib.data.tables.categories import is_gap
from nnlib.data.tables.column import name_key
from nnlib.data.tables.label_column import LABEL_NAMES
from nnlib.data.tables.numbers import is_number

Row = list[str]


@dataclass(frozen=True)
class FirstRows:
    title: str
    header: Row  # empty if there is none
    skipped: int  # how many rows they take
    rows: list[Row]  # the first few below them

    @property
    def width(self) -> int:
        return len(self.header) or _commonest(map(len, self.rows))

    @property
    def trimmed_width(self) -> int:
        """Without trailing columns that are empty, or that only some rows have."""
        if self.header:
            return len(trimmed(self.header))
        return max(length for row in self.rows if (length := len(trimmed(row))) <= self.width)

    @classmethod
    def of(cls, rows: list[Row], origin: str) -> "FirstRows":
        if not rows:
            raise InputError(f"{origin} has no rows.")
        filled = _commonest(map(_filled, rows))
        # A title fills fewer cells than a row does. A short row of numbers is no title, and is refused later.
        first = next(at for at, row in enumerate(rows) if _filled(row) >= filled or _numbers(row) > filled / 2)
        least = max(filled / 2, 2)
        while first and _filled(rows[first - 1]) >= least and not _is_header(rows[first], rows[first + 1 :]):
            first -= 1  # a header with blank names, or a row with gaps
        title = " ".join(trimmed(rows[0])).strip() if first else ""
        if not _is_header(rows[first], below := rows[first + 1 :]):
            return cls(title, [], first, rows[first:])
        if not below:
            raise InputError(f"{origin} has a header but no rows.")

        header = [name.strip() for name in rows[first]]
        if header[0] == "#" and len(header) > max(len(below[0]), 1):  # NumPy's savetxt writes a header as a comment
            header = header[1:]
        header[0] = header[0].removeprefix("# ")
        if len(header) == filled - 1 and [row[0] for row in below[:2]] == ["1", "2"]:  # R's row numbers have no heading
            header.insert(0, "")
        return cls(title, header, first + 1, below)


def trimmed(row: Row) -> Row:
    return row[: max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)]


def _is_header(row: Row, below: list[Row]) -> bool:
    """Whether a row names the columns: with words above numbers, a usual name for labels, or by counting them.

    Where there are only words, names are those that seldom come again below.
    """
    names = [cell.strip() for cell in row]
    under = max(below[:10], key=_numbers) if below else ["0"] * len(row) if not _numbers(row) else row
    above_numbers = [name for name, cell in zip(names, under, strict=False) if not is_gap(name) and is_number(cell)]
    if any(name_key(name) in LABEL_NAMES for name in names):
        return True
    if not above_numbers:
        again = sum(any(cell in other[at : at + 1] for other in below) for at, cell in enumerate(row) if cell.strip())
        return not _numbers(row) and again <= len(row) / 4
    count = [int(name) for name in names if name.isdecimal() and len(name) < 9]
    is_counting = len(count) >= max(len(above_numbers) - 1, 3) and all(b == a + 1 for a, b in pairwise(count))
    is_numbered = is_counting and bool(below) and (count[0] == 0 or count[0] > 1800 or len(count) > 7)
    return _numbers(above_numbers) <= len(above_numbers) / 2 or is_numbered


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _numbers(row: Row) -> int:
    return sum(map(is_number, row))


def _commonest(counts: Iterable[int]) -> int:
    return max(Counter(counts).items(), key=lambda pair: (pair[1], pair[0]))[0]
