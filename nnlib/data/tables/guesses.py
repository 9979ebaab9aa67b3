"""Which column of a table holds the labels, and which only number its rows."""

import re
from itertools import takewhile

import numpy as np

from nnlib.common.errors import InputError, unknown
from nnlib.data.images.pixels import are_numbered, square_shape
from nnlib.data.labels import listed
from nnlib.data.tables.table import Column, Table, name_key

LABEL_NAMES = frozenset({"label", "labels", "class", "classes", "target", "class label", "class id", "digit"})
_LIKELY_LABEL_NAMES = frozenset({"y", "species", "category", "outcome", "diagnosis", "quality", "cultivar", "variety"})

_ID_NAME = re.compile(r"id|.*[ .-]id|(image|img|row|sample|record)id|level 0|index level \d")
_LIKELY_ID_NAME = re.compile(r"index|idx|id .*|(row|sample|record|case)( (no\.?|number))?|n[or]\.?|#|(file ?)?name")
_REMARK_NAME = re.compile(r"(remark|note|comment|description)s?")
_MOST_LIKELY_CLASSES = 100
_ROWS_TO_SHOW_AN_ID = 100


def named_column(table: Table, label: str) -> Column:
    """The column that --label means: a name, a number from 1, `first` or `last`."""
    for matches in (
        [c for c in table.columns if c.name == label],
        [c for c in table.columns if c.key == name_key(label)],
    ):
        if len(matches) > 1:
            raise InputError(f"{table.origin} has {len(matches)} columns called {label!r}. Give --label a number.")
        if matches:
            return matches[0]
    places = {"first": table.columns[0], "last": table.columns[-1]} | {str(c.position): c for c in table.columns}
    if label.lower() in places:
        return places[label.lower()]
    names = [column.name for column in table.columns if column.name]
    choices = names if len(names) <= 30 else [*names[:15], *names[-15:]]
    raise unknown(f"column of {table.origin}", label, [*choices, "first", "last", f"1 to {table.columns[-1].position}"])


def label_by_name(table: Table, columns: list[Column]) -> Column | None:
    """The column that is called what labels are usually called."""
    named = [column for column in columns if column.key in LABEL_NAMES]
    named = named or [end for end in _ends(columns) if end.key in _LIKELY_LABEL_NAMES and holds_classes(end)]
    if len(named) > 1:
        raise _ambiguous(table, named)
    return named[0] if named else None


def label_by_values(table: Table, columns: list[Column]) -> Column | None:
    """The one column that holds classes, if it is text or stands first or last."""
    names = [column.name for column in columns if column.name]
    is_image = len(columns) > 1 and square_shape(len(columns) - 1) is not None
    if square_shape(len(columns)) and not any(c.is_text for c in columns) and (not names or are_numbered(names)):
        return None  # a whole image, with no column to spare
    if len(names) > 2 and not are_numbered(names):
        for odd, others in ((columns[0], names[1:]), (columns[-1], names[:-1])):
            if are_numbered(others) and holds_classes(odd):
                return odd

    ends = _ends(columns)
    if table.has_header and not is_image:
        candidates = [column for column in columns if holds_classes(column)]
    else:
        candidates = [column for column in columns if (column in ends or column.is_text) and holds_classes(column)]
        candidates = [column for column in candidates if column.is_text] or candidates
    if is_image:  # a corner pixel is nearly always blank
        candidates = [column for column in candidates if not _is_mostly_zero(column)] or candidates
    if len(candidates) > 1 or any(column not in ends and not column.is_text for column in candidates):
        raise _ambiguous(table, candidates)
    return candidates[0] if candidates else None


def id_columns(table: Table, columns: list[Column]) -> list[Column]:
    """Those that name or count the rows."""
    ids = [column for column in columns if _is_called_id(column)]
    others = [column for column in columns if column not in ids]
    indexes = list(takewhile(lambda column: table.has_header and not column.key, others))  # pandas leaves them unnamed
    is_counted = bool(others) and table.labels is None and _counts_rows(others[0], table)
    return ids + (indexes or others[: int(is_counted)])


def without_remarks(columns: list[Column]) -> list[Column]:
    """Other columns of words are refused instead, since they may be features that want encoding."""
    return [c for c in columns if not (_REMARK_NAME.fullmatch(c.key) and (c.is_text or np.isnan(c.numbers).any()))]


def _is_called_id(column: Column) -> bool:
    if _ID_NAME.fullmatch(column.key) or re.search("[a-z](Id|ID)$", column.name or ""):
        return column.is_text or _is_whole(column)
    if _LIKELY_ID_NAME.fullmatch(column.key) and (column.is_text or _is_whole(column)):
        return _is_unique(column) or (column.key == "index" and column.position == 1)
    return False


def _counts_rows(column: Column, table: Table) -> bool:
    if column.is_text:
        return _is_unique(column) and len(table) > 10
    if not _is_whole(column) or len(table) < 5 or not _is_unique(column):
        return False
    numbers = column.numbers.astype(np.float64)
    is_run = np.ptp(numbers) == len(table) - 1
    # With no name to go by, whole numbers that never repeat are an id too.
    return bool(is_run or (not table.has_header and len(table) >= _ROWS_TO_SHOW_AN_ID))


def holds_classes(column: Column) -> bool:
    if column.is_text:
        return len(column.spellings[0]) <= max(len(column.numbers) / 2, 10)
    numbers = column.numbers[np.isfinite(column.numbers)]  # a gap is reported once the column is known for labels
    different = np.unique(numbers).astype(np.float64)
    is_few = len(different) <= min(_MOST_LIKELY_CLASSES, len(numbers) / 5)
    is_run = 0 < len(different) <= max(len(numbers) / 2, 10) and np.ptp(different) < max(1.25 * len(different), 10)
    return len(different) > 1 and _is_whole(column) and bool(is_few or is_run)


def _ends(columns: list[Column]) -> list[Column]:
    return list(dict.fromkeys(columns[:1] + columns[-1:]))


def _is_whole(column: Column) -> bool:
    return not (column.numbers != column.numbers.round())[np.isfinite(column.numbers)].any()


def _is_unique(column: Column) -> bool:
    return len(column.spellings[0]) == len(column.numbers)


def _is_mostly_zero(column: Column) -> bool:
    return bool(np.mean(column.numbers == 0) > 0.8)


def _ambiguous(table: Table, candidates: list[Column]) -> InputError:
    names = listed([column.name or str(column.position) for column in candidates])
    return InputError(
        f"Cannot tell which column of {table.origin} holds the labels; it could be {names}. "
        "Choose with --label: a name, a number from 1, first or last."
    )
